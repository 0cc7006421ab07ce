//! Simulated plates as the files that a hyperspectral camera would write.

use std::path::Path;

use bactolens_core::{Result, SampleType};
use bactolens_io::{Interleave, TableWriter, write_envi};
use bactolens_sim::cube::{Plate, Settings};
use serde::{Deserialize, Serialize};

use crate::run::{Folder, counted, rounded};
use crate::{Context, Outcome};

const TRUTH: &str = "truth.csv";

/// Some plates of one design, which differ in their strains, agar and lamp.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Simulation {
    /// Decides all plates. 0 by default.
    pub seed: u32,
    /// How many there are, 1 to 1000. One by default.
    pub plates: usize,
    /// The design of each.
    pub plate: Settings,
}

impl Default for Simulation {
    fn default() -> Self {
        Self { seed: 0, plates: 1, plate: Settings::default() }
    }
}

impl Simulation {
    /// Writes each plate's cube and references under `images/`, and `truth.csv`, which `train` and
    /// `evaluate` take as it is.
    pub fn write(&self, out: &Path, context: &Context) -> Result<Outcome> {
        if !(1..=1000).contains(&self.plates) {
            return Err(format!("plates is {}, but must be from 1 to 1000", self.plates).into());
        }
        let settings = toml::to_string(self)?;
        let folder = Folder::open(out, "simulation.toml", &settings, &["images", TRUTH], context)?;
        let header = ["path", "colony", "x", "y", "radius", "label"];
        let (mut table, mut colonies) = (TableWriter::create(folder.path(TRUTH), &header)?, 0);
        context.progress.start("Simulating", self.plates as u64);
        for number in 0..self.plates {
            let plate = Plate::new(&self.plate, u64::from(self.seed) << 32 | number as u64)?;
            let file = |ending: &str| format!("images/plate{number:03}{ending}.hdr");
            for (scan, ending) in
                [(plate.scan(), ""), (plate.white(), "_white"), (plate.dark(), "_dark")]
            {
                write_envi(&scan, folder.path(file(ending)), SampleType::U16, Interleave::Bil)?;
            }
            table.extend(plate.colonies().iter().enumerate().map(|(colony, truth)| {
                let [x, y, radius] = [truth.x, truth.y, truth.radius].map(|v| rounded(v.into(), 2));
                (file(""), colony, x, y, radius, truth.species.name())
            }))?;
            colonies += plate.colonies().len();
            context.progress.advance(1);
        }
        table.finish()?;
        let summary =
            format!("Simulated {colonies} colonies on {}.", counted(self.plates, "plate"));
        let main_file = Some(folder.commit()?.join(TRUTH));
        Ok(Outcome { summary: vec![summary], failures: Vec::new(), main_file })
    }
}
