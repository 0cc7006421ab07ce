use ndarray::{Array3, s};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::*;

/// `draws` results of the augmentation that `switch_on` makes of none.
fn results(
    clip: &Array3<f32>,
    draws: u64,
    switch_on: impl Fn(&mut Augmentation),
) -> Vec<Array3<f32>> {
    let mut augmentation = Augmentation::none();
    switch_on(&mut augmentation);
    let draw = |seed| {
        let mut clip = clip.clone();
        augmentation.apply(&mut clip, &mut ChaCha8Rng::seed_from_u64(seed));
        clip
    };
    (0..draws).map(draw).collect()
}

fn erased(clip: &Array3<f32>) -> usize {
    clip.iter().filter(|&&value| value == 0.0).count()
}

fn span(values: impl Iterator<Item = f32>) -> (f32, f32) {
    values.fold((f32::MAX, f32::MIN), |(low, high), value| (low.min(value), high.max(value)))
}

#[test]
fn every_frame_changes_alike_and_a_seed_repeats_it() {
    let clip = Array3::from_shape_fn((3, 20, 12), |(_, r, c)| ((r * 7 + c * 3) % 11) as f32 / 11.0);
    let all_but_erasing = |augmentation: &mut Augmentation| {
        augmentation.probabilities().into_iter().for_each(|(_, p)| *p = 0.5);
        augmentation.frame_erasing.probability = 0.0;
    };
    let changed = results(&clip, 40, all_but_erasing);
    assert_eq!(changed, results(&clip, 40, all_but_erasing));
    assert_ne!(changed[0], changed[1]);
    for result in changed {
        assert!(result.is_standard_layout());
        assert_eq!(result.slice(s![0, .., ..]), result.slice(s![2, .., ..]));
    }
    assert_eq!(results(&clip, 1, |_| ()), [clip]);
}

#[test]
fn a_warp_turns_zooms_and_shifts_a_ramp_within_its_limits() {
    let ramp = Array3::from_shape_fn((1, 41, 41), |(_, _, col)| col as f32);
    let warped = results(&ramp, 300, |a| a.shift_scale_rotate.probability = 1.0);
    let slope =
        |r: &Array3<f32>| (r[[0, 21, 20]] - r[[0, 20, 20]], r[[0, 20, 21]] - r[[0, 20, 20]]);
    let (left, right) = span(warped.iter().map(slope).map(|(y, x)| y.atan2(x).to_degrees()));
    assert!((-45.01..-43.0).contains(&left) && (43.0..45.01).contains(&right), "{left} {right}");
    let (small, large) = span(warped.iter().map(slope).map(|(y, x)| 1.0 / y.hypot(x)));
    assert!((0.899..0.91).contains(&small) && (1.09..1.101).contains(&large), "{small} {large}");

    let shift = ShiftScaleRotate { probability: 1.0, shift: 0.1, scale: 0.0, degrees: 0.0 };
    for shifted in results(&ramp, 20, |a| a.shift_scale_rotate = shift.clone()) {
        let by = 20.0 - shifted[[0, 20, 20]];
        assert!(by.abs() <= 4.1);
        for (col, value) in shifted.slice(s![0, 0, ..]).iter().enumerate() {
            let mirrored = 40.0 - (40.0 - (col as f32 - by).abs()).abs();
            assert!((value - mirrored).abs() < 1e-3);
        }
    }
}

#[test]
fn gain_and_offset_fill_their_limits() {
    let clip = ndarray::array![[[0.4, 0.6]]];
    let changed = results(&clip, 300, |a| a.brightness_contrast.probability = 1.0);
    let gain = |clip: &Array3<f32>| (clip[[0, 0, 1]] - clip[[0, 0, 0]]) / 0.2;
    let (low, high) = span(changed.iter().map(gain));
    assert!((0.799..0.81).contains(&low) && (1.19..1.201).contains(&high));
    let (low, high) = span(changed.iter().map(|clip| clip[[0, 0, 0]] - 0.4 * gain(clip)));
    assert!((-0.201..-0.19).contains(&low) && (0.19..0.201).contains(&high));
}

#[test]
fn blur_spreads_a_point_evenly_over_an_odd_square() {
    let mut point = Array3::zeros((1, 15, 15));
    point[[0, 7, 7]] = 1.0;
    let mut areas = std::collections::BTreeSet::new();
    for blurred in results(&point, 30, |a| a.blur.probability = 1.0) {
        let area = blurred.len() - erased(&blurred);
        assert!(blurred.iter().all(|&v| v == 0.0 || (v * area as f32 - 1.0).abs() < 1e-5));
        areas.insert(area);
    }
    assert!(areas.into_iter().eq([9, 25, 49]));
}

#[test]
fn the_erasings_take_their_stated_shares_of_a_tile() {
    let white = Array3::ones((1, 114, 52));
    let counts = |switch_on: fn(&mut Augmentation)| -> Vec<usize> {
        results(&white, 50, switch_on).iter().map(erased).collect()
    };
    assert_eq!(counts(|a| a.coarse_dropout.probability = 1.0).iter().max(), Some(&(8 * 64)));
    // Cells of 5 pixels with holes of 2: 23 down and 11 across.
    assert_eq!(counts(|a| a.grid_dropout.probability = 1.0)[0], 23 * 11 * 4);
    let pixels: usize = counts(|a| a.pixel_dropout.probability = 1.0).iter().sum();
    assert!((pixels as f64 / (50.0 * 114.0 * 52.0) - 0.01).abs() < 1e-3);
}

#[test]
fn frame_erasing_takes_one_to_six_frames_at_its_probability_and_spares_images() {
    let clips = results(&Array3::ones((10, 1, 1)), 4000, |a| a.frame_erasing.probability = 0.1);
    let counts: Vec<usize> = clips.iter().map(erased).filter(|&count| count > 0).collect();
    assert!((340..460).contains(&counts.len()));
    assert_eq!((counts.iter().min(), counts.iter().max()), (Some(&1), Some(&6)));
    let images = results(&Array3::ones((1, 2, 2)), 20, |a| a.frame_erasing.probability = 1.0);
    assert!(images.iter().all(|image| erased(image) == 0));
}

#[test]
fn flips_reverse_their_axis_and_tiny_clips_survive_everything() {
    let clip = ndarray::array![[[1.0, 2.0], [3.0, 4.0]]];
    assert_eq!(results(&clip, 1, |a| a.horizontal_flip = 1.0)[0], clip.slice(s![.., .., ..;-1]));
    assert_eq!(results(&clip, 1, |a| a.vertical_flip = 1.0)[0], clip.slice(s![.., ..;-1, ..]));
    for shape in [(1, 1, 1), (2, 7, 3), (0, 4, 4)] {
        let all = |a: &mut Augmentation| a.probabilities().into_iter().for_each(|(_, p)| *p = 1.0);
        assert!(results(&Array3::ones(shape), 5, all).iter().all(|clip| clip.dim() == shape));
    }
}

#[test]
fn a_setting_out_of_range_is_named() {
    assert!(Augmentation::default().check().is_ok());
    let wrong = Augmentation { vertical_flip: 1.5, ..Augmentation::default() };
    let message = wrong.check().map_err(|error| error.to_string());
    assert_eq!(message, Err("augmentation.vertical_flip is 1.5: expected 0 to 1".to_owned()));
}
