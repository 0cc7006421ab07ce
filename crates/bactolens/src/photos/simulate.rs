//! Simulated close-ups of colonies, as files.

use std::path::Path;

use bactolens_core::{Calibration, PlaneIndex, Result, SampleType, Shape, StackInfo};
use bactolens_io::{OmeTiffWriter, write_table};
use bactolens_sim::colonies::{Batch, Settings, Strain};
use ndarray::Array3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::run::{Folder, counted, rounded};
use crate::{Context, Outcome};

const TRUTH: &str = "truth.csv";
const MOST_PHOTOS: usize = 100_000;

/// Replicates of some strains, in batches that differ a little in agar, lamp and growth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Simulation {
    /// Decides the batches and the colonies, but not how the strains look. 0 by default.
    pub seed: u32,
    /// 6 by default.
    pub strains: usize,
    /// The photos of each strain in each batch; 4 by default, as in Rattray et al.
    pub replicates: usize,
    /// 3 by default, so that a split by batch leaves two to train and calibrate on.
    pub batches: usize,
    /// The design of each batch.
    pub batch: Settings,
}

impl Default for Simulation {
    fn default() -> Self {
        Self { seed: 0, strains: 6, replicates: 4, batches: 3, batch: Settings::default() }
    }
}

impl Simulation {
    /// Writes each photo under `images/`, and `truth.csv`, which `train` and `evaluate` take as it is.
    pub fn write(&self, out: &Path, context: &Context) -> Result<Outcome> {
        let &Self { strains, replicates, batches, .. } = self;
        let count = strains.saturating_mul(replicates).saturating_mul(batches);
        if !(1..=MOST_PHOTOS).contains(&count) {
            let asked = format!("{strains} strains, {replicates} replicates and {batches} batches");
            return Err(format!("{asked} make {count} photos; expected 1 to {MOST_PHOTOS}").into());
        }
        let batch = |number| Batch::new(&self.batch, u64::from(self.seed) << 32 | number as u64);
        let batches = (0..batches).map(batch).collect::<Result<Vec<_>>>()?;
        let settings = toml::to_string(self)?;
        let folder = Folder::open(out, "simulation.toml", &settings, &["images", TRUTH], context)?;

        context.progress.start("Simulating", count as u64);
        let write = |number: usize| {
            let (batch, strain) =
                (number / replicates / strains, Strain(number / replicates % strains));
            let colony = batches[batch].colony(strain, number % replicates);
            let file = format!("images/colony{number:05}.ome.tif");
            save(&colony.pixels, number, &folder.path(&file))?;
            context.progress.advance(1);
            let [x, y, radius] =
                [colony.x, colony.y, colony.radius].map(|it| rounded(it.into(), 2));
            Ok((file, strain.to_string(), batch, x, y, radius))
        };
        let rows = (0..count).into_par_iter().map(write).collect::<Result<Vec<_>>>()?;
        write_table(
            folder.path(TRUTH),
            &["path", "label", "experiment", "x", "y", "radius"],
            rows,
        )?;
        let summary =
            format!("Simulated {} of {}.", counted(count, "photo"), counted(strains, "strain"));
        let main_file = Some(folder.commit()?.join(TRUTH));
        Ok(Outcome { summary: vec![summary], failures: Vec::new(), main_file })
    }
}

/// As OME-TIFF, whose name for the image says that it is simulated.
fn save(pixels: &Array3<u8>, number: usize, path: &Path) -> Result<()> {
    let (channels, rows, cols) = pixels.dim();
    let info = StackInfo {
        name: Some(format!("simulated colony {number}")),
        shape: Shape { frames: 1, channels, slices: 1, rows, cols },
        sample_type: SampleType::U8,
        calibration: Calibration::default(),
        channel_names: ["red", "green", "blue"].map(str::to_owned).into(),
    };
    let writer = OmeTiffWriter::create(path, &info)?;
    for (channel, plane) in pixels.outer_iter().enumerate() {
        writer.write_samples(PlaneIndex::new(0, channel), plane)?;
    }
    Ok(writer.finish()?)
}
