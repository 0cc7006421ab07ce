//! The bundled segmenter of cells, on simulated fields that it was not trained on.

use bactolens_core::{Labels, Result, Segmenter};
use bactolens_models::cells::CellSegmenter;
use bactolens_segment::Matches;
use bactolens_sim::cells::{Field, Imaging, Settings, Shape};
use ndarray::{Array2, s};

const IMAGINGS: [Imaging; 6] = [
    Imaging::Filled,
    Imaging::Nucleoid,
    Imaging::Membrane,
    Imaging::BrightField,
    Imaging::Phase,
    Imaging::Dic,
];

/// A field that is 30 cell widths square.
fn field(
    imaging: Imaging,
    shape: Shape,
    width_px: f32,
    cells: usize,
    seed: u64,
) -> (Array2<f32>, Labels) {
    let side = (30.0 * width_px) as usize;
    let settings =
        Settings { rows: side, cols: side, cells, width_px, shape, imaging, ..Settings::default() };
    let Field { image, labels, .. } = Field::new(&settings, seed).unwrap();
    (image.mapv(f32::from), labels)
}

#[test]
fn every_shape_is_outlined_in_every_light_at_a_scale_that_it_is_not_told() -> Result<()> {
    let (segmenter, mut widths) =
        (CellSegmenter::bundled(), [5.0, 8.0, 13.0, 21.0, 34.0].into_iter().cycle());
    for (seed, imaging) in (0..).zip(IMAGINGS) {
        let mut matches = Vec::new();
        for (shape, width) in [Shape::Rods, Shape::Filaments, Shape::Cocci, Shape::Chains]
            .into_iter()
            .zip(&mut widths)
        {
            let (image, truth) = field(imaging, shape, width, 50, seed);
            matches.push(Matches::new(&segmenter.segment(image.view())?, &truth, 0.5));
        }
        let f1 = matches.iter().copied().sum::<Matches>().f1();
        println!("{imaging:?}: F1 {f1:.3}");
        assert!(f1 > 0.85, "{imaging:?}: {matches:?}");
    }
    Ok(())
}

#[test]
fn blank_or_tiny_images_count_zero_and_so_do_most_with_dirt_alone() -> Result<()> {
    let segmenter = CellSegmenter::bundled();
    let dirty =
        (0..).zip(IMAGINGS).map(|(seed, imaging)| field(imaging, Shape::Rods, 10.0, 0, seed).0);
    let plain = [(0, 0), (1, 1), (3, 500), (100, 100)].map(|size| Array2::from_elem(size, 7.0));
    let counts = dirty.map(|image| Ok(segmenter.find(image.view(), None)?.count));
    let counts = counts.collect::<Result<Vec<_>>>()?;
    assert!(counts.iter().filter(|&&count| count == 0).count() >= 5, "{counts:?}");
    for image in plain {
        let cells = segmenter.find(image.view(), None)?;
        assert_eq!((cells.count, cells.labels.0.dim()), (0, image.dim()));
    }
    let error = segmenter.segment(Array2::from_elem((50, 50), f32::NAN).view()).unwrap_err();
    assert!(error.to_string().contains("not a finite number"), "{error}");
    Ok(())
}

#[test]
fn neither_gain_nor_windows_change_the_cells() -> Result<()> {
    let (rows, cols, cells, largest_cluster, width_px) = (160, 1400, 2000, 2000, 9.0);
    let settings = Settings { rows, cols, cells, largest_cluster, width_px, ..Settings::default() };
    let (image, segmenter) =
        (Field::new(&settings, 2)?.image.mapv(f32::from), CellSegmenter::bundled());
    let find =
        |image: Array2<f32>| segmenter.find(image.view(), Some(width_px)).map(|it| it.labels);
    let whole = find(image.clone())?;
    assert!(Matches::new(&find(&image * 1e-4 + 0.5)?, &whole, 0.9).f1() > 0.99);

    // One window holds this piece, and the whole image's windows meet inside it.
    let piece = find(image.slice(s![.., 192..832]).to_owned())?;
    let inner = [piece.0.slice(s![.., 100..540]), whole.0.slice(s![.., 292..732])];
    let [piece, whole] = inner.map(|labels| Labels(labels.to_owned()));
    let matches = Matches::new(&piece, &whole, 0.8);
    assert!(matches.truth > 50 && matches.f1() > 0.97, "{matches:?}");
    Ok(())
}

#[test]
fn a_filament_across_three_windows_is_one_cell() -> Result<()> {
    let image = Array2::from_shape_fn((100, 1500), |(row, col)| {
        let along = (col as f32).clamp(30.0, 1470.0);
        let off = (row as f32 - 50.0 - 15.0 * (along / 120.0).sin()).hypot(col as f32 - along);
        (1.0 - (off / 5.0).powi(2)).max(0.0).sqrt()
    });
    let image = bactolens_imaging::gaussian_blur(image.view(), 1.2);
    assert_eq!(CellSegmenter::bundled().find(image.view(), None)?.count, 1);
    Ok(())
}
