//! The bundled colony finder, with no setting changed, on plates that it was not trained on. The
//! tests print their figures.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use bactolens::core::{Plane, Result};
use bactolens::imaging::profile::quantile;
use bactolens::io::{self, Row, Table};
use bactolens::models::plates::ColonyFinder;
use bactolens::plates::{Settings, count_colonies};
use bactolens::segment::plate::Plate;
use bactolens::{Context, sim};
use ndarray::{Array2, Array3};
use tiff::encoder::{TiffEncoder, colortype};

use crate::masks::real;

/// The left, top, width and height of a true colony.
type Frame = [f64; 4];

/// The number of found centres that lie in a box of their own, the nearest pairs first.
fn hits(found: &[[f64; 2]], boxes: &[Frame]) -> usize {
    let mut pairs = Vec::new();
    for (colony, [x, y]) in found.iter().enumerate() {
        for (frame, [left, top, width, height]) in boxes.iter().enumerate() {
            let (right, down) = (x - left - width / 2.0, y - top - height / 2.0);
            if 2.0 * right.abs() <= *width && 2.0 * down.abs() <= *height {
                pairs.push((right.hypot(down), colony, frame));
            }
        }
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut colonies, mut frames) = (BTreeSet::new(), BTreeSet::new());
    for (_, colony, frame) in pairs {
        if !colonies.contains(&colony) && frames.insert(frame) {
            colonies.insert(colony);
        }
    }
    colonies.len()
}

/// Prints and gives the F1 over all colonies of plates, each with what was found and its boxes.
fn f1(title: &str, plates: &[(Vec<[f64; 2]>, Vec<Frame>)]) -> f64 {
    let matched: usize = plates.iter().map(|(found, boxes)| hits(found, boxes)).sum();
    let counts = Vec::from_iter(plates.iter().map(|(found, boxes)| [found.len(), boxes.len()]));
    let [found, truth] = [0, 1].map(|side| counts.iter().map(|it| it[side]).sum::<usize>());
    let f1 = 2.0 * matched as f64 / (found + truth) as f64;
    println!("{title}: F1 {f1:.3}; {matched} of {found} found are among the {truth} true");
    count_error(title, &counts);
    f1
}

/// Prints and gives the median error of the plates' counts, each found and true.
fn count_error(title: &str, counts: &[[usize; 2]]) -> f32 {
    let errors =
        || counts.iter().map(|&[found, truth]| found.abs_diff(truth) as f32 / truth as f32);
    let [median, most] = [0.5, 1.0].map(|share| 100.0 * quantile(errors(), share));
    println!("{title}: count error {median:.1}% in the median and {most:.1}% at most");
    median
}

fn simulated(
    settings: &sim::plate::Settings,
    seed: u64,
) -> Result<(Plate, Vec<sim::plate::ColonyTruth>)> {
    let plate = sim::plate::Plate::new(settings, seed)?;
    let channels = Vec::from_iter(plate.photo().outer_iter().map(|it| Plane::from(it.to_owned())));
    Ok((
        ColonyFinder::bundled().find(&channels, &Default::default())?,
        plate.colonies(&plate.frame()),
    ))
}

#[test]
fn simulated_colonies_are_found_and_measured() -> Result<()> {
    let (mut plates, mut errors) = (Vec::new(), Vec::new());
    for seed in 0..12 {
        let (plate, truth) =
            simulated(&sim::plate::Settings { size: 1200, ..Default::default() }, seed)?;
        assert!(!plate.confluent, "seed {seed}");
        let truth = Vec::from_iter(truth.iter().map(|it| [it.x, it.y, it.radius].map(f64::from)));
        for colony in &plate.colonies {
            let same = truth
                .iter()
                .find(|[x, y, radius]| (colony.x - x).hypot(colony.y - y) < radius / 2.0);
            errors.extend(same.map(|it| (colony.radius / it[2] - 1.0).abs() as f32));
        }
        let boxes =
            truth.iter().map(|[x, y, radius]| [x - radius, y - radius, 2.0 * radius, 2.0 * radius]);
        plates.push((plate.colonies.iter().map(|it| [it.x, it.y]).collect(), boxes.collect()));
    }
    let error = quantile(errors.iter().copied(), 0.5);
    println!("simulated: radii are {:.1}% off in the median", 100.0 * error);
    assert!(f1("simulated", &plates) > 0.94 && error < 0.06);
    Ok(())
}

#[test]
fn ten_thousand_simulated_colonies_are_counted() -> Result<()> {
    let species = vec![sim::cube::Species::SAureus];
    let (plate, truth) = simulated(
        &sim::plate::Settings { size: 2448, colonies: Some(10_000), species, extreme: false },
        1,
    )?;
    assert!(count_error("10,000 simulated", &[[plate.colonies.len(), truth.len()]]) < 5.0);
    Ok(())
}

/// The centres of each photo's colonies by the file's name, from the whole pipeline.
fn counted(inputs: &[PathBuf]) -> Result<BTreeMap<String, Vec<[f64; 2]>>> {
    let out = tempfile::tempdir()?;
    let outcome = count_colonies(inputs, &Settings::default(), out.path(), &Context::default())?;
    assert_eq!(outcome.failures, []);
    let name = |row: Row| {
        let path = Path::new(row.text("image").unwrap_or_default());
        path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    };
    let counts = Table::read(out.path().join("counts.csv"), &["image", "count"])?;
    let mut found = BTreeMap::from_iter(counts.rows().map(|row| (name(row), Vec::new())));
    for row in Table::read(out.path().join("colonies.csv"), &["image", "x", "y", "radius"])?.rows()
    {
        found.entry(name(row)).or_default().push(numbers(row, ["x", "y"]));
    }
    Ok(found)
}

