//! Recipes and classifiers of trap movies, on made-up traps.

use std::sync::LazyLock;

use bactolens_core::{
    Calibration, Classifier, Dataset, Learner, Prediction, Result, Samples, Silent, TileSize,
    TrapMovie,
};
use bactolens_models::Weights;
use bactolens_models::burn::tensor::Device;
use bactolens_models::clips::{
    ClipClassifier, ClipLearner, ClipRecipe, Combine, Input, TrapStream,
};
use bactolens_models::training::EarlyStopping;
use bactolens_store::{ModelFile, SampleKind, Stored};
use ndarray::{Array3, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::training::Notes;

const USUAL: Calibration = Calibration { pixel_size_um: Some(0.2), frame_interval_s: Some(120.0) };

/// A trap of 2 by 12 µm with dark bands. They move if `class` is 1, so no one frame tells it.
fn trap(class: usize, seed: u64, frames: usize, calibration: Calibration) -> TrapMovie {
    let Calibration { pixel_size_um: Some(pixel), frame_interval_s: Some(interval) } =
        calibration.or(USUAL)
    else {
        unreachable!("the usual scale is known")
    };
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let (phase, depth) = (rng.random_range(0.0..6.3), rng.random_range(0.3..0.4));
    let [rows, cols] = [12.0, 2.0].map(|side: f64| (side / pixel).round() as usize);
    let light = |(frame, row, col): (usize, usize, usize)| {
        let (y, x) = ((row as f64 + 0.5) * pixel, (col as f64 + 0.5) * pixel - 1.0);
        let moved = class as f64 * frame as f64 * interval / 150.0;
        let band = 1.0 + (3.0 * y - moved + phase).sin();
        (500.0 * (-3.0 * x * x).exp() * (1.0 - depth * band) + rng.random_range(0.0..9.0)) as f32
    };
    let pixels = Array3::from_shape_fn((frames, rows, cols), light);
    TrapMovie { frames: pixels, cells: vec![0..rows; frames], calibration }
}

fn emptied(trap: TrapMovie) -> TrapMovie {
    TrapMovie { cells: vec![0..0; trap.cells.len()], ..trap }
}

fn labelled(traps: Vec<TrapMovie>) -> Result<Dataset<TrapMovie>> {
    let labels: Vec<_> = (0..traps.len()).map(|index| ["0 still", "1 moving"][index % 2]).collect();
    let groups: Vec<_> = (0..traps.len()).map(|index| (index / 4).to_string()).collect();
    Ok(Dataset::new(traps, &labels, &groups)?)
}

fn traps(count: usize) -> Vec<TrapMovie> {
    (0..count).map(|index| trap(index % 2, index as u64, 8, USUAL)).collect()
}

fn learner(name: &str, epochs: usize, change: impl Fn(&mut ClipRecipe)) -> Result<ClipLearner> {
    let mut recipe = ClipRecipe::builtin(name).ok_or("no such recipe")?;
    recipe.clips.tile = TileSize { cols: 10, rows: 20 };
    recipe.clips.frames = recipe.clips.frames.min(4);
    recipe.clips.window = recipe.clips.frames;
    (recipe.training.epochs, recipe.training.min_steps, recipe.training.batch_size) =
        (epochs, 0, 16);
    change(&mut recipe);
    Ok(ClipLearner::new(recipe, &Device::flex())?)
}

static FITTED: LazyLock<ClipClassifier> = LazyLock::new(|| {
    let fit = || learner("traps-small", 40, |_| ())?.fit(&labelled(traps(32))?, &Silent);
    fit().expect("the made-up traps can be learnt")
});

fn predict(trap: TrapMovie) -> Result<Prediction> {
    Ok(FITTED.predict(&vec![trap])?.remove(0))
}

fn assert_close(found: &[f32], expected: &[f32]) {
    let near = |(a, b): (&f32, &f32)| (a - b).abs() < 2e-3 * (1.0 + b.abs());
    assert!(found.iter().zip(expected).all(near), "{found:?} for {expected:?}");
}

#[test]
fn motion_is_learnt_and_recognised_at_other_scales() -> Result<()> {
    assert_eq!(FITTED.scale(), USUAL);
    let fine = Calibration { pixel_size_um: Some(0.08), frame_interval_s: Some(20.0) };
    for (frames, calibration) in [(8, USUAL), (40, fine), (8, Calibration::default())] {
        for seed in 100..106 {
            let class = seed as usize % 2;
            assert_eq!(predict(trap(class, seed, frames, calibration))?.best(), class);
        }
    }
    Ok(())
}

#[test]
fn scores_sum_over_tiles_and_ignore_gain_length_and_company() -> Result<()> {
    let mut one = trap(1, 50, 4, USUAL);
    one.frames = one.frames.select(Axis(1), &Vec::from_iter((0..60).map(|row| row % 20)));
    let alone = predict(one.clone())?.scores;
    let third = predict(TrapMovie { cells: vec![0..20; 4], ..one.clone() })?.scores;
    assert_close(&alone, &Vec::from_iter(third.iter().map(|score| 3.0 * score)));

    let brighter = TrapMovie { frames: one.frames.mapv(|v| 64.0 * v + 900.0), ..one.clone() };
    let frames = one.frames.select(Axis(0), &Vec::from_iter((0..1000).map(|frame| frame % 4)));
    let long = TrapMovie { frames, cells: vec![0..60; 1000], calibration: USUAL };
    let company = vec![trap(0, 1, 1, USUAL), brighter, emptied(one.clone()), long, one];
    let predictions = FITTED.predict(&company)?;
    assert!(predictions[0].scores.iter().all(|score| score.is_finite() && *score != 0.0));
    assert_eq!(predictions[2], Prediction { scores: vec![0.0; 2], unfamiliarity: f32::INFINITY });
    [1, 3, 4].iter().for_each(|&index| assert_close(&predictions[index].scores, &alone));
    Ok(())
}

#[test]
fn noise_blanks_and_inverted_contrast_are_less_familiar_than_any_new_trap() -> Result<()> {
    let new: Vec<_> = (100..120).map(|seed| trap(seed as usize % 2, seed, 8, USUAL)).collect();
    let limit = FITTED.predict(&new)?.iter().map(|p| p.unfamiliarity).fold(0.0, f32::max);
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let pixels = &new[0].frames;
    for frames in [pixels.mapv(|_| rng.random()), pixels.mapv(|_| 7.0), -pixels] {
        let strange = predict(TrapMovie { frames, ..new[0].clone() })?.unfamiliarity;
        assert!(strange > 3.0 * limit, "{strange} against {limit}");
    }
    Ok(())
}

#[test]
fn a_saved_classifier_predicts_the_same() -> Result<()> {
    let (folder, mut file) = (tempfile::tempdir()?, ModelFile::new(SampleKind::TrapMovie));
    FITTED.save(&mut file)?;
    file.write(folder.path().join("model"))?;
    let loaded = ClipClassifier::load(&ModelFile::open(folder.path().join("model"))?)?;
    assert_eq!((loaded.recipe(), loaded.history()), (FITTED.recipe(), FITTED.history()));
    assert_eq!(loaded.predict(&traps(3))?, FITTED.predict(&traps(3))?);
    Ok(())
}

#[test]
fn each_input_and_the_erased_background_change_what_is_learnt_and_are_saved() -> Result<()> {
    let (data, mut losses) = (labelled(traps(8))?, Vec::new());
    for (input, segment) in
        [(Input::Image, 0.0), (Input::Image, 1.0), (Input::Mask, 0.0), (Input::RowMean, 0.0)]
    {
        let learner = learner("traps-small", 1, |recipe| {
            (recipe.clips.input, recipe.clips.segment) = (input, segment);
        })?;
        let (fitted, mut file) =
            (learner.fit(&data, &Silent)?, ModelFile::new(SampleKind::TrapMovie));
        fitted.save(&mut file)?;
        assert_eq!(file.tensors("segmenter").next().is_some(), input == Input::Mask);
        assert_eq!(ClipClassifier::load(&file)?.predict(&traps(2))?, fitted.predict(&traps(2))?);
        assert!(!losses.contains(&fitted.history()[0].loss));
        losses.push(fitted.history()[0].loss);
    }
    Ok(())
}

#[test]
fn each_tile_has_one_vote() -> Result<()> {
    let data = labelled(traps(8))?;
    let scores = |combine| -> Result<Vec<f32>> {
        let learner = learner("traps-small", 1, |recipe| {
            (recipe.clips.combine, recipe.clips.tile) = (combine, TileSize { cols: 10, rows: 20 });
        })?;
        Ok(learner.fit(&data, &Silent)?.predict(&vec![trap(0, 0, 4, USUAL)])?.remove(0).scores)
    };
    let (votes, logits) = (scores(Combine::Votes)?, scores(Combine::Logits)?);
    assert!(votes.iter().all(|count| count.fract() == 0.0) && votes != logits, "{votes:?}");
    assert_eq!(votes.iter().sum::<f32>(), 3.0);
    Ok(())
}

#[test]
fn the_cache_changes_nothing_and_empty_traps_are_left_out() -> Result<()> {
    let mut traps = traps(16);
    traps[5] = emptied(traps[5].clone());
    let (data, notes) = (labelled(traps)?, Notes::default());
    let stopping = Some(EarlyStopping { patience: 5, share: 0.25 });
    let learner = learner("traps-small", 2, |recipe| recipe.training.early_stopping = stopping)?;
    let cached = learner.fit(&data, &notes)?;
    assert!(notes.mention("lack of cells: 1") && cached.history()[1].validation_loss.is_some());
    let partly = learner.clone().with_cache_bytes(50_000).fit(&data, &Silent)?;
    assert_eq!(partly.predict(&data)?, cached.predict(&data)?);
    let error = learner.fit(&data.subset(&[5]), &Silent).err().ok_or("it learnt from nothing")?;
    assert!(error.to_string().contains("holds cells"));
    Ok(())
}

#[test]
fn an_image_network_trains_on_frames_even_with_a_class_missing() -> Result<()> {
    let data = labelled(traps(6))?.subset(&[0, 2, 4]);
    let fitted = learner("hallstrom-resnet18", 1, |r| r.weights = None)?.fit(&data, &Silent)?;
    assert_eq!(fitted.scale().frame_interval_s, None);
    let predictions = fitted.predict(&data)?;
    assert_eq!(predictions.len(), data.count());
    assert!(predictions.iter().all(|p| p.scores.len() == 2 && p.unfamiliarity.is_finite()));
    Ok(())
}

#[test]
fn missing_kinetics_weights_are_an_error_that_says_what_to_do() -> Result<()> {
    let why = |change: fn(&mut ClipRecipe)| -> Result<String> {
        let result = learner("hallstrom-r2plus1d", 1, change)?.fit(&labelled(traps(2))?, &Silent);
        Ok(result.err().ok_or("it started at random")?.to_string())
    };
    assert!(why(|_| ())?.contains("r2plus1d_18-91a641e6.pth"));
    assert!(why(|r| r.weights = Some(Weights::File("absent.pth".into())))?.contains("absent.pth"));
    Ok(())
}

#[test]
fn a_movie_in_pieces_scores_as_it_does_whole() -> Result<()> {
    for (interval, piece) in [(120.0, 1), (120.0, 11), (50.0, 1), (300.0, 2)] {
        let mut whole = trap(1, 900, 33, Calibration { frame_interval_s: Some(interval), ..USUAL });
        whole.cells[..3].fill(0..0);
        let part = |frames: std::ops::Range<usize>| TrapMovie {
            frames: whole.frames.slice_axis(Axis(0), frames.clone().into()).to_owned(),
            cells: whole.cells[frames].to_vec(),
            ..whole
        };
        let mut streams = [TrapStream::default()];
        for end in (piece..=33).step_by(piece) {
            let live = FITTED.extend(&mut streams, vec![part(end - piece..end)])?.remove(0);
            let offline = predict(part(0..end))?;
            assert_close(&live.scores, &offline.scores);
            assert_close(&[live.unfamiliarity.min(1e6)], &[offline.unfamiliarity.min(1e6)]);
        }
    }
    Ok(())
}
