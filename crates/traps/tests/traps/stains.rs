//! Labels from simulated stains.

use bactolens_core::{Mask, MemoryStack, Result, Segmenter, Source, Stack};
use bactolens_sim::chip::{self, DYES, Experiment, Species};
use bactolens_traps::{Label, Labelling, StainTable, Stains};
use ndarray::{Array2, ArrayView2, Axis};

use crate::{analyse, frames, movie};

fn chip(species: &[Species], seed: u64) -> Experiment {
    let settings = chip::Settings {
        traps: 20,
        frames: 6,
        frame_interval_s: 600.0,
        pixel_size_um: 0.1,
        species: species.to_vec(),
        ..Default::default()
    };
    Experiment::new(settings, seed).unwrap()
}

/// The stains of an experiment, changed, under other names.
fn stills(
    chip: &Experiment,
    names: &[&str],
    change: impl Fn(&str, &mut Array2<f32>),
) -> impl Stack {
    let stains = chip.stains(0).unwrap();
    let images = (0..names.len()).map(|at| {
        let mut image = frames(&stains, at % 4).remove(0);
        change(names[at], &mut image);
        image
    });
    let mut samples = movie(&images.collect::<Vec<_>>()).samples().to_owned();
    samples.swap_axes(0, 1);
    MemoryStack::new(samples).with_channel_names(names.iter().map(|&name| name.into()).collect())
}

fn label(
    chip: &Experiment,
    table: StainTable,
    stills: &dyn Stack,
    segmenter: Option<&dyn Segmenter<Output = Mask>>,
) -> Result<Labelling> {
    let film = chip.position(0)?;
    let stains = Stains::read(table, &*film, &[stills])?;
    let (survey, growth) = analyse(&*film)?;
    Ok(stains.label(&survey, &growth, segmenter)?)
}

fn wrong(chip: &Experiment, found: &Labelling) -> usize {
    let truth = chip.truth(0).unwrap().traps;
    assert_eq!(truth.len(), found.traps.len());
    found
        .traps
        .iter()
        .zip(truth)
        .filter(|(found, it)| found.label.name() != it.label.name())
        .count()
}

#[test]
fn traps_get_their_species_and_each_dye_its_offset() -> Result<()> {
    let mut errors = 0;
    for seed in 100..106 {
        let chip = chip(&Species::ALL, seed);
        let found = label(&chip, StainTable::default(), &chip.stains(0)?, None)?;
        errors += wrong(&chip, &found);
        let across = found.offsets[0].cols - chip.truth(0)?.stain_offsets[0].cols;
        assert!(across.abs() < 2.0, "{across}");
        let is_species = |label: &Label| matches!(label, Label::Species(_));
        assert!(found.traps.iter().all(|trap| is_species(&trap.label) || trap.quality == 0.0));
        assert!(found.traps.iter().filter(|trap| trap.quality > 0.0).count() > 10);
    }
    assert!(errors <= 2, "{errors} of 120");
    Ok(())
}

#[test]
fn the_expected_species_make_up_for_a_dye_that_was_not_taken_up() -> Result<()> {
    let chip = chip(&[Species::KPneumoniae], 1);
    let faded = stills(&chip, &DYES, |dye, image| {
        if dye == "Cy5" {
            let first_row = image.row(0).to_owned();
            image.assign(&first_row);
        }
    });
    let alone = label(&chip, StainTable::default(), &faded, None)?;
    assert_eq!(alone.traps.iter().filter(|trap| trap.label.name() == "E. coli").count(), 18);
    let table = StainTable::default().expecting(&["K. pneumoniae", "S. aureus"])?;
    assert_eq!(wrong(&chip, &label(&chip, table, &faded, None)?), 0);
    Ok(())
}

/// Marks what lies this many counts above the crop's first column.
struct Above(f32);

impl Segmenter for Above {
    type Output = Mask;

    fn segment(&self, image: ArrayView2<'_, f32>) -> Result<Mask> {
        let level = image.index_axis(Axis(1), 0).mean().unwrap_or_default() + self.0;
        Ok(Mask(image.mapv(|value| value > level)))
    }
}

#[test]
fn a_segmenter_decides_which_rows_are_stained() -> Result<()> {
    let chip = chip(&[Species::EColi, Species::SAureus], 2);
    let with = |counts| label(&chip, StainTable::default(), &chip.stains(0)?, Some(&Above(counts)));
    assert!(wrong(&chip, &with(20.0)?) <= 1);
    assert!(with(1e6)?.traps.iter().all(|trap| trap.label == Label::Empty));
    Ok(())
}

#[test]
fn faults_in_the_table_and_the_channels_are_named() {
    let chip = chip(&Species::ALL, 3);
    let read = |names: &[&str]| {
        let stills = stills(&chip, names, |_, _| ());
        Stains::read(StainTable::default(), &*chip.position(0).unwrap(), &[&stills]).map(drop)
    };
    assert!(read(&["AF488", "cy3", "Texas Red", "FISH Cy-5", "DAPI"]).is_ok());
    let shared = [("one", vec!["Cy3", "Cy5"]), ("two", vec!["cy5", "CY3"])];
    for (outcome, expected) in [
        (read(&DYES[..3]), "the stain channel Cy5 is missing"),
        (read(&["Alexa488", "Cy3", "TxR", "Cy5", "Cy9"]), "the stain channel Cy9 is unknown"),
        (read(&["Alexa488", "Cy3", "TxR", "Cy5", "cy3"]), "Cy3 and cy3 could both be Cy3"),
        (StainTable::new(shared).map(drop), "one and two have the same stain code, Cy3+Cy5"),
        (StainTable::new([("Mixed", vec!["Cy3"])]).map(drop), "`Mixed`"),
        (StainTable::default().expecting(&["E. colli"]).map(drop), "E. colli is expected"),
    ] {
        let text = outcome.unwrap_err().to_string();
        assert!(text.contains(expected), "{text}");
    }
}
