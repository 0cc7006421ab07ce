//! Following a folder that a microscope fills.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use bactolens_core::{Result, Silent, Stack};
use bactolens_io::{Arrival, Watch};
use bactolens_report::Block;
use bactolens_store::ModelFile;
use serde::Serialize;

use super::Live;
use super::page::{History, OUTPUTS, write_sample};
use crate::learning::{PREDICTIONS, Predictions, origin_warning};
use crate::mother_machine::kind::place;
use crate::mother_machine::predict::{picture, write_named};
use crate::run::{Plan, Run, is_simulated};
use crate::{Context, Error, Failure, Outcome};

/// How often the folder is looked at while nothing arrives.
const POLLING: Duration = Duration::from_millis(200);
/// How often a browser reloads the report.
const REFRESH_S: u32 = 5;
/// The positions whose latest frame the report shows.
const PICTURED: usize = 12;

/// How [`watch`] decides and ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct WatchSettings {
    /// The share of samples for which a wrong species may be declared. 0.05 by default.
    pub error_rate: f64,
    /// The watch ends after this many seconds without a new frame. By default 1800, which outlasts
    /// any usual frame interval.
    #[serde(skip)]
    pub idle_s: f64,
    /// Whether it ends as soon as a species is declared. By default it goes on.
    #[serde(skip)]
    pub until_declared: bool,
}

impl Default for WatchSettings {
    fn default() -> Self {
        Self { error_rate: 0.05, idle_s: 1800.0, until_declared: false }
    }
}

/// A watch under way.
struct Watching<'a> {
    model: &'a Path,
    folder: &'a Path,
    out: &'a Path,
    settings: WatchSettings,
    context: &'a Context<'a>,
    live: Live,
    history: History,
    /// By position's id: its latest frame, and why that could not be analysed.
    pictures: BTreeMap<usize, Block>,
    faults: BTreeMap<usize, String>,
    simulated: bool,
    /// The notes that the user has had.
    told: usize,
}

/// Names the traps in `folder` as their frames arrive, as one sample, and keeps `predictions.csv`,
/// `composition.csv`, `sample.json` and a report up to date. Each is always whole, so the watch
/// may be interrupted at any time.
pub fn watch(
    model: &Path,
    folder: &Path,
    settings: &WatchSettings,
    out: &Path,
    context: &Context,
) -> Result<Outcome> {
    let file = ModelFile::open(model)?;
    let mut live = Live::new(&file, settings.error_rate, context)?;
    live.notes.splice(..0, origin_warning(&file).map(str::to_owned));
    let mut arrivals = Watch::new(folder)?;
    let (history, pictures, faults, simulated, told) = Default::default();
    let settings = *settings;
    let mut state = Watching {
        model,
        folder,
        out,
        settings,
        context,
        live,
        history,
        pictures,
        faults,
        simulated,
        told,
    };
    drop(state.publish(&arrivals, false)?);

    context.progress.start("Watching", 0);
    let (mut latest, mut shown) = (Instant::now(), Vec::new());
    loop {
        let count = arrivals.poll(|frame| state.take(&frame))?;
        if count > 0 {
            latest = Instant::now();
            state.history.add(&state.live);
        }
        // A new file needs a moment to settle, however short the wait was set.
        let is_idle = count == 0 && latest.elapsed().as_secs_f64() > settings.idle_s.max(1.0);
        if is_idle || (settings.until_declared && state.live.declaration().is_some()) {
            break;
        }
        if count > 0 || shown != arrivals.positions() {
            drop(state.publish(&arrivals, false)?);
            shown = arrivals.positions().to_vec();
        }
        if count == 0 {
            std::thread::sleep(POLLING);
        }
    }
    let outcome = state.publish(&arrivals, true)?;
    if arrivals.positions().is_empty() {
        return Err(Error::at(folder, format!("no image arrived in {} s", settings.idle_s)).into());
    }
    Ok(outcome)
}

impl Watching<'_> {
    fn take(&mut self, frame: &Arrival) {
        let (id, progress) = (frame.id, self.context.progress);
        let was_declared = self.live.declaration().is_some();
        self.simulated |= is_simulated(frame);
        self.history.interval_s =
            self.context.calibration.or(frame.info().calibration).frame_interval_s;
        let pictured = self.live.push(id, frame, 0).and_then(|()| {
            let Some(survey) = self.live.survey(id).filter(|_| id < PICTURED) else {
                return Ok(None);
            };
            let title = format!("Frame {}", self.live.frames(id) - 1);
            Ok(Some(
                picture(frame, survey, self.live.traps(id), self.live.classes())?.titled(&title),
            ))
        });
        match pictured {
            Ok(picture) => {
                self.faults.remove(&id);
                self.pictures.extend(picture.map(|picture| (id, picture.into())));
            }
            Err(cause) => {
                let fault = format!("frame {}: {cause}", self.live.frames(id) - 1);
                if !self.faults.contains_key(&id) {
                    progress.note(&fault);
                }
                self.faults.insert(id, fault);
            }
        }
        progress.status(&format!("frame {}", self.live.frames(id) - 1));
        if let Some(declared) = self.live.declaration().filter(|_| !was_declared) {
            progress.note(&declared.to_string());
        }
    }

    /// Replaces the outputs. Until the end, a position that is held up is no failure.
    fn publish(&mut self, arrivals: &Watch, has_ended: bool) -> Result<Outcome> {
        #[derive(Serialize)]
        struct Settings<'a> {
            model: &'a Path,
            #[serde(flatten)]
            watch: WatchSettings,
        }
        let settings = Settings { model: self.model, watch: self.settings };
        let (inputs, outputs) = (vec![self.folder], &[&[PREDICTIONS], OUTPUTS].concat());
        let plan = Plan {
            command: "predict --watch",
            title: "Live identification",
            inputs,
            settings,
            outputs,
        };
        let quiet = Context { progress: &Silent, ..*self.context };
        let mut run = Run::start(plan, self.out, &quiet)?;
        run.update((!has_ended).then_some(REFRESH_S));
        run.analysed(self.simulated);
        let live = &self.live;
        live.notes[self.told..].iter().for_each(|note| self.context.progress.note(note));
        self.told = live.notes.len();
        live.notes.iter().for_each(|note| run.warn(note));
        write_sample(live, &self.history, has_ended, &mut run)?;

        let columns = ["position", "trap", "occupied"];
        let mut table = Predictions::create(&run.path(PREDICTIONS), &columns, live.classes())?;
        let was_cut_short = self.settings.until_declared && live.declaration().is_some();
        for (position, watched) in arrivals.positions().iter().enumerate() {
            let obstacle = watched.obstacle.as_ref().filter(|_| !was_cut_short);
            let fault = watched.id.and_then(|id| self.faults.get(&id));
            match obstacle.or(fault).cloned() {
                Some(cause) if has_ended => {
                    run.fail(Failure {
                        input: watched.path.clone(),
                        position: Some(position),
                        cause,
                    });
                }
                Some(cause) => run.warn(format!("Position {position} is waiting: {cause}.")),
                None => {}
            }
            let Some(id) = watched.id else { continue };
            for (trap, named) in live.traps(id).iter().enumerate() {
                write_named(&mut table, place(&watched.path, Some(position), Some(trap)), named)?;
            }
            if let Some(picture) = self.pictures.get(&id) {
                run.section(&format!("Position {position}"), [picture.clone()]);
            }
        }
        run.section("Traps", [table.finish()?.1.also_in(PREDICTIONS).into()]);
        run.finish()
    }
}
