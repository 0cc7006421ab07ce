use bactolens_core::{Classifier, Dataset, Learner, Prediction, Progress, Result, Samples, Silent};
use bactolens_learn::{Answer, Calibrated, Calibrating, Grouping, LearnError, cross_validate};
use bactolens_store::{Classes, ModelFile, SampleKind, Stored};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::{assert_noted, class_names, labelled};

/// Takes samples that already are predictions, and passes them on.
#[derive(Debug, Default)]
struct Echo(Vec<String>);

impl Learner<Prediction> for Echo {
    type Fitted = Self;

    fn fit(&self, data: &Dataset<Prediction>, _: &dyn Progress) -> Result<Self> {
        Ok(Self(data.classes().to_vec()))
    }
}

impl Classifier<Prediction> for Echo {
    fn classes(&self) -> &[String] {
        &self.0
    }

    fn predict(&self, samples: &dyn Samples<Prediction>) -> Result<Vec<Prediction>> {
        (0..samples.count()).map(|index| Ok(samples.load(index)?.into_owned())).collect()
    }
}

impl Stored for Echo {
    fn save(&self, file: &mut ModelFile) -> Result<()> {
        Ok(file.put(&Classes(self.0.clone()))?)
    }

    fn load(file: &ModelFile) -> Result<Self> {
        Ok(Self(file.get::<Classes>()?.0))
    }
}

/// Three classes. Scores are `gain` times the true log odds; unfamiliarity is standard normal.
fn simulated(count: usize, groups: usize, margin: f32, gain: f32) -> Dataset<Prediction> {
    let data = labelled((0..count).map(|index| (index % 3, index / 3 % groups)));
    let sample = |&index: &usize| {
        let mut rng = ChaCha8Rng::seed_from_u64(index as u64);
        let mut normal = || rng.sample::<f32, _>(StandardNormal);
        let evidence = (0..3).map(|class| normal() + margin * f32::from(class == index % 3));
        let scores = evidence.map(|evidence| gain * margin * evidence).collect();
        Ok(Prediction { scores, unfamiliarity: normal() })
    };
    data.try_map(sample).unwrap()
}

fn fit(data: &Dataset<Prediction>) -> Result<Calibrated<Echo>> {
    Calibrating::new(Echo::default(), 0).fit(data, &Silent)
}

#[test]
fn the_temperature_undoes_a_gain_of_any_size() -> Result<()> {
    for gain in [0.01, 1.0, 300.0] {
        let calibrator = fit(&simulated(30_000, 10, 1.5, gain))?.calibrator;
        assert!((calibrator.temperature / f64::from(gain) - 1.0).abs() < 0.05, "{calibrator:?}");
        assert_eq!((calibrator.samples, calibrator.notes.len()), (6000, 0));
    }
    Ok(())
}

#[test]
fn a_few_right_answers_do_not_make_it_certain() -> Result<()> {
    let data = simulated(30, 5, 30.0, 1.0);
    let answers = fit(&data)?.answer(&data)?;
    // Laplace's rule of succession for the six that were held out.
    let mean = answers.iter().map(Answer::probability).sum::<f64>() / 30.0;
    assert!((mean - 7.0 / 8.0).abs() < 0.02, "{mean}");
    Ok(())
}

#[test]
fn unknown_is_rare_for_a_slightly_different_experiment_and_usual_for_a_strange_one() -> Result<()> {
    let model = fit(&simulated(1500, 5, 1.5, 1.0))?;
    let unknown = |shift: f32| -> Result<f64> {
        let shifted = simulated(3000, 1, 1.5, 1.0)
            .try_map(|p| Ok(Prediction { unfamiliarity: p.unfamiliarity + shift, ..p.clone() }))?;
        Ok(model.answer(&shifted)?.iter().filter(|answer| answer.unknown).count() as f64 / 3000.0)
    };
    assert!(unknown(1.5)? < 0.04 && unknown(6.0)? > 0.95, "{:?}", model.calibrator);

    let broken = Prediction { scores: vec![f32::NAN, 1.0, 0.0], unfamiliarity: 0.0 };
    let answer = model.calibrator.answer(&broken);
    assert_eq!((answer.label(&class_names(3)), answer.probability()), ("unknown", 1.0 / 3.0));
    Ok(())
}

#[test]
fn tiny_data_sets_train_and_say_what_was_given_up() -> Result<()> {
    let data = simulated(9, 1, 3.0, 100.0);
    let model = fit(&data)?;
    assert_noted(&model.calibrator.notes, "one group, so single samples");
    assert_eq!(model.calibrator.samples, 3);
    assert!(model.answer(&data)?.iter().all(|answer| !answer.unknown));

    let one_each = fit(&data.subset(&[0, 1, 2]))?.calibrator;
    assert_noted(&one_each.notes, "no class has a second sample");
    assert_eq!(one_each.limit, None);

    let by_class = labelled((0..9).map(|index| (index % 3, index % 3)));
    let by_class = by_class.try_map(|&index| Ok(data.load(index)?.into_owned()))?;
    assert_noted(&fit(&by_class)?.calibrator.notes, "Every group holds all samples of some class");
    Ok(())
}

