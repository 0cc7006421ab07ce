//! A network as a learner and classifier of photos.

use std::path::PathBuf;
use std::sync::Arc;

use bactolens_core::{
    Classifier, Dataset, Features, Learner, Photo, Prediction, Progress, Result, Samples, Silent,
};
use bactolens_learn::{Familiarity, Preparation, hold_out, stack};
use bactolens_store::{Classes, ModelFile, Stored};
use burn::tensor::{Device, Tensor};
use ndarray::{ArrayView2, Axis};

use super::examples::{Described, Seen, Squares};
use super::eye::Eye;
use super::reading::each;
use super::{Jitter, NetworkMethod, PhotoRecipe, Pretraining, View};
use crate::training::{Base, Examples, Shaped, Trainer, Training, download};

/// The most photos that familiarity is fitted to.
const REFERENCES: usize = 1000;
/// The photos whose features go through the head at once.
const BATCH: usize = 32;

pub(super) struct NetworkLearner<'a> {
    pub recipe: &'a PhotoRecipe,
    pub method: &'a NetworkMethod,
    pub device: &'a Device,
    pub checkpoints: Option<&'a PathBuf>,
}

#[derive(Clone, Debug)]
pub(super) struct NetworkClassifier {
    classes: Vec<String>,
    view: View,
    pub eye: Eye,
    /// The identity of a base that stayed frozen, whose features other folds may have computed.
    frozen: Option<u64>,
    familiarity: Familiarity,
}

impl Learner<Photo> for NetworkLearner<'_> {
    type Fitted = NetworkClassifier;

    fn fit(&self, data: &Dataset<Photo>, progress: &dyn Progress) -> Result<NetworkClassifier> {
        let NetworkMethod { augmentation, pretraining, training, .. } = self.method;
        let (view, classes, seed) = (&self.recipe.view, data.classes().to_vec(), training.seed);
        let mut eye = Eye::new(self.recipe, classes.len(), self.device, progress)?;
        let (train, held_out) = match training.early_stopping {
            Some(stopping) => {
                let split = hold_out(data, stopping.share, seed)?;
                (data.subset(&split.train), Some(data.subset(&split.test)))
            }
            None => (data.clone(), None),
        };
        let plain = Jitter::default();
        let train = Squares::read(&train, view, augmentation, seed, progress)?;
        let held_out =
            held_out.as_ref().map(|data| Squares::read(data, view, &plain, seed, progress));
        let held_out = held_out.transpose()?;
        if self.recipe.weights.is_none() {
            eye.scaling = train.scaling();
        }

        let trainer =
            |training| Trainer { checkpoints: self.checkpoints.cloned(), ..Trainer::new(training) };
        if let &Some(Pretraining { epochs, sparsity }) = pretraining {
            let trainer = trainer(Training { epochs, min_steps: 0, ..training.clone() });
            let examples = train.examples(&eye);
            eye.network =
                trainer.pretrain(eye.network.clone(), sparsity, &examples, progress)?.network;
        }
        let (trainer, network) = (trainer(training.clone()), eye.network.clone());
        let is_fixed = training.base == Base::Frozen && !augmentation.varies();
        let frozen = is_fixed.then(|| eye.identity()).transpose()?;
        eye.network = if frozen.is_some() {
            let seen = Seen { view, eye: &eye, frozen };
            let held_out = held_out.map(|it| Described::new(&it, &seen, progress)).transpose()?;
            let held_out = held_out.as_ref().map(|it| it as &dyn Examples);
            trainer.fit_head(
                network,
                &Described::new(&train, &seen, progress)?,
                held_out,
                progress,
            )?
        } else {
            let held_out = held_out.as_ref().map(|it| it.examples(&eye));
            let held_out = held_out.as_ref().map(|it| it as &dyn Examples);
            trainer.fit(network, &train.examples(&eye), held_out, progress)?
        }
        .network;

        let (seen, references) = (Seen { view, eye: &eye, frozen }, data.subset(&references(data)));
        let summaries =
            each("Describing the training photos", references.count(), progress, |at| {
                Ok(summary(&*seen.features(&references, at)?, &eye))
            })?;
        let familiarity =
            Familiarity::fit(&references.with_samples(summaries)?, &Preparation::default())?;
        Ok(NetworkClassifier { classes, view: view.clone(), eye, frozen, familiarity })
    }
}

