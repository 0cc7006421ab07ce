//! Simulated plates as files.

use std::path::Path;

use bactolens_core::{Labels, MemoryStack, PlaneIndex, Result, Stack, StackInfo};
use bactolens_io::{OmeTiffWriter, TableWriter};
use bactolens_sim::plate::{Plate, Settings};
use ndarray::Axis;
use serde::{Deserialize, Serialize};

use crate::masks::{MASKS, write_labels};
use crate::run::{Folder, counted, rounded};
use crate::{Context, Outcome};

const TRUTH: &str = "truth.csv";
const PLATES: &str = "plates.csv";

/// Some plates of one design.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Simulation {
    /// Decides all plates. 0 by default.
    pub seed: u32,
    /// How many there are, 1 to 10,000. One by default.
    pub plates: usize,
    /// Gives each plate one of the species in turn, and not all of them.
    pub pure: bool,
    /// The design of each.
    pub plate: Settings,
}

impl Default for Simulation {
    fn default() -> Self {
        Self { seed: 0, plates: 1, pure: false, plate: Settings::default() }
    }
}

impl Simulation {
    /// Writes the photos under `images/` and their label images under `masks/`. `truth.csv` lists
    /// the colonies, and `plates.csv` the plates, as `train` and `evaluate` take them.
    pub fn write(&self, out: &Path, context: &Context) -> Result<Outcome> {
        if !(1..=10_000).contains(&self.plates) {
            return Err(format!("plates is {}, but must be from 1 to 10000", self.plates).into());
        }
        let (settings, outputs) = (toml::to_string(self)?, ["images", MASKS, TRUTH, PLATES]);
        let folder = Folder::open(out, "simulation.toml", &settings, &outputs, context)?;
        let header = ["path", "colony", "x", "y", "radius", "label"];
        let (mut truth, mut total) = (TableWriter::create(folder.path(TRUTH), &header)?, 0);
        let mut plates =
            TableWriter::create(folder.path(PLATES), &["path", "mask", "count", "label"])?;
        context.progress.start("Simulating", self.plates as u64);
        for number in 0..self.plates {
            let mut design = self.plate.clone();
            if self.pure && !design.species.is_empty() {
                design.species = vec![design.species[number % design.species.len()]];
            }
            let plate = Plate::new(&design, u64::from(self.seed) << 32 | number as u64)?;
            let [path, mask] = ["images", MASKS].map(|part| format!("{part}/plate{number:03}.tif"));
            write(&plate, &folder.path(&path), &folder.path(&mask))?;
            let colonies = plate.colonies(&plate.frame());
            truth.extend((1_usize..).zip(&colonies).map(|(colony, it)| {
                let place = [it.x, it.y, it.radius].map(|value| rounded(value.into(), 2));
                (&path, colony, place, it.species.map(|species| species.name()))
            }))?;
            let label = (design.species.len() == 1).then(|| design.species[0].name());
            plates.extend([(path, mask, colonies.len(), label)])?;
            total += colonies.len();
            context.progress.advance(1);
        }
        truth.finish()?;
        plates.finish()?;
        let summary = format!("Simulated {total} colonies on {}.", counted(self.plates, "plate"));
        let main_file = Some(folder.commit()?.join(TRUTH));
        Ok(Outcome { summary: vec![summary], failures: Vec::new(), main_file })
    }
}

fn write(plate: &Plate, image: &Path, mask: &Path) -> Result<()> {
    let picture = plate.draw(&plate.frame());
    let photo = MemoryStack::new(picture.photo().insert_axis(Axis(1)).insert_axis(Axis(0)));
    let channel_names = Vec::from(["red", "green", "blue"].map(str::to_owned));
    let info = StackInfo {
        name: Some("simulated plate".to_owned()),
        channel_names,
        ..photo.info().clone()
    };
    let writer = OmeTiffWriter::create(image, &info)?;
    for channel in 0..3 {
        let plane = photo.samples().slice_move(ndarray::s![0, channel, 0, .., ..]);
        writer.write_samples(PlaneIndex::new(0, channel), plane)?;
    }
    writer.finish()?;
    write_labels(Labels(picture.labels), mask, &info)
}
