//! Trains the bundled segmenter of cells.
//!
//! ```text
//! cargo run --release --example cell_segmenter -- DATA crates/models/bundled/cells.safetensors
//! ```
//!
//! `DATA` is the folder of public data that `docs/cells.md` describes. With two more arguments,
//! an earlier model and a number of epochs, it goes on from that model's weights. A run that is
//! interrupted resumes.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use bactolens::core::{Dataset, Labels, Learner, PlaneIndex, Progress, Result, Samples};
use bactolens::io;
use bactolens::models::DeviceChoice;
use bactolens::models::cells::{CellLearner, CellRecipe, LabelledImage, Start};
use bactolens::sim::cells::{Field, Settings};
use bactolens::store::{ModelFile, Provenance, SampleKind, Stored};
use ndarray::{Array2, s};

const FIELDS: usize = 5000;
/// Tests and `simulate cells` take their seeds from below this.
const FIRST_SEED: u64 = 1 << 63;

/// The real images, and then the simulated ones, which are drawn when they are asked for.
struct Images(Vec<LabelledImage>);

impl Samples<LabelledImage> for Images {
    fn count(&self) -> usize {
        self.0.len() + FIELDS
    }

    fn load(&self, index: usize) -> Result<Cow<'_, LabelledImage>> {
        if let Some(real) = self.0.get(index) {
            return Ok(Cow::Borrowed(real));
        }
        let seed = FIRST_SEED + index as u64;
        let Field { image, labels, .. } = Field::new(&Settings::random(22.0, seed), seed)?;
        let (name, image) = (format!("field {index}"), image.mapv(f32::from));
        Ok(Cow::Owned(LabelledImage { name, image, labels, repeats: 1 }))
    }
}

/// Prints each epoch's loss.
struct Losses;

impl Progress for Losses {
    fn start(&self, task: &str, steps: u64) {
        eprintln!("{task}: {steps} steps");
    }

    fn advance(&self, _: u64) {}

    fn status(&self, text: &str) {
        eprintln!("{text}");
    }
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (data, out, epochs, start) = match &arguments[..] {
        [data, out] => (data, out, 6, Start::Random),
        [data, out, earlier, epochs] => (data, out, epochs.parse()?, Start::Model(earlier.into())),
        _ => return Err("expected DATA, the model's file, and perhaps EARLIER and EPOCHS".into()),
    };
    let data = Path::new(data).join("cells");
    // The repeats give each set from 5% to 23% of an epoch's tiles.
    let real = [
        deepbacs(&data.join("deepbacs-ecoli-brightfield/train"), 10)?,
        deepbacs(&data.join("deepbacs-saureus-brightfield/train"), 32)?,
        vec![left_half(&data.join("torellium-ecoli-dapi"), 90)?],
    ];
    let images = Images(real.concat());
    let alike = vec![""; images.count()];

    let mut recipe = CellRecipe { start, ..CellRecipe::default() };
    (recipe.training.epochs, recipe.training.learning_rate) = (epochs, 2.5e-3);
    let learner = CellLearner::new(recipe, &DeviceChoice::Cpu.open()?)?;
    let learner = learner.with_checkpoints(std::env::temp_dir().join("bactolens-checkpoints"));
    let segmenter = learner.fit(&Dataset::new(images, &alike, &alike)?, &Losses)?;

    let mut file = ModelFile::new(SampleKind::Image);
    segmenter.save(&mut file)?;
    file.put(&Provenance {
        release: env!("CARGO_PKG_VERSION").to_owned(),
        data:
            "DeepBacs (Spahn et al. 2022, CC BY 4.0), Torellium's rods (MIT), and simulated cells"
                .to_owned(),
        samples: alike.len(),
        simulated: false,
    })?;
    Ok(file.write(out)?)
}

fn read(path: &Path) -> Result<Array2<f32>> {
    Ok(io::open(path)?.stack(0)?.plane(PlaneIndex::default())?.to_f32())
}

fn labelled(image: &Path, mask: &Path, repeats: usize) -> Result<LabelledImage> {
    let labels = Labels(read(mask)?.mapv(|label| label as u32));
    Ok(LabelledImage { name: image.display().to_string(), image: read(image)?, labels, repeats })
}

fn deepbacs(folder: &Path, repeats: usize) -> Result<Vec<LabelledImage>> {
    let listing = io::read_mask_listing(&folder.join("images"), &folder.join("masks"))?;
    listing.entries.iter().map(|entry| labelled(&entry.image, &entry.mask, repeats)).collect()
}

/// The right half is kept for the test.
fn left_half(folder: &Path, repeats: usize) -> Result<LabelledImage> {
    let file = |part| -> PathBuf {
        folder.join(part).join("MAX_Ecoli_Sent_mix_7_MMStack_Pos0.ome-1-2.tif")
    };
    let mut whole = labelled(&file("images_org"), &file("masks_org"), repeats)?;
    let left = s![.., ..whole.image.ncols() / 2];
    whole.image.slice_collapse(left);
    whole.labels.0.slice_collapse(left);
    Ok(whole)
}
