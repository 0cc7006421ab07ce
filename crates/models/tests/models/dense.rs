//! Networks that give maps.

use bactolens_core::{Result, Silent};
use bactolens_models::dense::{Tiles, forward, maps};
use bactolens_models::training::{Example, Maps, Schedule, Target, Trainer, Training};
use burn::tensor::Device;
use ndarray::{Array3, Axis, s, stack};
use rand::RngExt;

use crate::derived::{random, spec};

/// Two channels of slow waves.
fn waves(rows: usize, cols: usize, phase: f32) -> Array3<f32> {
    Array3::from_shape_fn((2, rows, cols), |(channel, y, x)| {
        (phase + 0.2 * if channel == 0 { x as f32 } else { y as f32 + phase * 9.0 }).sin()
    })
}

#[test]
fn maps_are_learnt_where_they_have_weight_and_run_without_seams() -> Result<()> {
    let tiles = Tiles::new(4, &(), |_, rng| {
        let input = waves(32, 32, rng.random_range(0.0..50.0));
        let above = input.index_axis(Axis(0), 0).mapv(|value| f32::from(value > 0.0));
        let mut values = stack![Axis(0), above, &input.index_axis(Axis(0), 1) * 2.0];
        let mut weights = Array3::ones(values.dim());
        values.slice_mut(s![.., ..;3, ..]).fill(-9.0);
        weights.slice_mut(s![.., ..;3, ..]).fill(0.0);
        let target = Target::Maps(Maps { values, weights, logistic: 1 });
        Ok(Example { input: input.into_dyn(), target })
    });
    let (learning_rate, schedule) = (5e-3, Schedule::Cosine);
    let trainer =
        Trainer::new(Training { epochs: 120, learning_rate, schedule, ..Training::default() });
    let start = random(&spec("unet-fast", 2, 2, &[32, 32]), &Device::flex());
    let network = trainer.fit(start, &tiles, None, &Silent)?.network;

    let tile = waves(32, 32, 1.0);
    let found = maps(&network, tile.view())?;
    let pairs = |map| found.index_axis(Axis(0), map).into_iter().zip(tile.index_axis(Axis(0), map));
    assert!(pairs(0).filter(|(odds, value)| (**odds > 0.0) == (**value > 0.0)).count() > 950);
    assert!(
        pairs(1).map(|(found, value)| (found - 2.0 * value).abs()).sum::<f32>() < 0.25 * 1024.0
    );

    let wide = waves(32, 1504, 1.0);
    let whole = forward(&network, wide.clone().insert_axis(Axis(0)))?.remove_axis(Axis(0));
    let seams = (maps(&network, wide.view())? - whole).fold(0.0, |most, it| it.abs().max(most));
    assert!(seams < 0.01, "{seams}");
    Ok(())
}
