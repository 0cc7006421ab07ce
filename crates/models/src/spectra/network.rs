//! A network as a learner and classifier of features.

use std::path::PathBuf;

use bactolens_core::{
    Classifier, Dataset, Features, Learner, Prediction, Progress, Result, Samples,
};
use bactolens_learn::{Familiarity, Transform, hold_out, stack};
use bactolens_store::{Classes, ModelFile, Stored};
use burn::tensor::{Device, Tensor};
use ndarray::Axis;

use super::NetworkRecipe;
use crate::training::{Example, Examples, Shaped, Target, Trainer, download};
use crate::{Network, NetworkSpec};

/// The spectra that go through the network at once in prediction.
const BATCH: usize = 256;

pub(super) struct NetworkLearner<'a> {
    pub recipe: &'a NetworkRecipe,
    pub device: &'a Device,
    pub checkpoints: Option<&'a PathBuf>,
}

#[derive(Clone, Debug)]
pub(super) struct NetworkClassifier {
    classes: Vec<String>,
    pub transform: Transform,
    pub network: Network,
    familiarity: Familiarity,
}

impl Learner<Features> for NetworkLearner<'_> {
    type Fitted = NetworkClassifier;

    fn fit(&self, data: &Dataset<Features>, progress: &dyn Progress) -> Result<NetworkClassifier> {
        let NetworkRecipe { architecture, preparation, training } = self.recipe;
        let (transform, classes) = (preparation.fit(data, progress)?, data.classes().to_vec());
        let examples = |part: &Dataset<Features>| -> Result<Vec<Example>> {
            let rows = transform.apply(stack(part, transform.inputs())?.view())?;
            let example = |(row, &class): (ndarray::ArrayView1<'_, f32>, &usize)| Example {
                input: row.insert_axis(Axis(0)).to_owned().into_dyn(),
                target: Target::Class(class),
            };
            Ok(rows.rows().into_iter().zip(part.labels()).map(example).collect())
        };
        let (train, validation) = match training.early_stopping {
            Some(stopping) => {
                let split = hold_out(data, stopping.share, training.seed)?;
                (examples(&data.subset(&split.train))?, Some(examples(&data.subset(&split.test))?))
            }
            None => (examples(data)?, None),
        };

        let size = vec![transform.outputs()];
        let spec = NetworkSpec { size, ..NetworkSpec::new(*architecture, 1, classes.len()) };
        let network = Network::new(&spec, training.seed, self.device)?;
        let trainer =
            Trainer { checkpoints: self.checkpoints.cloned(), ..Trainer::new(training.clone()) };
        let validation = validation.as_ref().map(|held_out| held_out as &dyn Examples);
        let network = trainer.fit(network, &train, validation, progress)?.network;
        Ok(NetworkClassifier {
            classes,
            transform,
            network,
            familiarity: Familiarity::fit(data, preparation)?,
        })
    }
}

impl Classifier<Features> for NetworkClassifier {
    fn classes(&self) -> &[String] {
        &self.classes
    }

    fn predict(&self, samples: &dyn Samples<Features>) -> Result<Vec<Prediction>> {
        let rows = stack(samples, self.transform.inputs())?;
        let mut logits = Vec::new();
        for batch in self.transform.apply(rows.view())?.axis_chunks_iter(Axis(0), BATCH) {
            let (values, device) = (batch.iter().copied().collect(), self.network.device());
            let inputs = Shaped::upload(values, batch.nrows(), &[1, batch.ncols()], &device);
            let outputs: Tensor<2> = self.network.forward(inputs.tensor::<3>())?;
            logits.extend(download(outputs));
        }
        let pairs = logits.chunks(self.classes.len()).zip(self.familiarity.distances(rows.view())?);
        Ok(pairs
            .map(|(scores, unfamiliarity)| Prediction { scores: scores.to_vec(), unfamiliarity })
            .collect())
    }
}

impl Stored for NetworkClassifier {
    fn save(&self, file: &mut ModelFile) -> Result<()> {
        file.put(&Classes(self.classes.clone()))?;
        self.transform.save(file)?;
        self.familiarity.save(file)?;
        self.network.save(file)
    }

    fn load(file: &ModelFile) -> Result<Self> {
        let (Classes(classes), network) = (file.get()?, Network::load(file)?);
        if network.spec().classes != classes.len() {
            return Err(file
                .invalid::<Classes>("expected one for each output of the network")
                .into());
        }
        Ok(Self {
            classes,
            network,
            transform: Transform::load(file)?,
            familiarity: Familiarity::load(file)?,
        })
    }
}
