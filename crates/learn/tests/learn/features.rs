//! What holds for every learner of features, and the searches among their settings.

use bactolens_core::{Classifier, Dataset, Features, Learner, Prediction, Samples, Silent};
use bactolens_learn::{
    CrossCalibrating, Discriminant, FeatureClassifier, Forest, Kernel, Logistic, Model, Pipeline,
    Preparation, Scheme, Search, Step, Svm,
};
use bactolens_store::{ModelFile, SampleKind, Stored};
use ndarray::array;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::learners::dataset;
use crate::{assert_noted, labelled};

fn pipelines() -> Vec<Pipeline> {
    let linear = Svm { kernel: Kernel::Linear, ..Svm::default() };
    let searching = Svm { scheme: Scheme::OneAgainstRest, gamma: vec![0.1, 1.0], ..Svm::default() };
    let models: [Model; 6] = [
        Discriminant::default().into(),
        Logistic::default().into(),
        Svm::default().into(),
        linear.into(),
        searching.into(),
        Forest::default().into(),
    ];
    let preparation = Preparation(vec![Step::Area, Step::Scale, Step::Pca { variance: 0.9 }]);
    models.map(|model| Pipeline { preparation: preparation.clone(), model }).into()
}

/// A noisy peak at this band, of 24.
fn peak(band: f32, rng: &mut ChaCha8Rng) -> Features {
    let value = |at| 1.0 + (-(at as f32 - band).powi(2) / 4.0).exp();
    (0..24).map(|at| value(at) + 0.03 * rng.sample::<f32, _>(StandardNormal)).collect()
}

/// Three classes, each in every one of `groups` groups.
fn peaks(count: usize, groups: usize, seed: u64) -> Dataset<Features> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let rows: Vec<_> =
        (0..count).map(|index| peak(4.0 + 4.0 * (index % 3) as f32, &mut rng)).collect();
    let data = labelled((0..count).map(|index| (index % 3, index / 3 % groups)));
    data.try_map(|&index| Ok(rows[index].clone())).unwrap()
}

fn accuracy(model: &FeatureClassifier, test: &Dataset<Features>) -> f64 {
    let best = model.predict(test).unwrap().into_iter().map(|prediction| prediction.best());
    best.zip(test.labels()).filter(|(best, label)| best == *label).count() as f64
        / test.count() as f64
}

#[test]
fn every_learner_knows_its_classes_and_calls_a_new_one_unknown() {
    let (train, test) = (peaks(180, 3, 0), peaks(60, 1, 1));
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let mut strange: Vec<Features> = (0..20).map(|_| peak(19.0, &mut rng)).collect();
    strange.push(Features::from_elem(24, f32::NAN));
    for learner in pipelines() {
        let model = CrossCalibrating { learner, seed: 0 }.fit(&train, &Silent).unwrap();
        assert_eq!((model.calibrator.samples, model.calibrator.notes.len()), (180, 0));
        let answers = model.answer(&test).unwrap();
        assert!(answers.iter().zip(test.labels()).all(|(a, &label)| a.best == label && !a.unknown));
        assert!(model.answer(&strange).unwrap().iter().all(|answer| answer.unknown));
    }
}

#[test]
fn every_learner_is_saved_whole_and_ignores_the_number_of_threads() {
    let (train, test, folder) = (peaks(90, 3, 0), peaks(70, 1, 1), tempfile::tempdir().unwrap());
    let path = folder.path().join("model");
    for pipeline in pipelines() {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| pipeline.fit(&train, &Silent).unwrap())
        };
        let mut file = ModelFile::new(SampleKind::Features);
        on(1).save(&mut file).unwrap();
        file.write(&path).unwrap();
        let loaded = FeatureClassifier::load(&ModelFile::open(&path).unwrap()).unwrap();
        assert_eq!(loaded.predict(&test).unwrap(), on(3).predict(&test).unwrap(), "{pipeline}");
    }
}

