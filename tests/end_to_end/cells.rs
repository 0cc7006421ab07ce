//! The bundled segmenter of cells, on real images that it was not trained on. These are development
//! sets. The tests print their figures, and fail if they fall well below those in the docs.

use std::path::Path;

use bactolens::core::{Labels, PlaneIndex, Result, Segmenter, Source};
use bactolens::io;
use bactolens::models::cells::CellSegmenter;
use bactolens::morphology::{Rod, patches};
use bactolens::segment::Matches;
use ndarray::{Array2, s};

use crate::masks::real;

fn read(path: &Path) -> Result<Array2<f32>> {
    Ok(io::open(path)?.stack(0)?.plane(PlaneIndex::default())?.to_f32())
}

/// Each image of a folder under `cells`, with its labels.
fn pairs(set: &str, images: &str, masks: &str) -> Result<Vec<(Array2<f32>, Labels)>> {
    let [images, masks] = [images, masks].map(|part| -> Result<Vec<Array2<f32>>> {
        let input = io::open_each(&[real("cells").join(set).join(part)])?;
        (0..input.positions()).map(|index| read(input.path(index).ok_or("no path")?)).collect()
    });
    Ok(images?
        .into_iter()
        .zip(masks?.iter().map(|mask| Labels(mask.mapv(|it| it as u32))))
        .collect())
}

/// Prints and gives the F1 over all cells, and the median error of the counts.
fn scores(name: &str, pairs: &[(Array2<f32>, Labels)]) -> Result<(f64, f64)> {
    let segmenter = CellSegmenter::bundled();
    let each = pairs
        .iter()
        .map(|(image, truth)| Ok(Matches::new(&segmenter.segment(image.view())?, truth, 0.5)));
    let each = each.collect::<Result<Vec<_>>>()?;
    let (all, error) = (each.iter().copied().sum::<Matches>(), Matches::median_count_error(&each));
    println!("{name}: F1 {:.3}, median count error {:.1}%, {all:?}", all.f1(), 100.0 * error);
    Ok((all.f1(), error))
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_rods_and_cocci_in_bright_field_are_outlined() -> Result<()> {
    for (set, images) in [("deepbacs-ecoli-brightfield", 5), ("deepbacs-saureus-brightfield", 2)] {
        let pairs = pairs(set, "test/images", "test/masks")?;
        assert_eq!(pairs.len(), images);
        let (f1, error) = scores(set, &pairs)?;
        assert!(f1 >= 0.88 && error <= 0.08);
    }
    Ok(())
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_dense_fluorescent_rods_are_outlined_in_the_right_half() -> Result<()> {
    let (image, Labels(labels)) =
        pairs("torellium-ecoli-dapi", "images_org", "masks_org")?.remove(0);
    let right = s![.., image.ncols() / 2..];
    let half = (image.slice(right).to_owned(), Labels(labels.slice(right).to_owned()));
    let (f1, error) = scores("the dense image's right half", &[half])?;
    assert!(f1 >= 0.85 && error <= 0.1);
    Ok(())
}

/// The labels leave some cells out, so debris is known by its size.
#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_lone_rods_are_found_with_little_of_the_debris_among_them() -> Result<()> {
    let (segmenter, mut each, mut specks) = (CellSegmenter::bundled(), Vec::new(), 0);
    for (image, truth) in pairs("colicoords-rods", "fluorescence", "binary")? {
        let found = segmenter.segment(image.view())?;
        let whole = patches(&found).into_iter().filter(|(_, cell)| !cell.touches_frame(512, 512));
        specks += whole.filter(|(_, cell)| Rod::of(cell).length < 18.0).count();
        each.push(Matches::new(&found, &truth, 0.5));
    }
    let all: Matches = each.into_iter().sum();
    println!("ColiCoords: {all:?}, and {specks} specks");
    assert!(all.truth == 52 && all.matched >= 44 && specks <= 8);
    Ok(())
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_cocci_with_stained_membranes_are_round_and_whole() -> Result<()> {
    let image = read(&real("cells/maicrobe-saureus-nile-red/test_membrane.tif"))?;
    let cells = patches(&CellSegmenter::bundled().segment(image.view())?);
    let rods = cells.iter().map(|(_, cell)| Rod::of(cell));
    // The cells are about 17 pixels across; a half or a pair is not.
    let round = rods.filter(|rod| rod.width > 12.0 && rod.length < 32.0).count();
    println!("Nile Red: {} cells, {round} of them round", cells.len());
    assert!(cells.len() > 200 && round as f64 > 0.85 * cells.len() as f64);
    Ok(())
}
