//! Fields of cells against their truth.

use bactolens_sim::cells::{Field, Imaging, Settings, Shape};

#[test]
fn any_random_field_labels_each_of_its_cells_and_depends_on_its_seed_alone() {
    for seed in 0..40 {
        let settings = Settings::random(12.0, seed);
        let field = Field::new(&settings, seed).unwrap();
        let labels: std::collections::BTreeSet<_> =
            field.labels.0.iter().copied().chain([0]).collect();
        assert!(labels.into_iter().eq(0..=field.cells.len() as u32), "{settings:?}");
        assert!(field.cells.len() <= settings.cells || settings.overlap > 0.0);
        assert_eq!(field, Field::new(&settings, seed).unwrap());
    }
}

#[test]
fn lone_cells_have_the_area_and_the_middle_of_their_capsules() {
    let field =
        Field::new(&Settings { cells: 30, largest_cluster: 1, ..Settings::default() }, 1).unwrap();
    let whole = (1..)
        .zip(&field.cells)
        .filter(|(_, cell)| [cell.x, cell.y].iter().all(|at| (50.0..460.0).contains(at)));
    let mut checked = 0;
    for (label, cell) in whole {
        let area = field.labels.0.iter().filter(|&&other| other == label).count() as f32;
        let capsule = cell.width * (cell.length - cell.width * (1.0 - std::f32::consts::FRAC_PI_4));
        assert!((area / capsule - 1.0).abs() < 0.1, "{area} for {cell:?}");
        assert_eq!(field.labels.0[[cell.y.round() as usize, cell.x.round() as usize]], label);
        checked += 1;
    }
    assert!(checked > 10);
}

#[test]
fn monolayers_are_dense_and_cells_glow_or_darken_as_they_are_imaged() {
    for (imaging, glows) in [(Imaging::Filled, true), (Imaging::Phase, false)] {
        let (rows, cols, cells, largest_cluster) = (200, 200, 10_000, 100_000);
        let settings = Settings {
            rows,
            cols,
            cells,
            largest_cluster,
            imaging,
            shape: Shape::Rods,
            ..Settings::default()
        };
        let Field { image, labels, .. } = Field::new(&settings, 3).unwrap();
        let [cells, ground] = [true, false].map(|wanted| {
            let own = image.iter().zip(&labels.0).filter(|(_, label)| (**label != 0) == wanted);
            own.map(|(&count, _)| f64::from(count)).collect::<Vec<_>>()
        });
        assert!(cells.len() > ground.len());
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        assert_eq!(mean(&cells) > mean(&ground), glows);
    }
}

#[test]
fn a_setting_out_of_range_is_named() {
    let error = Field::new(&Settings { width_px: 1.0, ..Settings::default() }, 0).unwrap_err();
    assert!(error.to_string().contains("width_px"), "{error}");
}
