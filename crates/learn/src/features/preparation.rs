//! What is done to features before a model sees them.

use std::fmt;

use bactolens_core::{Dataset, Describer, Features, Learner, Progress, Result};
use bactolens_store::{ModelFile, Section, Stored};
use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::labelled::training_rows;
use super::linear::Linear;
use super::step::Learnt;
use super::tensors::{put, vector};
use super::{FeatureError, Step};

/// Steps in order. Fitting them gives a [`Transform`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Preparation(pub Vec<Step>);

/// A fitted [`Preparation`].
#[derive(Clone, Debug)]
pub struct Transform {
    inputs: usize,
    stages: Vec<(Step, Learnt)>,
}

impl Preparation {
    /// Names the first setting that is out of range.
    pub fn check(&self) -> Result<(), FeatureError> {
        self.0.iter().try_for_each(|step| step.check())
    }

    /// The leading steps, which need no training. Familiarity is judged after these: it should
    /// ignore what they remove on purpose, but not what PCA drops because it was never seen.
    pub fn normalisation(&self) -> Self {
        Self(self.0.iter().copied().take_while(|step| step.needs_axis()).collect())
    }

    /// The fitted steps, and what they make of these rows.
    pub(super) fn fit_rows(&self, rows: ArrayView2<'_, f32>) -> Result<(Transform, Array2<f32>)> {
        let mut transform = Transform { inputs: rows.ncols(), stages: Vec::new() };
        let mut rows = rows.as_standard_layout().into_owned();
        for &step in &self.0 {
            let learnt = step.learn(rows.view())?;
            rows = step.apply(&learnt, rows);
            transform.stages.push((step, learnt));
        }
        Ok((transform, rows))
    }
}

impl fmt::Display for Preparation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |step: &Step| match *step {
            Step::Snv => "SNV".to_owned(),
            Step::Area => "unit area".to_owned(),
            Step::Smooth { window } => format!("smoothing over {window} bands"),
            Step::Derivative { order, window } => format!("derivative {order} over {window} bands"),
            Step::Scale => "scaling".to_owned(),
            Step::ScaleTogether => "common scaling".to_owned(),
            Step::Pca { variance } => format!("PCA to {variance} of the variance"),
        };
        match &self.0[..] {
            [] => f.write_str("no preparation"),
            steps => f.write_str(&steps.iter().map(name).collect::<Vec<_>>().join(", ")),
        }
    }
}

impl Learner<Features> for Preparation {
    type Fitted = Transform;

    fn fit(&self, data: &Dataset<Features>, _: &dyn Progress) -> Result<Transform> {
        Ok(self.fit_rows(training_rows(data)?.view())?.0)
    }
}

impl Transform {
    /// The number of features that it takes.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// The number of features that it gives.
    pub fn outputs(&self) -> usize {
        self.stages.iter().fold(self.inputs, |width, (_, learnt)| match learnt {
            Learnt::Projection(projection) => projection.outputs(),
            _ => width,
        })
    }

    /// Changes rows (sample, feature) of [`inputs`](Self::inputs) features.
    pub fn apply(&self, rows: ArrayView2<'_, f32>) -> Result<Array2<f32>, FeatureError> {
        if rows.ncols() != self.inputs {
            return Err(FeatureError::Width {
                index: 0,
                found: rows.ncols(),
                expected: self.inputs,
            });
        }
        let rows = rows.as_standard_layout().into_owned();
        Ok(self.stages.iter().fold(rows, |rows, (step, learnt)| step.apply(learnt, rows)))
    }

    /// The steps that it was fitted from.
    pub fn preparation(&self) -> Preparation {
        Preparation(self.stages.iter().map(|&(step, _)| step).collect())
    }

    pub(super) fn save_part(&self, file: &mut ModelFile, part: &str) -> Result<()> {
        for (number, (_, learnt)) in self.stages.iter().enumerate() {
            let part = &format!("{part}.step{number}");
            match learnt {
                Learnt::Nothing => {}
                Learnt::Scaling { centre, unit } => {
                    put(file, part, "centre", centre)?;
                    put(file, part, "unit", unit)?;
                }
                Learnt::Projection(projection) => projection.save(file, part)?,
            }
        }
        Ok(())
    }

    pub(super) fn load_part(
        file: &ModelFile,
        part: &str,
        preparation: &Preparation,
        inputs: usize,
    ) -> Result<Self> {
        let mut transform = Self { inputs, stages: Vec::new() };
        for (number, &step) in preparation.0.iter().enumerate() {
            let (part, width) = (&format!("{part}.step{number}"), transform.outputs());
            step.check_for(width)?;
            let learnt = match step {
                Step::Pca { .. } => Learnt::Projection(Linear::load(file, part, width, None)?),
                Step::Scale | Step::ScaleTogether => Learnt::Scaling {
                    centre: vector(file, part, "centre", width)?,
                    unit: vector(file, part, "unit", width)?,
                },
                _ => Learnt::Nothing,
            };
            transform.stages.push((step, learnt));
        }
        Ok(transform)
    }
}

impl Describer<Features> for Transform {
    fn describe(&self, sample: &Features) -> Result<Features> {
        Ok(self.apply(sample.view().insert_axis(Axis(0)))?.remove_axis(Axis(0)))
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    features: usize,
    steps: Preparation,
}

impl Section for Header {
    const NAME: &'static str = "preparation";
}

impl Stored for Transform {
    fn save(&self, file: &mut ModelFile) -> Result<()> {
        file.put(&Header { features: self.inputs, steps: self.preparation() })?;
        self.save_part(file, Header::NAME)
    }

    fn load(file: &ModelFile) -> Result<Self> {
        let Header { features, steps } = file.get()?;
        Self::load_part(file, Header::NAME, &steps, features)
    }
}
