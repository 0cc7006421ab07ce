use bactolens_core::Plane;
use bactolens_morphology::{Complexity, PhotoView, Variation, correlation};
use ndarray::Array2;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use crate::drawn::patch;

fn of_disk(planes: &[Plane]) -> Complexity {
    let disk = patch(300, |x, y| (x - 150.0).hypot(y - 150.0) < 140.0);
    Complexity::of(&PhotoView::new(planes).unwrap(), &disk).unwrap()
}

#[test]
fn a_ramp_has_eight_times_its_slope() {
    let ramp = Array2::from_shape_fn((300, 300), |(y, x)| (30 * x + 40 * y) as u16);
    let found = of_disk(&[ramp.into()]);
    for value in [found.sobel_mean, found.sobel_median, found.sobel_rms] {
        assert!((value * 65535.0 - 400.0).abs() < 0.1, "{found:?}");
    }
    assert!(found.sobel_sd < 1e-6 && found.sobel_skewness == 0.0, "{found:?}");
}

#[test]
fn normal_noise_gives_rayleighs_distribution_in_any_sample_type() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut normal = || (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0;
    let noise = Array2::from_shape_simple_fn((300, 300), || (128.0 + 20.0 * normal()) as u8);
    let found = of_disk(&[noise.clone().into()]);
    let sigma = 20.0 / 255.0 * 12f64.sqrt();
    let pairs = [
        (found.sobel_mean / sigma, 1.2533, 0.01),
        (found.sobel_median / sigma, 1.1774, 0.015),
        (found.sobel_sd / sigma, 0.6551, 0.015),
        (found.sobel_rms / sigma, 2f64.sqrt(), 0.015),
        (found.sobel_skewness, 0.631, 0.06),
        (found.sobel_kurtosis, 3.245, 0.2),
    ];
    assert!(pairs.iter().all(|(found, exact, by)| (found - exact).abs() < *by), "{pairs:?}");

    let plain = of_disk(&[Array2::from_elem((300, 300), 128u8).into()]);
    assert!(found.compression_ratio < 4.0 && plain.compression_ratio > 15.0);
    let deep = [noise.mapv(|value| u16::from(value) * 257).into()];
    let by_columns = noise.t().as_standard_layout().into_owned().reversed_axes();
    let colour = [noise.clone().into(), by_columns.into(), noise.into()];
    for other in [of_disk(&deep), of_disk(&colour)] {
        assert!((other.sobel_mean - found.sobel_mean).abs() < 1e-6);
        assert_eq!(other.compression_ratio, found.compression_ratio);
    }
}

#[test]
fn the_border_repeats_and_a_patch_beyond_it_is_refused() {
    let planes = [Array2::from_shape_fn((11, 11), |(_, x)| 10 * x as u8).into()];
    let photo = PhotoView::new(&planes).unwrap();
    let whole = Complexity::of(&photo, &patch(11, |_, _| true)).unwrap();
    assert!((whole.sobel_mean * 255.0 - (9.0 * 80.0 + 2.0 * 40.0) / 11.0).abs() < 1e-3);
    let error = Complexity::of(&photo, &patch(12, |_, _| true)).unwrap_err();
    assert!(error.to_string().contains("outside the photo's (11, 11)"));
}

#[test]
fn variation_and_correlation_match_a_worked_example() {
    let found = Variation::of([("a", 9.0), ("b", 24.0), ("a", 11.0), ("b", 36.0)]);
    let root = 2f64.sqrt();
    let pairs = [(found.within, 0.15 * root), (found.between, 0.5 * root)];
    assert!(pairs.iter().all(|(found, exact)| (found.unwrap() - exact).abs() < 1e-12));
    assert!((found.explained.unwrap() - 400.0 / 474.0).abs() < 1e-12);
    let singles = Variation::of([("a", 1.0), ("b", 2.0)]);
    assert_eq!((singles.within, singles.explained), (None, None));
    assert_eq!(correlation(&[1.0, 2.0, 3.0], &[1.0, 3.0, 2.0]), Some(0.5));
    assert_eq!(correlation(&[1.0, 2.0], &[5.0, 5.0]), None);
}
