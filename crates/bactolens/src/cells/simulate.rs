//! Simulated fields of cells as files.

use std::path::Path;

use bactolens_core::{MemoryStack, PlaneIndex, Result, Stack, StackInfo};
use bactolens_io::{OmeTiffWriter, TableWriter};
use bactolens_sim::cells::{Field, Settings};
use serde::{Deserialize, Serialize};

use crate::masks::{MASKS, write_labels};
use crate::run::{Folder, counted};
use crate::{Context, Outcome};

const TRUTH: &str = "truth.csv";

/// Some fields of one design, which differ in their cells, stain and optics.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Simulation {
    /// Decides all fields. 0 by default.
    pub seed: u32,
    /// How many there are, 1 to 10,000. Four by default.
    pub images: usize,
    /// The design of each.
    pub field: Settings,
}

impl Default for Simulation {
    fn default() -> Self {
        Self { seed: 0, images: 4, field: Settings::default() }
    }
}

impl Simulation {
    /// Writes the fields under `images/`, their labels under `masks/`, and `truth.csv`, which
    /// `train --masks` and `evaluate --masks` take as it is.
    pub fn write(&self, out: &Path, context: &Context) -> Result<Outcome> {
        if !(1..=10_000).contains(&self.images) {
            return Err(format!("images is {}, but must be from 1 to 10000", self.images).into());
        }
        let (settings, outputs) = (toml::to_string(self)?, ["images", MASKS, TRUTH]);
        let folder = Folder::open(out, "simulation.toml", &settings, &outputs, context)?;
        let mut table = TableWriter::create(folder.path(TRUTH), &["path", "mask", "count"])?;
        let mut total = 0;
        context.progress.start("Simulating", self.images as u64);
        for number in 0..self.images {
            let Field { image, labels, cells } =
                Field::new(&self.field, u64::from(self.seed) << 32 | number as u64)?;
            let [path, mask] = ["images", MASKS].map(|part| format!("{part}/field{number:03}.tif"));
            let (rows, cols) = image.dim();
            let samples = MemoryStack::new(image.into_shape_with_order((1, 1, 1, rows, cols))?);
            let (name, calibration) = (Some("simulated cells".to_owned()), context.calibration);
            let info = StackInfo { name, calibration, ..samples.info().clone() };
            let writer = OmeTiffWriter::create(folder.path(&path), &info)?;
            writer.write(PlaneIndex::default(), &samples.plane(PlaneIndex::default())?)?;
            writer.finish()?;
            write_labels(labels, &folder.path(&mask), &info)?;
            table.extend([(path, mask, cells.len())])?;
            total += cells.len();
            context.progress.advance(1);
        }
        table.finish()?;
        let summary =
            format!("Simulated {} in {}.", counted(total, "cell"), counted(self.images, "image"));
        let main_file = Some(folder.commit()?.join(TRUTH));
        Ok(Outcome { summary: vec![summary], failures: Vec::new(), main_file })
    }
}