fn numbers<const N: usize>(row: Row, columns: [&str; N]) -> [f64; N] {
    columns.map(|column| row.number(column).unwrap().unwrap())
}

#[test]
fn every_kind_of_file_gives_the_same_count() -> Result<()> {
    const SIDE: u32 = 1000;
    let species = vec![sim::cube::Species::SAureus];
    let settings =
        sim::plate::Settings { size: SIDE as usize, colonies: Some(50), species, extreme: false };
    let photo: Array3<u8> = sim::plate::Plate::new(&settings, 2)?.photo().permuted_axes([1, 2, 0]);
    let pixels = || photo.rows().into_iter().map(|pixel| [pixel[0], pixel[1], pixel[2]]);
    let folder = tempfile::tempdir()?;
    macro_rules! save {
        ($name:literal, $kind:ident, $pixel:expr) => {
            let samples = Vec::from_iter(pixels().flat_map($pixel));
            TiffEncoder::new(File::create(folder.path().join($name))?)?
                .write_image::<colortype::$kind>(SIDE, SIDE, &samples)?;
        };
    }
    save!("rgb.tif", RGB8, |rgb| rgb);
    save!("alpha.tif", RGBA8, |[r, g, b]| [r, g, b, 255]);
    save!("cmyk.tif", CMYK8, |[r, g, b]| [!r, !g, !b, 0]);
    save!("16-bit.tif", RGB16, |rgb| rgb.map(|it| 257 * u16::from(it)));
    save!("12-bit.tif", RGB16, |rgb| rgb.map(|it| 16 * u16::from(it)));
    save!("float.tif", RGB32Float, |rgb| rgb.map(|it| f32::from(it) / 255.0));
    save!("grey.tif", Gray8, |[r, g, b]| [r / 4 + g / 2 + b / 4]);
    let found = counted(&[folder.path().to_owned()])?;
    assert_eq!(found.len(), 7);
    for (name, colonies) in &found {
        assert!(colonies.len().abs_diff(50) <= 1, "{name}: {}", colonies.len());
        assert!(name == "grey.tif" || colonies.len() == found["rgb.tif"].len(), "{name}");
    }
    Ok(())
}

#[test]
fn most_empty_plates_count_none() -> Result<()> {
    let settings = sim::plate::Settings { size: 1200, colonies: Some(0), ..Default::default() };
    let count = |seed| Ok(simulated(&settings, seed)?.0.colonies.len());
    let mut counts = (0..4).map(count).collect::<Result<Vec<_>>>()?;
    counts.sort_unstable();
    println!("empty simulated plates, with their clutter: {counts:?}");
    assert!(counts[2] == 0 && counts[3] < 10);
    Ok(())
}

/// Prints and gives the F1 of some of a set's photos, whose boxes have these columns.
fn boxed(set: &str, photos: &[&str], image: &str, columns: [&str; 4]) -> Result<f64> {
    let inputs =
        Vec::from_iter(photos.iter().map(|it| real(&format!("colonies/{set}/images/{it}"))));
    let table = Table::read(real(&format!("colonies/{set}/boxes.csv")), &columns)?;
    let with_boxes = |(name, found): (String, _)| {
        let rows = table.rows().filter(|row| row.text(image) == Some(&name));
        (found, rows.map(|row| numbers(row, columns)).collect())
    };
    let plates = Vec::from_iter(counted(&inputs)?.into_iter().map(with_boxes));
    Ok(f1(&format!("{set}, {} plates", plates.len()), &plates))
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_agar_colonies_are_found() -> Result<()> {
    assert!(boxed("agar-sample", &[""], "image", ["x", "y", "width", "height"])? >= 0.87);
    Ok(())
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_makrai_colonies_are_found() -> Result<()> {
    let columns = ["bbox_x", "bbox_y", "bbox_width", "bbox_height"];
    let unseen = ["sp04_img03.jpg", "sp20_img06.jpg", "sp23_img14.jpg"];
    assert!(boxed("makrai2023", &unseen, "image_name", columns)? >= 0.92);
    // This one was trained on. Its boxes fit only once it is turned as its EXIF tag says.
    assert!(boxed("makrai2023", &["sp23_img03.jpg"], "image_name", columns)? >= 0.7);
    Ok(())
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_conlon_plates_are_counted() -> Result<()> {
    let found = counted(&[real("colonies/conlon-counts/images")])?;
    let table = Table::read(real("colonies/conlon-counts/counts.csv"), &["image", "count"])?;
    let both =
        |row: Row| [found[row.text("image").unwrap()].len(), numbers(row, ["count"])[0] as usize];
    let counts = Vec::from_iter(table.rows().map(both));
    assert!(counts.len() == 13 && count_error("conlon-counts", &counts) <= 3.0, "{counts:?}");
    Ok(())
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_bubbles_and_writing_are_not_counted() -> Result<()> {
    let folder = real("colonies/opencfu-samples");
    let found = counted(std::slice::from_ref(&folder))?;
    let [bubbles, more, written] =
        ["BUBBLE15.png", "BUBBLE17.png", "C.jpg"].map(|name| &found[name]);
    // The strokes are black or white, and nothing else on that plate is.
    let red: Array2<f32> = io::open(folder.join("C.jpg"))?.stack(0)?.channels(0, 0)?[0].to_f32();
    let on_ink = written
        .iter()
        .filter(|[x, y]| !(60.0..245.0).contains(&red[[*y as usize, *x as usize]]))
        .count();
    println!(
        "bubbles: {} and {}; writing: {on_ink} of {}",
        bubbles.len(),
        more.len(),
        written.len()
    );
    assert!(bubbles.len().max(more.len()) <= 5 && on_ink <= 2 && written.len() > 400);
    Ok(())
}
