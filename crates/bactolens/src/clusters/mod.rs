//! Counting cells by classifying their clusters, after Tamiev, Furman and Reuel (2020).
//!
//! [`train`](crate::train), [`predict`](crate::predict) and [`evaluate`](crate::evaluate) take its
//! recipes as they take any other, and [`count_cells`](crate::cells::count_cells) takes its models.

mod compare;
mod dataset;
mod figures;
mod kind;

pub(crate) use compare::COUNT_TABLES;
pub use compare::compare_counts;

use bactolens_models::clusters::Tally;

use crate::run::{Run, counted};

/// The cells of a table under `low`, `high`, `split`, `too_large` and `unfamiliar`.
pub(crate) fn columns(tally: Option<Tally>) -> [Option<usize>; 5] {
    tally.map_or([None; 5], |it| [it.low, it.high, it.split, it.too_large, it.unfamiliar].map(Some))
}

/// Tells what makes an image's count less sure than its interval says.
pub(crate) fn warn(tally: Tally, image: &str, run: &mut Run) {
    run.warn(
        "This model gives only each cluster's number of cells; the outlines within are guesses.",
    );
    if tally.too_large > 0 {
        let clusters = counted(tally.too_large, "cluster");
        run.warn(format!(
            "{image}: {clusters} could be neither classified nor split, so not counted."
        ));
    }
    // Calibration lets a few in a hundred be unfamiliar.
    if tally.unfamiliar > 3 + tally.pieces / 5 {
        run.warn(format!(
            "{image}: {} of {} clusters are unlike those that the model was trained on. Check the \
             stain and the pixel size.",
            tally.unfamiliar, tally.pieces
        ));
    }
}
