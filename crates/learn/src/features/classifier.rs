//! What every learner of features gives.

use bactolens_core::{Classifier, Dataset, Features, Prediction, Progress, Result, Samples};
use bactolens_store::{Classes, ModelFile, Section, Stored};
use ndarray::{Array1, Array2};

use super::error::require;
use super::labelled::Labelled;
use super::model::{Rule, Scored};
use super::tensors::{put, vector};
use super::{Committee, Familiarity, Member, Pipeline, Transform, stack};

/// A fitted model of features, or several that are weighed.
///
/// Its classes are those that had training samples. The unfamiliarity is a [`Familiarity`]
/// distance, or infinite where a forest abstains or a feature is not a number.
#[derive(Clone, Debug)]
pub struct FeatureClassifier {
    committee: Committee,
    classes: Vec<String>,
    /// One for each member.
    fitted: Vec<(Transform, Rule)>,
    log_priors: Array1<f32>,
    familiarity: Familiarity,
}

impl FeatureClassifier {
    pub(super) fn fit(
        committee: &Committee,
        data: &Dataset<Features>,
        progress: &dyn Progress,
    ) -> Result<Self> {
        require(!committee.members.is_empty(), "members", 0, "at least one")?;
        let labelled = Labelled::new(data)?;
        let fit = |member: &Member| {
            let Pipeline { preparation, model } = &member.pipeline;
            let (transform, rows) = preparation.fit_rows(labelled.rows.view())?;
            Ok((transform, model.solve(&labelled.with_rows(rows.view()), progress)?))
        };
        let (fitted, familiarity) = rayon::join(
            || committee.members.iter().map(fit).collect::<Result<_>>(),
            || Familiarity::fit_rows(&labelled, &committee.members[0].pipeline.preparation),
        );
        Ok(Self {
            committee: committee.clone(),
            classes: labelled.classes.iter().map(|&class| data.classes()[class].clone()).collect(),
            fitted: fitted?,
            log_priors: labelled.log_priors().into(),
            familiarity: familiarity?,
        })
    }

    /// The settings that it was fitted with.
    pub fn committee(&self) -> &Committee {
        &self.committee
    }
}

impl Classifier<Features> for FeatureClassifier {
    fn classes(&self) -> &[String] {
        &self.classes
    }

    fn predict(&self, samples: &dyn Samples<Features>) -> Result<Vec<Prediction>> {
        let rows = stack(samples, self.familiarity.features())?;
        let mut distances = self.familiarity.distances(rows.view())?;
        let mut sums = Array2::zeros((rows.nrows(), self.classes.len()));
        sums.scaled_add(self.committee.prior, &self.log_priors);
        for (member, (transform, rule)) in self.committee.members.iter().zip(&self.fitted) {
            let Scored { scores, abstains } = rule.score(transform.apply(rows.view())?.view());
            sums.scaled_add(member.weight, &scores);
            let abstained = distances.iter_mut().zip(abstains).filter(|&(_, abstains)| abstains);
            abstained.for_each(|(distance, _)| *distance = f32::INFINITY);
        }
        let pairs = sums.rows().into_iter().zip(distances);
        Ok(pairs
            .map(|(sums, unfamiliarity)| Prediction { scores: sums.to_vec(), unfamiliarity })
            .collect())
    }
}

impl Section for Committee {
    const NAME: &'static str = "committee";
}

fn part(number: usize) -> String {
    format!("member{number}")
}

impl Stored for FeatureClassifier {
    fn save(&self, file: &mut ModelFile) -> Result<()> {
        file.put(&self.committee)?;
        file.put(&Classes(self.classes.clone()))?;
        put(file, Committee::NAME, "log_priors", &self.log_priors)?;
        for (number, (transform, rule)) in self.fitted.iter().enumerate() {
            transform.save_part(file, &part(number))?;
            rule.save(file, &part(number))?;
        }
        self.familiarity.save(file)
    }

    fn load(file: &ModelFile) -> Result<Self> {
        let (committee, Classes(classes)): (Committee, _) = (file.get()?, file.get()?);
        if classes.len() < 2 {
            return Err(file.invalid::<Classes>("expected at least two").into());
        }
        let familiarity = Familiarity::load(file)?;
        let fitted = committee.members.iter().enumerate().map(|(number, member)| {
            let (part, Pipeline { preparation, model }) = (part(number), &member.pipeline);
            let transform = Transform::load_part(file, &part, preparation, familiarity.features())?;
            let rule = model.load(file, &part, transform.outputs(), classes.len())?;
            Ok((transform, rule))
        });
        let fitted = fitted.collect::<Result<_>>()?;
        let log_priors = vector(file, Committee::NAME, "log_priors", classes.len())?;
        Ok(Self { committee, classes, fitted, log_priors, familiarity })
    }
}
