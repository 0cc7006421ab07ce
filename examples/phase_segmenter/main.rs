//! Trains the bundled segmenter of traps in phase contrast.
//!
//! ```text
//! cargo run --release --example phase_segmenter -- DATA crates/models/bundled/phase.safetensors
//! ```
//!
//! `DATA` is the folder of public data that `docs/segmentation.md` describes.

mod painted;

use std::path::{Path, PathBuf};

use bactolens::core::{Dataset, Learner, Mask, PlaneIndex, Result, Silent};
use bactolens::masks::masked_traps;
use bactolens::models::DeviceChoice;
use bactolens::models::masks::{MaskLearner, MaskRecipe, MaskedImage, Subject};
use bactolens::store::{ModelFile, Provenance, SampleKind, Stored};
use bactolens::{io, traps};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

/// The DeLTA movie's traps from the left. The other six are kept for the test.
const DELTA_TRAPS: usize = 12;
const PAINTED: u64 = 12_000;
/// How often an epoch shows each real trap, which gives them a sixth of its tiles.
const REPEATS: usize = 14;

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [data, out] = &arguments[..] else {
        return Err("expected DATA and the model's file".into());
    };
    let data = data.join("mother_machine");
    let real = [delta(&data.join("delta"))?, cell_tractr(&data.join("cell-tractr"))?].concat();
    let mut images: Vec<_> = (0..PAINTED).into_par_iter().map(painted::painted).collect();
    let samples = images.len() + real.len();
    images.extend(std::iter::repeat_n(real, REPEATS).flatten());

    let mut recipe = MaskRecipe::small(Subject::PhaseTraps);
    recipe.training.epochs = 3;
    let alike = vec![""; images.len()];
    let learner = MaskLearner::new(recipe, &DeviceChoice::Cpu.open()?)?;
    let segmenter = learner.fit(&Dataset::new(images, &alike, &alike)?, &Silent)?;

    let mut file = ModelFile::new(SampleKind::Image);
    segmenter.save(&mut file)?;
    file.put(&Provenance {
        release: env!("CARGO_PKG_VERSION").to_owned(),
        data: "DeLTA's test movie (MIT), Cell-TRACTR's samples (Apache-2.0), and simulated traps"
            .to_owned(),
        samples,
        simulated: false,
    })?;
    Ok(file.write(out)?)
}

/// Traps of DeLTA's test movie in all its frames, with the masks that DeLTA predicts.
fn delta(folder: &Path) -> Result<Vec<MaskedImage>> {
    let movie = io::open(folder.join("movie"))?.stack(0)?;
    let masks = io::open(folder.join("delta_output"))?.stack(0)?;
    let survey = traps::survey(&*movie, &traps::Settings::default(), &Silent)?;
    if survey.traps.len() != DELTA_TRAPS + 6 {
        return Err(format!("found {} traps; expected 18", survey.traps.len()).into());
    }
    Ok(masked_traps("DeLTA", &*movie, &*masks, &survey)?[..DELTA_TRAPS].concat())
}

/// Cell-TRACTR's samples, each of which has two traps side by side, and its empty trap.
fn cell_tractr(folder: &Path) -> Result<Vec<MaskedImage>> {
    let read = |name: &str| -> Result<Array2<f32>> {
        Ok(io::open(folder.join(name))?.stack(0)?.plane(PlaneIndex::default())?.to_f32())
    };
    let trap = |name: &str, image, mask| MaskedImage {
        name: name.to_owned(),
        image,
        mask: Mask(mask),
        pixel_size_um: None,
    };
    let empty = read("examples_empty_chamber.png")?;
    let mut traps = vec![trap("the empty trap", empty.clone(), Array2::default(empty.dim()))];
    let generated = (0..4).map(|number| format!("generator_Sample00000{number}"));
    for name in generated.chain(["examples_Sample000000".to_owned()]) {
        let image = read(&format!("{name}_batch0_og_img.png"))?;
        let mask = read(&format!("{name}_batch0_mask_bw.png"))?.mapv(|value| value > 0.0);
        let halves = image.axis_chunks_iter(Axis(1), 32).zip(mask.axis_chunks_iter(Axis(1), 32));
        traps.extend(halves.map(|(image, mask)| trap(&name, image.to_owned(), mask.to_owned())));
    }
    Ok(traps)
}
