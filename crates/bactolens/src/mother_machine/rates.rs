//! Each trap's growth rate, and how a treatment changes it.

use std::collections::{BTreeMap, HashMap};
use std::f64::consts::LN_2;
use std::path::{Path, PathBuf};

use bactolens_core::{Result, Source};
use bactolens_io::write_table;
use bactolens_learn::UNKNOWN;
use bactolens_report::{Block, Colour, Plot, Series, Table, Width};
use bactolens_traps::{Basis, Elongation, Interval, Settings, survey};
use serde::{Deserialize, Serialize};

use super::find::warn_of_unusable_frames;
use super::stain_tables::position_in;
use super::treatments::{RATIOS, compare, read_treatments};
use super::{EMPTY, MIXED};
use crate::run::{Plan, Run, counted, rounded};
use crate::{Context, Outcome};

const RATES: &str = "rates.csv";
#[rustfmt::skip]
const COLUMNS: [&str; 13] = [
    "position", "trap", "label", "treatment", "rate_per_h", "low_per_h", "high_per_h",
    "doubling_min", "rate_per_frame", "low_per_frame", "high_per_frame", "extent_steps", "speed_steps",
];
/// The label of every trap when no table gives one.
const ALL: &str = "all";
const FOR_RESEARCH: &str = "These rates are for research. They are no test of susceptibility, and support no clinical decision.";

/// What [`growth_rates`] knows besides the images. By default nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct RateSettings {
    /// A table with the columns `position`, `trap` and `label`, as `label` and `predict` write.
    pub labels: Option<PathBuf>,
    /// A table with the columns `position` and `treatment`, of which one is `reference`.
    pub treatments: Option<PathBuf>,
    /// How traps are found.
    #[serde(flatten)]
    pub traps: Settings,
}

/// One trap and its growth.
#[derive(Serialize, Deserialize)]
pub(super) struct Grown {
    pub position: usize,
    trap: usize,
    pub label: String,
    pub treatment: Option<String>,
    pub interval_s: Option<f64>,
    pub elongation: Elongation,
}

impl Grown {
    /// Whether it has a rate that belongs to one species.
    pub fn counts(&self) -> bool {
        !["", MIXED, EMPTY, UNKNOWN].contains(&&*self.label) && self.elongation.rate().is_some()
    }

    fn row(&self) -> impl Serialize {
        let rate = self.elongation.rate();
        let scaled = |factor: Option<f64>| {
            let parts = rate.map(|Interval { value, low, high }| [value, low, high]);
            [0, 1, 2].map(|part| Some(rounded(parts?[part] * factor?, 5)))
        };
        let growing = rate.filter(|rate| rate.low > 0.0).zip(self.interval_s);
        let doubling =
            growing.map(|(rate, seconds)| rounded(LN_2 / rate.value * seconds / 60.0, 2));
        let steps = [Basis::Extent, Basis::Speed].map(|basis| {
            self.elongation.steps.iter().flatten().filter(|it| it.basis == basis).count()
        });
        let per_h = scaled(self.interval_s.map(|seconds| 3600.0 / seconds));
        (
            self.position,
            self.trap,
            &self.label,
            &self.treatment,
            per_h,
            doubling,
            scaled(Some(1.0)),
            steps,
        )
    }
}

/// Measures how fast the cells of each trap in `inputs` lengthen, and writes `rates.csv` and a
/// report. With treatments it writes `ratios.csv` too: treated over reference through time.
pub fn growth_rates(
    inputs: &[impl AsRef<Path>],
    settings: &RateSettings,
    out: &Path,
    context: &Context,
) -> Result<Outcome> {
    let input = context.open(inputs)?;
    let labels =
        settings.labels.as_deref().map(|path| read_labels(path, input.positions())).transpose()?;
    let treatments = |path| read_treatments(path, input.positions());
    let treatments = settings.treatments.as_deref().map(treatments).transpose()?;
    let (inputs, outputs) = (inputs.iter().map(AsRef::as_ref).collect(), &[RATES, RATIOS]);
    let plan = Plan { command: "rates", title: "Growth rates", inputs, settings, outputs };
    let mut run = Run::start(plan, out, context)?;

    let traps = run.each_position(&input, |run, position| {
        let (stack, progress) = (&*position.stack, context.progress);
        let (frames, interval_s) = (stack.info().shape.frames, stack.info().calibration.frame_interval_s);
        if frames < 4 {
            return Err(format!("the movie has {}; a rate needs 4", counted(frames, "frame")).into());
        }
        progress.start(&position.task("Measuring growth"), 2 * frames as u64);
        let survey = survey(stack, &settings.traps, progress)?;
        warn_of_unusable_frames(position, &survey, run);
        let (position, count) = (position.index, survey.traps.len());
        if labels.as_ref().is_some_and(|all| all.keys().any(|&(at, trap)| at == position && trap >= count)) {
            return Err(format!("the labels name more traps than the {count} that were found").into());
        }
        if interval_s.is_none() {
            run.warn("A movie states no frame interval, so its rates are per frame. Give one with --frame-interval.");
        }
        let treatment = treatments.as_ref().and_then(|all| all.get(&position));
        let mut traps = Vec::new();
        for (trap, elongation) in survey.elongation(stack, progress)?.into_iter().enumerate() {
            let label = labels.as_ref().map_or(ALL, |all| all.get(&(position, trap)).map_or("", |it| it));
            let (label, treatment) = (label.to_owned(), treatment.cloned());
            traps.push(Grown { position, trap, label, treatment, interval_s, elongation });
        }
        Ok(traps)
    })?;
    let traps = Vec::from_iter(traps.into_iter().flatten());
    write_table(run.path(RATES), &COLUMNS, traps.iter().map(Grown::row))?;
    summarise(&traps, &mut run);
    if treatments.is_some() {
        compare(&traps, &mut run)?;
    }
    run.say(FOR_RESEARCH);
    run.finish()
}

