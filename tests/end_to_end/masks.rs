//! The bundled segmenter, on images that it was not trained on. The tests print their figures.

use std::path::{Path, PathBuf};

use bactolens::core::{PlaneIndex, Result, Segmenter, Silent, Source};
use bactolens::io::{self, Table};
use bactolens::learn::{MaskScores, Overlap};
use bactolens::masks::{PHASE, masked_traps};
use bactolens::models::masks::{MaskSegmenter, Subject};
use bactolens::mother_machine::{find_traps, segment_traps};
use bactolens::traps::{Settings, survey};
use bactolens::{Context, Data, Recipe, sim};

pub fn real(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("BACTOLENS_DATA").expect("BACTOLENS_DATA is set")).join(path)
}

/// The extents in `growth.csv`, from the brightness along each trap and from the segmenter.
fn extents(input: &Path) -> Result<[Vec<f64>; 2]> {
    let (folder, settings, context) =
        (tempfile::tempdir()?, Settings::default(), Context::default());
    let outs = ["profile", "masks"].map(|name| folder.path().join(name));
    assert!(find_traps(&[input], &settings, &outs[0], &context)?.failures.is_empty());
    let segmented = segment_traps(&[input], &settings, Path::new(PHASE), &outs[1], &context)?;
    assert!(segmented.failures.is_empty());
    let read = |out: &Path| -> Result<Vec<f64>> {
        let table = Table::read(out.join("growth.csv"), &["extent_px"])?;
        table.rows().map(|row| Ok(row.number("extent_px")?.ok_or("no extent")?)).collect()
    };
    Ok([read(&outs[0])?, read(&outs[1])?])
}

/// Prints each method's errors, and gives the segmenter's median.
fn compare(title: &str, found: &[Vec<f64>; 2], truth: &[f64]) -> f64 {
    let medians = [0, 1].map(|method| {
        assert_eq!(found[method].len(), truth.len());
        let mut errors =
            Vec::from_iter(found[method].iter().zip(truth).map(|(a, b)| (a - b).abs()));
        errors.sort_by(f64::total_cmp);
        let (median, name) = (errors[errors.len() / 2], ["profile", "segmenter"][method]);
        let far = errors.iter().filter(|&&error| error > 20.0).count();
        println!("{title}, {name}: median {median:.1} px, {far} of {} over 20 px", errors.len());
        median
    });
    medians[1]
}

#[test]
fn extents_are_those_simulated() -> Result<()> {
    let (mut found, mut truth) = ([Vec::new(), Vec::new()], Vec::new());
    for seed in 200..204 {
        let chip = sim::chip::Settings {
            traps: 10,
            frames: 6,
            frame_interval_s: 600.0,
            ..Default::default()
        };
        let (experiment, folder) = (sim::chip::Experiment::new(chip, seed)?, tempfile::tempdir()?);
        let movie = folder.path().join("movie.ome.tif");
        io::write_stack(&*experiment.position(0)?, &movie)?;
        found.iter_mut().zip(extents(&movie)?).for_each(|(all, own)| all.extend(own));
        truth.extend(experiment.truth(0)?.traps.into_iter().flat_map(|trap| trap.extent_px));
    }
    assert!(compare("simulated", &found, &truth) < 8.0);
    Ok(())
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_held_out_traps_agree_with_deltas_masks() -> Result<()> {
    let folder = real("mother_machine/delta");
    let movie = io::open(folder.join("movie"))?.stack(0)?;
    let labels = io::open(folder.join("delta_output"))?.stack(0)?;
    let found = survey(&*movie, &Settings::default(), &Silent)?;
    let (traps, segmenter) = (masked_traps("", &*movie, &*labels, &found)?, MaskSegmenter::phase());
    let (mut overlaps, mut groups, mut ends) = (Vec::new(), Vec::new(), Vec::new());
    for (number, trap) in traps.iter().enumerate().skip(12) {
        for frame in trap {
            overlaps.push(Overlap::new(&segmenter.segment(frame.image.view())?, &frame.mask));
            groups.push(number);
        }
    }
    let iou = MaskScores::new(&overlaps, &groups).iou.ok_or("no pixels")?;
    println!("IoU on {} crops: {iou}", overlaps.len());
    assert!(overlaps.len() == 6 * 10 && iou.value >= 0.8);

    // The last row of DeLTA's labels in the raw frame, which may lie past the end of our crop.
    for trap in &found.traps[12..] {
        for (frame, &shift) in trap.shifts.iter().enumerate() {
            let (labels, start) =
                (labels.plane(PlaneIndex::new(frame, 0))?.to_f32(), trap.closed_end + shift);
            let columns = start.x as usize - 10..=start.x as usize + 10;
            let last = (0..labels.nrows())
                .rfind(|&row| columns.clone().any(|col| labels[[row, col]] > 0.0));
            ends.push(last.ok_or("an empty trap")? as f64 + 1.0 - start.y);
        }
    }
    let found = extents(&folder.join("movie"))?.map(|all| all[12 * 10..].to_vec());
    assert!(compare("DeLTA", &found, &ends) < 5.0);
    Ok(())
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_cells_of_the_papers_chip_end_where_they_are_seen_to() -> Result<()> {
    let frame = real("mother_machine/elf-lab-rtclient/phase.png");
    let traps = survey(&*io::open(&frame)?.stack(0)?, &Settings::default(), &Silent)?.traps;
    // Model-labelled rows of the raw frame. The first and third traps are empty, and the rest full.
    let ends = [(6, 733.0), (7, 652.0), (8, 738.0), (10, 376.0), (11, 396.0), (15, 693.0)];
    let truth = ends.map(|(trap, row)| row - traps[trap].closed_end.y);
    let all = extents(&frame)?;
    assert_eq!(Vec::from_iter((0..18).filter(|&trap| all[1][trap] == 0.0)), [0, 2]);
    let found = all.map(|all| Vec::from_iter(ends.iter().map(|&(trap, _)| all[trap])));
    assert!(compare("Elf lab", &found, &truth) < 8.0);
    Ok(())
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_data_get_the_recipe_for_what_they_show() -> Result<()> {
    let recipe = |images: &str, masks: &str| {
        let mut data = Data::new(real(images));
        data.masks = Some(real(masks));
        Recipe::default_for(&data)
    };
    let delta = recipe("mother_machine/delta/movie", "mother_machine/delta/delta_output")?;
    assert!(matches!(delta, Recipe::Masks(recipe) if recipe.subject == Subject::PhaseTraps));
    let cells = "cells/deepbacs-ecoli-brightfield/train";
    assert_eq!(recipe(cells, cells)?, Recipe::builtin("cells")?);
    Ok(())
}