/// Every so many of each class, from its first.
fn references(data: &Dataset<Photo>) -> Vec<usize> {
    let (every, mut counts) =
        (data.count().div_ceil(REFERENCES), vec![0_usize; data.classes().len()]);
    let is_due = |&index: &usize| {
        counts[data.labels()[index]] += 1;
        (counts[data.labels()[index]] - 1).is_multiple_of(every)
    };
    (0..data.count()).filter(is_due).collect()
}

/// At most 256 numbers for the features of a photo's squares: their means over the squares, and
/// over neighbouring features, which in a flattened map are those of a channel.
fn summary(features: &Features, eye: &Eye) -> Features {
    let width = eye.network.feature_width();
    let mut sums = Features::zeros(width);
    features.exact_chunks(width).into_iter().for_each(|square| sums += &square);
    sums.axis_chunks_iter(Axis(0), width.div_ceil(256)).map(|part| part.sum()).collect()
}

impl NetworkClassifier {
    /// Each photo's scores are the mean of its squares'.
    fn judge(&self, features: &[Arc<Features>]) -> Result<Vec<Prediction>> {
        let (network, squares) = (&self.eye.network, self.view.count());
        let (rows, values) = (features.len() * squares, features.iter().flat_map(|it| it.iter()));
        let each = [network.feature_width()];
        let inputs = Shaped::upload(values.copied().collect(), rows, &each, &network.device());
        let logits: Tensor<2> = network.head(inputs.tensor())?;
        let logits = download(logits);
        let logits = ArrayView2::from_shape((rows, self.classes.len()), &logits)?;

        let summaries = Vec::from_iter(features.iter().map(|it| summary(it, &self.eye)));
        let summaries = stack(&summaries, self.familiarity.features())?;
        let distances = self.familiarity.distances(summaries.view())?;
        let scores = logits.axis_chunks_iter(Axis(0), squares);
        let scores = scores.map(|photo| (photo.sum_axis(Axis(0)) / squares as f32).to_vec());
        Ok(scores
            .zip(distances)
            .map(|(scores, unfamiliarity)| Prediction { scores, unfamiliarity })
            .collect())
    }

    pub fn load_for(file: &ModelFile, view: &View) -> Result<Self> {
        let (Classes(classes), eye) = (file.get()?, Eye::load(file)?);
        if eye.network.spec().classes != classes.len() {
            return Err(file
                .invalid::<Classes>("expected one for each output of the network")
                .into());
        }
        let familiarity = Familiarity::load(file)?;
        Ok(Self { classes, view: view.clone(), eye, frozen: None, familiarity })
    }

    pub fn save(&self, file: &mut ModelFile) -> Result<()> {
        file.put(&Classes(self.classes.clone()))?;
        self.familiarity.save(file)?;
        self.eye.save(file)
    }
}

impl Classifier<Photo> for NetworkClassifier {
    fn classes(&self) -> &[String] {
        &self.classes
    }

    fn predict(&self, samples: &dyn Samples<Photo>) -> Result<Vec<Prediction>> {
        let seen = Seen { view: &self.view, eye: &self.eye, frozen: self.frozen };
        let mut predictions = Vec::new();
        for batch in Vec::from_iter(0..samples.count()).chunks(BATCH) {
            let features = each("", batch.len(), &Silent, |at| seen.features(samples, batch[at]))?;
            predictions.extend(self.judge(&features)?);
        }
        Ok(predictions)
    }
}