#[test]
fn data_that_cannot_give_a_model_are_refused() -> Result<()> {
    let refusal = |data| fit(&data).err().and_then(|error| error.downcast().ok()).map(|e| *e);
    assert_eq!(
        refusal(simulated(9, 1, 3.0, 1.0).subset(&[0, 3])),
        Some(LearnError::TooFewClasses(1))
    );
    assert_eq!(refusal(simulated(9, 1, 3.0, f32::NAN)), Some(LearnError::NotFinite));
    let sample = Prediction { scores: vec![0.0; 2], unfamiliarity: 0.0 };
    let reserved = Dataset::new(vec![sample; 2], &["rod", "unknown"], &["a", "b"])?;
    assert_eq!(refusal(reserved), Some(LearnError::ReservedClass));
    Ok(())
}

#[test]
fn a_saved_model_gives_the_same_answers() -> Result<()> {
    let data = simulated(90, 3, 1.5, 40.0);
    let model = fit(&data)?;
    let folder = tempfile::tempdir()?;
    let mut file = ModelFile::new(SampleKind::Features);
    model.save(&mut file)?;
    file.write(folder.path().join("model"))?;
    let loaded = Calibrated::<Echo>::load(&ModelFile::open(folder.path().join("model"))?)?;
    assert_eq!(loaded.calibrator, model.calibrator);
    assert_eq!(loaded.answer(&data)?, model.answer(&data)?);
    Ok(())
}

/// Remembers the class of each sample value, and knows nothing else.
#[derive(Default)]
struct Memory(Vec<String>, Vec<(usize, usize)>);

impl Learner<usize> for Memory {
    type Fitted = Self;

    fn fit(&self, data: &Dataset<usize>, _: &dyn Progress) -> Result<Self> {
        let seen = (0..data.count()).map(|index| Ok((*data.load(index)?, data.labels()[index])));
        Ok(Self(data.classes().to_vec(), seen.collect::<Result<_>>()?))
    }
}

impl Classifier<usize> for Memory {
    fn classes(&self) -> &[String] {
        &self.0
    }

    fn predict(&self, samples: &dyn Samples<usize>) -> Result<Vec<Prediction>> {
        let predict = |index| {
            let value = *samples.load(index)?;
            let scores = (0..self.0.len()).map(|class| f32::from(self.1.contains(&(value, class))));
            Ok(Prediction { scores: scores.collect(), unfamiliarity: 0.0 })
        };
        (0..samples.count()).map(predict).collect()
    }
}

#[test]
fn memorising_the_group_scores_only_when_single_samples_are_split() -> Result<()> {
    let scores = |size: usize, grouping| {
        let data = labelled((0..120).map(|index| (index / 10 % 3, index / size)));
        let data = data.try_map(|index| Ok(index / 10))?;
        cross_validate(&Calibrating::new(Memory::default(), 0), &data, grouping, 4, &Silent)
    };
    let grouped = scores(10, Grouping::Experiment)?.scores;
    assert_eq!(grouped.split, "4-fold cross-validation, split by experiment");
    assert_eq!(grouped.accuracy.value, 1.0 / 3.0);
    let leaky = scores(1, Grouping::Sample)?.scores;
    assert_eq!(leaky.accuracy.value, 1.0);
    assert_noted(&leaky.notes, "Expect lower scores");
    Ok(())
}

#[test]
fn out_of_fold_answers_are_in_the_order_of_the_samples() -> Result<()> {
    let data = simulated(300, 3, 1.5, 50.0);
    let learner = Calibrating::new(Echo::default(), 0);
    let result = cross_validate(&learner, &data, Grouping::Position, 5, &Silent)?;
    assert!(result.scores.split.starts_with("3-fold"));
    for (index, answer) in result.answers.iter().enumerate() {
        assert_eq!(answer.best, data.load(index)?.best());
        assert_eq!(result.folds[index], result.folds[index % 9]);
    }
    Ok(())
}

#[test]
fn a_class_in_one_group_is_noted_unless_that_leaves_nothing_to_learn() -> Result<()> {
    let run = |classes: usize| {
        let spread = (0..12).map(|index| (1 + index % (classes - 1), index / 4));
        let data = labelled([(0, 0), (0, 0)].into_iter().chain(spread));
        let data = data.try_map(|&index| Ok(data.labels()[index]))?;
        cross_validate(&Calibrating::new(Memory::default(), 0), &data, Grouping::Group, 5, &Silent)
    };
    assert_noted(&run(3)?.scores.notes, "lies in only one group: c0.");
    assert_eq!(*run(2).unwrap_err().downcast::<LearnError>()?, LearnError::Confounded("c0".into()));
    Ok(())
}
