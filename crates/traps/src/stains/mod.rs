//! Naming the species of each trap from stains, after Hallström et al., sections 4.5 and 4.6.

mod align;
mod channels;
mod error;
mod naming;
mod signal;
mod table;

use std::ops::Range;

use bactolens_core::{Mask, Region, Sample, Segmenter, with_samples};
use bactolens_imaging::Shift;
use ndarray::Array2;
use rayon::prelude::*;

use self::align::Drawing;
pub use self::channels::Stains;
pub use self::error::StainError;
use self::naming::Naming;
use self::signal::Profile;
pub use self::table::StainTable;
use crate::{Growth, Survey, Trap, quality};

/// What a trap holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Label {
    /// Cells of one species of the stain table.
    Species(String),
    /// Cells of several species, or of one that was not expected.
    Mixed,
    /// No stained cells.
    Empty,
}

impl Label {
    /// The species, `mixed` or `empty`.
    pub fn name(&self) -> &str {
        match self {
            Self::Species(name) => name,
            Self::Mixed => "mixed",
            Self::Empty => "empty",
        }
    }
}

/// What the stains say of one trap.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelledTrap {
    /// What it holds.
    pub label: Label,
    /// Its [`quality`] if it holds one species, and else 0.
    pub quality: f32,
    /// How many rows of its crop are stained.
    pub stained_rows: usize,
    /// Why it is mixed, or how the stains and the movie disagree.
    pub note: Option<String>,
    /// Its aligned crop (row, column) of each dye's image, in camera counts.
    pub crops: Vec<Array2<f32>>,
}

/// What the stains say of one position.
#[derive(Clone, Debug, PartialEq)]
pub struct Labelling {
    /// The frame that the stains were aligned to: the last that shows the chip.
    pub frame: usize,
    /// How far each dye's image lies from that frame, in the table's order.
    pub offsets: Vec<Shift>,
    /// In the survey's order.
    pub traps: Vec<LabelledTrap>,
}

impl Stains {
    /// Labels the traps of a survey, given the `growth` that cutting them measured.
    ///
    /// The images may lie up to three pitches from the last frame, and a third of a pitch from each
    /// other. Their exposures must be set so that the dyes are about equally bright, within a factor
    /// of two or three. A `segmenter` of fluorescent cells is given each crop of each dye.
    pub fn label(
        &self,
        survey: &Survey,
        growth: &[Growth],
        segmenter: Option<&dyn Segmenter<Output = Mask>>,
    ) -> Result<Labelling, StainError> {
        let frame = survey.frames.iter().rposition(|frame| frame.usable).unwrap_or(0);
        let seen = |growth: &Growth| growth.cells.get(frame).cloned().flatten();
        let cells: Vec<Range<usize>> = growth.iter().map(|it| seen(it).unwrap_or(0..0)).collect();

        let drawing = Drawing::new(survey, frame, &cells);
        let lit = self.images.par_iter().zip(&self.table.dyes).map(|(image, dye)| {
            drawing.lit(image).ok_or_else(|| StainError::NotFinite(dye.clone()))
        });
        let offsets = drawing.offsets(&lit.collect::<Result<Vec<_>, _>>()?);

        let cut = |trap: &Trap| -> Result<(Vec<Array2<f32>>, Vec<Profile>), StainError> {
            let dyes = self.images.iter().zip(&offsets).map(|(image, &offset)| {
                let moved = Trap { closed_end: trap.closed_end + offset, ..trap.clone() };
                let whole = Region::whole(image.dim().0, image.dim().1);
                let crop = with_samples!(image, raw => {
                    survey.crop(&moved, frame, raw.view(), whole).mapv(Sample::to_f32)
                });
                Ok((Profile::new(crop.view(), trap.width, segmenter)?, crop))
            });
            dyes.map(|dye| dye.map(|(profile, crop)| (crop, profile))).collect()
        };
        let cuts = survey.traps.par_iter().map(cut).collect::<Result<Vec<_>, _>>()?;
        let (crops, profiles): (Vec<_>, Vec<_>) = cuts.into_iter().unzip();
        let width = survey.traps.first().map_or(0, |trap| trap.crop_cols);
        let signals = signal::signals(&profiles, &cells, width);

        let traps = survey.traps.par_iter().zip(growth).zip(signals).zip(crops);
        let traps = traps.map(|(((trap, growth), signal), crops)| {
            let Naming { label, stained_rows, note } = if seen(growth).is_some() {
                naming::name(&self.table, &signal, trap.crop_cols, growth.is_occupied())
            } else {
                let note = Some("it is out of view in the last frame".into());
                Naming { label: Label::Empty, stained_rows: 0, note }
            };
            let quality = match label {
                Label::Species(_) => {
                    quality(growth, stained_rows, (trap.crop_rows, trap.crop_cols))
                }
                Label::Mixed | Label::Empty => 0.0,
            };
            LabelledTrap { label, quality, stained_rows, note, crops }
        });
        Ok(Labelling { frame, offsets, traps: traps.collect() })
    }
}
