//! Other laboratories' images, in the folder that `BACTOLENS_DATA` names.

use std::path::PathBuf;

use bactolens_core::{Result, Stack};
use bactolens_imaging::Shift;
use bactolens_traps::{Contrast, Growth, Opening};

use crate::{analyse, frames, movie};

pub fn open(path: &str) -> Box<dyn Stack> {
    let data = PathBuf::from(std::env::var_os("BACTOLENS_DATA").expect("BACTOLENS_DATA is set"));
    bactolens_io::open(data.join("mother_machine").join(path)).unwrap().stack(0).unwrap()
}

fn traps_where(growth: &[Growth], occupied: bool) -> Vec<usize> {
    (0..growth.len()).filter(|&trap| growth[trap].is_occupied() == occupied).collect()
}

const DELTA_DRIFT: Shift = Shift { rows: -8.0, cols: 3.0 };

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_delta_movie_has_18_full_traps_and_its_drift() -> Result<()> {
    let stack = open("delta/movie");
    let (found, growth) = analyse(&*stack)?;
    assert_eq!((found.channel, traps_where(&growth, true).len(), growth.len()), (0, 18, 18));
    assert!((found.frames[9].drift - DELTA_DRIFT).length() < 1.0);

    // DeLTA's masks are its predictions, so this is a comparison and not an error.
    let mut differences = Vec::new();
    for frame in 0..10 {
        let labels = &frames(&*open(&format!("delta/delta_output/labels_{frame:03}.tif")), 0)[0];
        for (trap, growth) in found.traps.iter().zip(&growth) {
            let start = trap.closed_end + trap.shifts[frame];
            let columns = start.x as usize - 10..=start.x as usize + 10;
            let has_cell = |&row: &usize| columns.clone().any(|col| labels[[row, col]] > 0.0);
            let theirs = (0..labels.nrows()).rfind(has_cell).unwrap() as f64 + 1.0 - start.y;
            differences.push(growth.extent(frame).unwrap() as f64 - theirs);
        }
    }
    let median = |mut values: Vec<f64>| *values.select_nth_unstable_by(90, f64::total_cmp).1;
    let absolute = median(differences.iter().map(|difference| difference.abs()).collect());
    println!("extent minus DeLTA's: median {:.1} px, absolute {absolute:.1}", median(differences));
    assert!(absolute < found.traps[0].crop_rows as f64 / 5.0);
    Ok(())
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_fluorescence_alone_is_enough() -> Result<()> {
    let (found, _) = analyse(&movie(&frames(&*open("delta/movie"), 1)))?;
    assert_eq!((found.contrast, found.traps.len()), (Contrast::Fluorescence, 18));
    assert!(found.traps.iter().all(|trap| trap.opening == Opening::Bottom));
    assert!((found.frames[9].drift - DELTA_DRIFT).length() < 2.0);
    Ok(())
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_elf_lab_frame_has_18_traps_between_two_barcodes() -> Result<()> {
    for file in ["phase.png", "phase.jpg"] {
        let (found, growth) = analyse(&*open(&format!("elf-lab-rtclient/{file}")))?;
        assert_eq!((found.traps.len(), traps_where(&growth, false)), (18, vec![0, 2]));
        let [first, last] = [0, 17].map(|trap| found.traps[trap].closed_end);
        assert!((first.x - 72.0).abs() < 5.0 && (last.x - 977.0).abs() < 5.0);
        assert!((last.y - 68.0).abs() < 8.0);
    }
    Ok(())
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_molyso_frame_has_six_traps_that_open_upwards() -> Result<()> {
    let (found, growth) = analyse(&*open("molyso/example-frame.tif"))?;
    assert_eq!((found.traps.len(), traps_where(&growth, true)), (6, vec![2, 3]));
    assert!(found.traps.iter().all(|trap| trap.opening == Opening::Top));
    Ok(())
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_trenchripper_image_has_two_rows_that_face_each_other() -> Result<()> {
    for file in ["example_image.png", "example_image.jpg"] {
        let (found, _) = analyse(&*open(&format!("trenchripper/{file}")))?;
        for (row, opening) in [(0, Opening::Bottom), (1, Opening::Top)] {
            let traps = found.traps.iter().filter(|it| (it.row, it.opening) == (row, opening));
            assert!((66..=71).contains(&traps.count()), "{file}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_delta_stills_have_18_traps() -> Result<()> {
    for file in ["angle_-0.32", "reference", "img_frame1", "img_frame2"] {
        let (found, _) = analyse(&*open(&format!("delta/stills/{file}.tif")))?;
        assert_eq!(found.traps.len(), 18, "{file}");
    }
    Ok(())
}
