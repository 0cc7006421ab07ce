//! What is known of a live sample as a whole, in tables and in the report.

use std::fmt;

use bactolens_core::Result;
use bactolens_io::{write_table, write_whole};
use bactolens_learn::{UNKNOWN, Votes};
use bactolens_report::{Block, Headline, Plot, Series, Width, bar_chart};

use super::{Declaration, Live};
use crate::run::{Run, counted, rounded};

const COMPOSITION: &str = "composition.csv";
const SAMPLE: &str = "sample.json";
pub(super) const OUTPUTS: &[&str] = &[COMPOSITION, SAMPLE];

impl Declaration {
    fn when(&self) -> String {
        self.minutes
            .map_or_else(|| counted(self.frames, "frame"), |it| format!("{} min", rounded(it, 1)))
    }
}

impl fmt::Display for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Declared {} after {}.", self.species, self.when())
    }
}

/// The composition after some of the frames, which are thinned so that their number is bounded.
#[derive(Default)]
pub(super) struct History {
    pub interval_s: Option<f64>,
    moments: Vec<(usize, Votes)>,
}

impl History {
    const MOST: usize = 100;

    pub fn add(&mut self, live: &Live) {
        let frames = live.fields.values().map(|field| field.frames).max().unwrap_or(0);
        let stride = frames.div_ceil(Self::MOST).next_power_of_two();
        self.moments.retain(|&(at, _)| at != frames && (at - 1).is_multiple_of(stride));
        self.moments.push((frames, live.composition()));
    }

    fn frames(&self) -> usize {
        self.moments.last().map_or(0, |&(frames, _)| frames)
    }

    fn plot(&self, classes: &[String]) -> Plot {
        let clock = if self.interval_s.is_some() { "Minutes" } else { "Frame" };
        let step = self.interval_s.map_or(1.0, |seconds| seconds / 60.0);
        let line = |(class, name): (usize, &String)| {
            let points =
                self.moments.iter().map(|(at, votes)| [(at - 1) as f64 * step, votes.share(class)]);
            Series::new(name, points)
        };
        let plot = Plot::new("Composition through time", clock, "Share of the occupied traps");
        classes.iter().enumerate().map(line).fold(plot, Plot::series)
    }
}

pub(super) fn write_sample(
    live: &Live,
    history: &History,
    has_ended: bool,
    run: &mut Run,
) -> Result<()> {
    let (votes, declared) = (live.composition(), live.declaration());
    let labels = live.classes().iter().map(String::as_str).chain([UNKNOWN]);
    let counts: Vec<(&str, usize)> =
        labels.zip(votes.classes.iter().copied().chain([votes.unknown])).collect();
    let share = |count: usize| rounded(count as f64 / votes.total().max(1) as f64, 4);
    let rows = counts.iter().map(|&(label, count)| (label, count, share(count)));
    write_table(run.path(COMPOSITION), &["label", "traps", "share"], rows)?;
    let error_rate = live.rule().map(|rule| rule.error_rate);
    let sample = serde_json::json!({
        "declared": declared.map(|it| &it.species),
        "declared_after_frames": declared.map(|it| it.frames),
        "declared_after_minutes": declared.and_then(|it| it.minutes),
        "error_rate": error_rate,
        "frames": history.frames(),
        "occupied_traps": votes.total(),
        "ended": has_ended,
    });
    write_whole(run.path(SAMPLE), format!("{sample:#}\n"))?;

    run.say(declared.map_or_else(|| "No species was declared.".into(), Declaration::to_string));
    run.say(format!(
        "Named {} in {}:",
        counted(votes.total(), "trap"),
        counted(history.frames(), "frame")
    ));
    for (label, count) in counts.iter().filter(|(_, count)| *count > 0) {
        run.say(format!("  {label:23} {count}"));
    }
    if let Some(Declaration { species, .. }) = declared
        && counts.iter().any(|&(label, count)| label == species && 2 * count <= votes.total())
    {
        run.warn(format!("{species} was declared, but no longer holds most of the traps."));
    }

    let answer = match declared {
        Some(declared) => Headline::new("Declared", &declared.species)
            .detail(format!("after {}", declared.when())),
        None => Headline::new("Declared", if has_ended { "None" } else { "None yet" }),
    };
    let state = if has_ended { "the watch has ended" } else { "this page reloads itself" };
    let frames = Headline::new("Frames", history.frames()).detail(state);
    let rule = error_rate.map_or_else(String::new, |rate| {
        let percent = rounded(100.0 * rate, 2);
        format!("A species is declared once it surely holds most of the traps, by a rule calibrated to err for at most {percent}% of samples. ")
    });
    let bars = bar_chart(
        "The number of traps with each label",
        counts.iter().map(|&(label, count)| (label, count as f64)),
    );
    let blocks = [
        Block::headlines([answer, frames, Headline::new("Occupied traps", votes.total())]),
        Block::paragraph(&format!("{rule}This is for research, and no diagnosis.")),
        Block::grid(Width::Half, [bars, history.plot(live.classes()).into()]),
    ];
    run.section("Sample", blocks);
    Ok(())
}