#[test]
fn bad_samples_and_settings_are_refused_with_their_values() {
    let error = |rows: Vec<Features>| {
        Logistic::default().fit(&dataset(rows, &[0, 1]), &Silent).unwrap_err()
    };
    let ragged = error(vec![array![1.0, 2.0], array![1.0]]);
    assert_eq!(ragged.to_string(), "sample 1 has 1 features; expected 2");
    assert!(error(vec![array![1.0], array![f32::NAN]]).to_string().contains("of sample 1 is NaN"));
    let svm = Svm { c: vec![-1.0], ..Svm::default() };
    assert!(
        svm.fit(&peaks(9, 1, 0), &Silent).unwrap_err().to_string().starts_with("svm.c is -1.0")
    );
    let smooth = Preparation(vec![Step::Smooth { window: 25 }]).fit(&peaks(9, 1, 0), &Silent);
    assert!(smooth.unwrap_err().to_string().contains("25 bands does not fit in spectra of 24"));
}

#[test]
fn the_least_data_still_give_finite_scores() {
    let pair = dataset(vec![array![0.0, 5.0], array![1.0, 5.0]], &[0, 1]);
    let twins = dataset(vec![array![1.0, 1.0]; 4], &[0, 1, 0, 1]);
    for data in [pair, twins] {
        let models = pipelines().into_iter().map(|pipeline| vec![pipeline.model]);
        for models in models.chain([Search::default().models]) {
            let search = Search {
                models,
                preparations: vec![Preparation(vec![Step::Scale])],
                ..Search::default()
            };
            let model = CrossCalibrating { learner: search, seed: 0 }.fit(&data, &Silent).unwrap();
            let is_finite = |p: &Prediction| p.scores.iter().all(|score| score.is_finite());
            assert!(model.predict(&data).unwrap().iter().all(is_finite));
        }
    }
}

#[test]
fn calibration_on_one_group_says_so() {
    let learner = CrossCalibrating { learner: Logistic::default(), seed: 0 };
    assert_noted(
        &learner.fit(&peaks(30, 1, 0), &Silent).unwrap().calibrator.notes,
        "single samples",
    );
}

#[test]
fn an_svm_finds_the_width_that_a_checkerboard_needs() {
    let board = |seed| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let rows: Vec<Features> =
            (0..600).map(|_| array![(), ()].mapv(|()| rng.random_range(0.0..4.0))).collect();
        let labels: Vec<usize> =
            rows.iter().map(|at| (at[0] as usize + at[1] as usize) % 2).collect();
        dataset(rows, &labels)
    };
    let score = |gamma: &[f64]| {
        let svm = Svm { c: vec![100.0, 1.0], gamma: gamma.to_vec(), ..Svm::default() };
        accuracy(&svm.fit(&board(0), &Silent).unwrap(), &board(1))
    };
    assert!(score(&[0.01]) < 0.65 && score(&[1e4]) < 0.8);
    assert!(score(&[0.01, 1e4, 10.0]) > 0.9);
}

#[test]
fn a_search_prefers_what_carries_over_to_new_groups() {
    // Each group has one class and a level of its own, which tells the class only within the group.
    let lit = |groups: usize, seed| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let levels: Vec<f32> = (0..groups).map(|_| rng.random_range(1.0..30.0)).collect();
        let mut row = |group: usize| peak(8.0 + 0.3 * (group % 2) as f32, &mut rng) * levels[group];
        let rows: Vec<_> = (0..groups * 12).map(|index| row(index / 12)).collect();
        let data = labelled((0..rows.len()).map(|index| (index / 12 % 2, index / 12)));
        data.try_map(|&index| Ok(rows[index].clone())).unwrap()
    };
    let preparations = vec![Preparation::default(), Preparation(vec![Step::Snv])];
    let search = Search {
        preparations,
        models: vec![Forest::default().into()],
        keep: 1,
        ..Search::default()
    };
    let model = search.fit(&lit(10, 0), &Silent).unwrap();
    assert_eq!(model.committee().members[0].pipeline.preparation.0, [Step::Snv]);
    assert!(accuracy(&model, &lit(20, 1)) > 0.95);
}
