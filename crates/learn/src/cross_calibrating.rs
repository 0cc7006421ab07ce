//! Calibration that costs no training samples, for learners that are cheap to fit.

use bactolens_core::{Classifier, Dataset, Learner, Progress, Result, Silent};

use crate::calibrated::{
    NONE_HELD_OUT, announce, calibrate, check_classes, held_out, singles_held_out,
};
use crate::inner_folds::inner_folds;
use crate::{Calibrated, Calibrates};

/// A learner that calibrates on the predictions of a cross-validation by group, and then fits
/// another learner to all samples. It takes about three times as long as [`Calibrating`].
///
/// Where the groups allow no useful folds it splits single samples, and says so in the same way.
///
/// [`Calibrating`]: crate::Calibrating
#[derive(Clone, Debug)]
pub struct CrossCalibrating<L> {
    /// Fits the classifier. The scale of its scores must not depend much on the samples.
    pub learner: L,
    /// Draws the folds.
    pub seed: u64,
}

const FOLDS: usize = 3;

impl<S: Clone, L: Learner<S, Fitted: Classifier<S>>> Learner<S> for CrossCalibrating<L> {
    type Fitted = Calibrated<L::Fitted>;

    fn fit(&self, data: &Dataset<S>, progress: &dyn Progress) -> Result<Self::Fitted> {
        check_classes(data)?;
        let classifier = self.learner.fit(data, progress)?;
        let folds = inner_folds(data, FOLDS, self.seed);
        progress.start("Calibrating", folds.splits.len() as u64);
        let mut predictions = Vec::new();
        for split in &folds.splits {
            let partial = self.learner.fit(&data.subset(&split.train), &Silent)?;
            predictions.extend(held_out(&partial, &data.subset(&split.test))?);
            progress.advance(1);
        }

        let (unseen, mut notes) = (!predictions.is_empty(), Vec::new());
        if !unseen {
            predictions = held_out(&classifier, data)?;
            notes.push(NONE_HELD_OUT.to_owned());
        } else if !folds.grouped {
            notes.push(singles_held_out("Most classes lie in one group"));
        }
        let calibrator = calibrate(&predictions, unseen, announce(notes, progress), progress)?;
        Ok(Calibrated { classifier, calibrator })
    }
}

impl<S: Clone, L: Learner<S, Fitted: Classifier<S>>> Calibrates<S> for CrossCalibrating<L> {
    type Raw = L::Fitted;

    fn seed(&self) -> u64 {
        self.seed
    }
}
