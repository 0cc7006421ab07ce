//! The colonies of a whole plate, each as a photo.

use std::path::PathBuf;

use bactolens_core::{Photo, Region, Result, Stack};
use bactolens_segment::plate::{Colony, Plate};
use serde::Serialize;

use super::read::Still;
use crate::Context;
use crate::plates::{Counted, Counter, Settings};

/// What each photo of a data set shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shows {
    /// Plates if most of a few photos have a dish with small colonies in it, and else one colony.
    #[default]
    Either,
    /// One colony.
    Colony,
    /// A whole plate.
    Plate,
}

/// How the colonies of a plate are found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// A model file of `train --masks`, in place of the bundled finder.
    pub finder: Option<PathBuf>,
    /// Takes all of each photo for agar: for a square plate, or a view inside the dish.
    pub no_dish: bool,
}

impl Finding {
    pub(super) fn counter(&self, context: &Context) -> Result<Counter> {
        let (model, no_dish) = (self.finder.clone(), self.no_dish);
        Counter::open(&Settings { model, no_dish, ..Settings::default() }, context)
    }
}

/// A photo of a plate, and the colonies that were found on it.
pub(super) struct Surveyed {
    pub still: Still,
    pub plate: Plate,
    /// Sentences on why colonies may be missing.
    pub doubts: Vec<String>,
}

impl Surveyed {
    pub fn new(stack: &dyn Stack, counter: &Counter) -> Result<Self> {
        let Counted { channels, plate, pixel_size_um, flags } = counter.count(stack)?;
        let doubts = flags.into_iter().map(|(_, text)| text).collect();
        Ok(Self { still: Still::new(channels, pixel_size_um), plate, doubts })
    }

    /// One colony, in a square of twice its width.
    pub fn photo(&self, colony: &Colony) -> Photo {
        let whole = self.still.whole();
        let about = |reach: f64| {
            let [down, across] =
                [(colony.y, whole.rows), (colony.x, whole.cols)].map(|(at, length)| {
                    let edge = |offset: f64| (at + 0.5 + offset).round().max(0.0) as usize;
                    let start = edge(-reach).min(length - 1);
                    start..edge(reach).clamp(start + 1, length)
                });
            Region { top: down.start, left: across.start, rows: down.len(), cols: across.len() }
        };
        let (own, around) = (about(colony.radius.max(2.0)), about(2.0 * colony.radius.max(2.0)));
        let photo = self.still.photo(around);
        let [top, left] =
            [own.top - around.top, own.left - around.left].map(|it| it / photo.binning);
        let [rows, cols] = [own.rows, own.cols].map(|it| it / photo.binning);
        Photo { subject: Some(Region { top, left, rows, cols }), ..photo }
    }
}

pub(super) fn circle(colony: &Colony) -> [f64; 3] {
    [colony.x, colony.y, colony.radius]
}

/// Whether an image is of a whole plate. The round edge of one large colony can pass for a dish,
/// and its wrinkles for colonies, but those are crowded.
pub(super) fn shows_plate(stack: &dyn Stack, counter: &Counter) -> bool {
    counter.count(stack).is_ok_and(|Counted { plate, .. }| {
        let is_small = |colony: &&Colony| colony.radius < 0.15 * plate.dish.radius;
        !plate.confluent && plate.colonies.iter().filter(is_small).count() >= 3
    })
}