fn read_labels(path: &Path, positions: usize) -> Result<HashMap<(usize, usize), String>> {
    let table = bactolens_io::Table::read(path, &["position", "trap", "label"])?;
    let mut labels = HashMap::new();
    for row in table.rows() {
        let position = position_in(row, positions)?;
        let trap = row.index("trap")?.ok_or_else(|| row.error("the trap is empty"))?;
        let label = row.text("label").unwrap_or_default();
        if labels.insert((position, trap), label.to_owned()).is_some_and(|earlier| earlier != label)
        {
            return Err(row
                .error(format!("trap {trap} at position {position} has two labels"))
                .into());
        }
    }
    Ok(labels)
}

fn summarise(traps: &[Grown], run: &mut Run) {
    let timed = traps.iter().all(|trap| trap.interval_s.is_some());
    let (unit, clock) = if timed { ("per hour", "Minutes") } else { ("per frame", "Frame") };
    let seconds = |trap: &Grown| trap.interval_s.filter(|_| timed);
    let in_unit = |trap: &Grown, rate: f64| seconds(trap).map_or(rate, |it| rate * 3600.0 / it);
    let measured = traps.iter().filter(|trap| trap.elongation.rate().is_some()).count();
    run.say(format!(
        "Measured {measured} of {}. Median rates {unit}:",
        counted(traps.len(), "trap")
    ));

    let mut kinds = BTreeMap::<_, Vec<&Grown>>::new();
    for trap in traps.iter().filter(|trap| trap.counts()) {
        kinds.entry((&trap.label, trap.treatment.as_deref())).or_default().push(trap);
    }
    let (mut rows, mut plots) = (Vec::new(), Vec::new());
    for ((label, treatment), traps) in kinds {
        let name =
            treatment.map_or_else(|| label.clone(), |treatment| format!("{label}, {treatment}"));
        let rates = traps.iter().filter_map(|it| Some(in_unit(it, it.elongation.rate()?.value)));
        let mut rates: Vec<f64> = rates.collect();
        rates.sort_by(f64::total_cmp);
        let [low, median, high] = [1, 2, 3].map(|quarter| rates[quarter * rates.len() / 4]);
        run.say(format!("  {name:31} {median:.3}"));
        rows.push([
            name.clone(),
            rates.len().to_string(),
            format!("{median:.3} ({low:.3}–{high:.3})"),
        ]);

        let curves = traps.iter().step_by(traps.len().div_ceil(50)).map(|trap| {
            let steps = trap.elongation.steps.len();
            let points = (0..steps).step_by(steps.div_ceil(100)).map(|step| {
                let rate = trap.elongation.rate_at(step).map_or(f64::NAN, |it| in_unit(trap, it));
                [(step as f64 + 0.5) * seconds(trap).map_or(1.0, |it| it / 60.0), rate]
            });
            Series::new("", points).colour(Colour::Blue)
        });
        plots.push(
            curves.fold(Plot::new(&name, clock, &format!("Rate {unit}")), Plot::series).into(),
        );
    }
    let header = ["Traps of", "Number", &format!("Median rate {unit} (quartiles)")];
    let curves = Block::collapsed("Single traps through time", [Block::grid(Width::Half, plots)]);
    run.section("Rates", [Block::paragraph(FOR_RESEARCH), Table::new(header, rows).into(), curves]);
}
