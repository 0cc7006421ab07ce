//! Describers, learners and classifiers, typed by the samples that they take.

use ndarray::Array1;

use crate::{Dataset, Progress, Result, Samples};

/// The numbers that describe one sample.
pub type Features = Array1<f32>;

/// What a classifier makes of one sample.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// One score per class, on the scale of log odds; the highest is the best guess.
    pub scores: Vec<f32>,
    /// How far the sample lies from the training data. Larger is further; the scale is the
    /// classifier's own, so a limit for it is calibrated on held-out samples.
    pub unfamiliarity: f32,
}

impl Prediction {
    /// The index of the class with the highest score; the first of equals.
    pub fn best(&self) -> usize {
        (1..self.scores.len()).fold(0, |best, class| {
            if self.scores[class] > self.scores[best] { class } else { best }
        })
    }
}

/// Turns a sample into features.
pub trait Describer<S>: Send + Sync {
    /// Describes one sample; every sample gets the same number of features.
    fn describe(&self, sample: &S) -> Result<Features>;
}

/// Scores samples against a list of classes.
pub trait Classifier<S: Clone>: Send + Sync {
    /// The class names, in the order of [`Prediction::scores`].
    fn classes(&self) -> &[String];

    /// One prediction per sample, in order.
    fn predict(&self, samples: &dyn Samples<S>) -> Result<Vec<Prediction>>;
}

/// Settings that can be fitted to labelled samples.
pub trait Learner<S: Clone>: Send + Sync {
    /// What fitting gives: a classifier, a describer or a segmenter.
    type Fitted;

    /// Fits to `data`. The same settings and data give the same result.
    fn fit(&self, data: &Dataset<S>, progress: &dyn Progress) -> Result<Self::Fitted>;
}

/// A describer followed by a learner or classifier of features, which together are a learner or
/// classifier of the describer's samples.
#[derive(Clone, Debug)]
pub struct Described<D, M> {
    /// Makes the features.
    pub describer: D,
    /// Takes the features.
    pub model: M,
}

impl<S: Clone, D: Describer<S> + Clone, L: Learner<Features>> Learner<S> for Described<D, L> {
    type Fitted = Described<D, L::Fitted>;

    fn fit(&self, data: &Dataset<S>, progress: &dyn Progress) -> Result<Self::Fitted> {
        let features = data.try_map(|sample| self.describer.describe(sample))?;
        let model = self.model.fit(&features, progress)?;
        Ok(Described { describer: self.describer.clone(), model })
    }
}

impl<S: Clone, D: Describer<S>, C: Classifier<Features>> Classifier<S> for Described<D, C> {
    fn classes(&self) -> &[String] {
        self.model.classes()
    }

    fn predict(&self, samples: &dyn Samples<S>) -> Result<Vec<Prediction>> {
        let features =
            (0..samples.count()).map(|index| self.describer.describe(&*samples.load(index)?));
        self.model.predict(&features.collect::<Result<Vec<_>>>()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Silent;

    #[derive(Clone)]
    struct Length;

    impl Describer<String> for Length {
        fn describe(&self, word: &String) -> Result<Features> {
            Ok(ndarray::array![word.len() as f32])
        }
    }

    /// Remembers one feature value per class.
    #[derive(Default)]
    struct Nearest(Vec<String>, Vec<f32>);

    impl Learner<Features> for Nearest {
        type Fitted = Self;

        fn fit(&self, data: &Dataset<Features>, _: &dyn Progress) -> Result<Self> {
            let mut values = vec![0.0; data.classes().len()];
            for (index, &label) in data.labels().iter().enumerate() {
                values[label] = data.load(index)?[0];
            }
            Ok(Self(data.classes().to_vec(), values))
        }
    }

    impl Classifier<Features> for Nearest {
        fn classes(&self) -> &[String] {
            &self.0
        }

        fn predict(&self, samples: &dyn Samples<Features>) -> Result<Vec<Prediction>> {
            let predict = |index| {
                let value = samples.load(index)?[0];
                let scores = self.1.iter().map(|known| -(known - value).abs()).collect();
                Ok(Prediction { scores, unfamiliarity: 0.0 })
            };
            (0..samples.count()).map(predict).collect()
        }
    }

    #[test]
    fn a_describer_and_a_learner_compose() -> Result<()> {
        let words = vec!["rod".to_owned(), "streptococcus".to_owned()];
        let data = Dataset::new(words, &["short", "long"], &["a", "b"])?;
        let fitted =
            Described { describer: Length, model: Nearest::default() }.fit(&data, &Silent)?;
        let predictions = fitted.predict(&vec!["staphylococcus".to_owned()])?;
        assert_eq!(Classifier::<String>::classes(&fitted)[predictions[0].best()], "long");
        Ok(())
    }
}
