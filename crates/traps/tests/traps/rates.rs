//! Growth rates, against the simulator's and against DeLTA's cells.

use bactolens_core::{Result, Silent, Source, Stack};
use bactolens_sim::chip::{Experiment, Settings, Species};
use bactolens_traps::{Basis, Elongation, Survey, ratios, survey};
use ndarray::Array2;

use crate::frames;
use crate::real::open;

fn measure(stack: &dyn Stack) -> Result<(Survey, Vec<Elongation>)> {
    let found = survey(stack, &Default::default(), &Silent)?;
    let traps = found.elongation(stack, &Silent)?;
    Ok((found, traps))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

#[test]
fn rates_are_recovered_in_traps_that_fill_and_in_those_that_are_full() -> Result<()> {
    for (trap_length_um, frames, usual) in [(50.0, 30, Basis::Extent), (20.0, 80, Basis::Speed)] {
        let settings = Settings {
            traps: 16,
            trap_length_um,
            frames,
            pixel_size_um: 0.1,
            ..Settings::default()
        };
        let chip = Experiment::new(settings, 100)?;
        let (_, traps) = measure(&*chip.position(0)?)?;
        let (mut errors, mut covered) = (Vec::new(), 0);
        for (trap, truth) in traps.iter().zip(chip.truth(0)?.traps) {
            assert_eq!(trap.rate().is_some(), truth.rate_per_h().is_some());
            let Some((rate, truth)) = trap.rate().zip(truth.rate_per_h()) else { continue };
            errors.push((30.0 * rate.value / truth - 1.0).abs());
            covered += usize::from((rate.low..rate.high).contains(&(truth / 30.0)));
        }
        let steps = traps.iter().flat_map(|trap| trap.steps.iter().flatten());
        assert!(2 * steps.clone().filter(|step| step.basis == usual).count() > steps.count());
        assert!(errors.iter().filter(|&&error| error > 0.05).count() <= 2, "{errors:?}");
        assert!(median(errors) < 0.025 && covered >= 12, "{covered}");
    }
    Ok(())
}

#[test]
fn the_ratio_falls_as_a_drug_takes_effect() -> Result<()> {
    let settings = Settings {
        positions: 2,
        traps: 16,
        pixel_size_um: 0.1,
        species: vec![Species::EColi],
        treated: vec![1],
        ..Settings::default()
    };
    let chip = Experiment::new(settings, 101)?;
    let [reference, treated] = [0, 1].map(|at| measure(&*chip.position(at).unwrap()).unwrap().1);
    let found = ratios(&Vec::from_iter(&treated), &Vec::from_iter(&reference));
    for step in [3, 12, 30] {
        let expected = 1.0 - 0.6 * (1.0 - (-(2.0 * step as f64 + 1.0) / 15.0).exp());
        let ratio = found[step].unwrap().ratio;
        assert!((ratio.value - expected).abs() < 0.08, "{ratio:?} for {expected}");
    }
    assert!(ratios(&[&treated[0]], &Vec::from_iter(&reference)).iter().all(Option::is_none));
    Ok(())
}

/// The number and the length in rows of each cell that these columns cross, from the top.
fn cells(labels: &Array2<f32>, columns: std::ops::Range<usize>) -> Vec<(f32, f64)> {
    let mut cells: Vec<(f32, usize, usize)> = Vec::new();
    for (row, col) in (0..labels.nrows()).flat_map(|row| columns.clone().map(move |col| (row, col)))
    {
        match cells.iter_mut().find(|cell| cell.0 == labels[[row, col]]) {
            Some(cell) => cell.2 = row,
            None if labels[[row, col]] > 0.0 => cells.push((labels[[row, col]], row, row)),
            None => {}
        }
    }
    cells.into_iter().map(|(number, first, last)| (number, (last + 1 - first) as f64)).collect()
}

/// The mean rate per hour of the cells at these places in a trap, while they do not divide.
fn lengthening(frames: &[Vec<(f32, f64)>], places: std::ops::Range<usize>) -> f64 {
    let steps = frames.windows(2).flat_map(|pair| {
        places.clone().filter_map(move |place| {
            let (number, before) = pair[0].get(place)?;
            let (_, after) = pair[1].iter().find(|cell| cell.0 == *number)?;
            (*after > 0.8 * before).then(|| 12.0 * (after / before).ln())
        })
    });
    steps.clone().sum::<f64>() / steps.count() as f64
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_delta_traps_are_full_and_grow_as_their_cells_do() -> Result<()> {
    let (found, traps) = measure(&*open("delta/movie"))?;
    let labels =
        (0..10).map(|at| frames(&*open(&format!("delta/delta_output/labels_{at:03}.tif")), 0));
    let labels: Vec<Array2<f32>> = labels.flatten().collect();
    let mut rates = Vec::new();
    for (trap, measured) in found.traps.iter().zip(&traps) {
        let frames = labels.iter().zip(&trap.shifts).map(|(labels, &shift)| {
            let axis = (trap.closed_end + shift).x as usize;
            cells(labels, axis - 10..axis + 11)
        });
        let frames: Vec<_> = frames.collect();
        assert!(measured.steps.iter().flatten().all(|step| step.basis == Basis::Speed));
        let theirs = [0..1, 1..4].map(|places| lengthening(&frames, places));
        rates.extend(measured.rate().map(|rate| [12.0 * rate.value, theirs[0], theirs[1]]));
    }
    let [ours, first, next] = [0, 1, 2].map(|at| median(rates.iter().map(|it| it[at]).collect()));
    let apart =
        [1, 2].map(|at| median(rates.iter().map(|it| (it[0] / it[at] - 1.0).abs()).collect()));
    println!(
        "{} traps: {ours:.2} per hour; DeLTA's first cell {first:.2}, next three {next:.2}",
        rates.len()
    );
    println!("a trap's rate typically differs from these by {apart:.2?}");
    // DeLTA's masks are its predictions. In them, the first cell is the slowest.
    assert!(rates.len() >= 16 && (ours / next - 1.0).abs() < 0.1 && ours / first < 1.35);
    Ok(())
}
