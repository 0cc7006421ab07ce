//! From a simulated close-up to its strain, without a network.

use bactolens::core::{Dataset, Learner, Result, Silent};
use bactolens::models::DeviceChoice;
use bactolens::models::photos::{PhotoLearner, PhotoRecipe, find_colony};
use bactolens::sim::colonies::{Batch, Settings, Strain};
use criterion::Criterion;

fn main() -> Result<()> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let batch = Batch::new(&Settings { size: 1536, ..Settings::default() }, 1)?;
    criterion.bench_function("simulate a close-up", |b| b.iter(|| batch.colony(Strain(0), 0)));

    let photos = Vec::from_iter((0..4).map(|at| batch.colony(Strain(at % 2), at).photo()));
    criterion.bench_function("find its colony", |b| b.iter(|| find_colony(&photos[0])));

    let data = Dataset::new(photos.clone(), &["a", "b", "a", "b"], &["x", "x", "y", "y"])?;
    let recipe = PhotoRecipe::builtin("photos-texture").ok_or("no such recipe")?;
    let model = PhotoLearner::new(recipe, &DeviceChoice::Cpu.open()?)?.fit(&data, &Silent)?;
    criterion.bench_function("name four by texture", |b| b.iter(|| model.answer(&photos)));
    criterion.final_summary();
    Ok(())
}
