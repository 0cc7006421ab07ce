//! A plate's colonies and their signatures.

use std::sync::Arc;

use bactolens_core::{Bands, Spectrum};
use ndarray::Array3;
use rayon::prelude::*;

use crate::colonies::{Patch, Verdict, split};
use crate::dish::Dish;
use crate::foreground::foreground;
use crate::necks::centres;
use crate::overview::{Overview, State};
use crate::reader::Reader;
use crate::signatures::{agar, cosine_distances, signatures};
use crate::{Reflectance, Settings, SpectralError};

/// One colony. Places are in pixels, with x the column and y the row.
#[derive(Clone, Debug, PartialEq)]
pub struct Colony {
    /// The mean column of its pixels.
    pub x: f64,
    /// Their mean row.
    pub y: f64,
    /// Their number.
    pub area: usize,
    /// The corners `[x, y]` of its outline.
    pub outline: Vec<[f64; 2]>,
    /// Its reflectance at wavelengths in nm: a weighted mean whose weights sum to 1.
    pub signature: Spectrum,
}

/// What was found in one cube.
#[derive(Clone, Debug)]
pub struct Plate {
    /// In reading order of their centres.
    pub colonies: Vec<Colony>,
    /// The agar's reflectance, on the same bands as the signatures.
    pub agar: Spectrum,
    /// The corners `[x, y]` of the area that was searched.
    pub dish: Vec<[f64; 2]>,
    /// Sentences for the user about what was left out or cannot be trusted.
    pub notes: Vec<String>,
    overview: Overview,
}

impl Plate {
    /// Finds the colonies and their signatures. Finding none is a result, with a note.
    ///
    /// Fails if the cube's wavelengths do not suit the settings, or it has hardly a usable pixel.
    pub fn new(reflectance: &Reflectance<'_>, settings: &Settings) -> Result<Self, SpectralError> {
        settings.check()?;
        let reader = Reader::new(reflectance, settings)?;
        let overview = Overview::new(&reader, settings)?;
        let dish = Dish::find(&overview);
        let mask = foreground(&overview, &dish, settings);
        let ((agar, unlikeness), centres) = rayon::join(
            || {
                let agar = agar(&reader, &overview, &dish, &mask);
                let unlikeness = cosine_distances(&reader, &mask, &agar);
                (agar, unlikeness)
            },
            || centres(&mask, &overview, dish.agar, settings),
        );
        let patches = split(&mask, &centres, &unlikeness);
        let verdicts: Vec<_> =
            patches.par_iter().map(|p| p.judge(&overview, &dish, settings)).collect();
        let (mut found, mut cores, mut streaks) = (Vec::new(), Vec::new(), 0);
        for (patch, verdict) in patches.iter().zip(verdicts) {
            match verdict {
                Verdict::Colony(core) => {
                    found.push(patch);
                    cores.push(core);
                }
                Verdict::Streak => streaks += 1,
                Verdict::Glare => {}
            }
        }

        let kept = reader.bands[reader.kept.clone()].iter().map(|band| band.nm);
        let bands = Arc::new(Bands::At(kept.collect()));
        let spectrum = |values| Spectrum { values, bands: Arc::clone(&bands) };
        let pairs = found.into_iter().zip(signatures(&reader, &cores, &unlikeness));
        let mut colonies: Vec<_> =
            pairs.map(|(patch, own)| Colony::new(patch, spectrum(own))).collect();
        colonies.sort_by(|a, b| a.y.round().total_cmp(&b.y.round()).then(a.x.total_cmp(&b.x)));

        let mut notes = reflectance.notes.clone();
        notes.extend(reader.blind_note(settings));
        let grown = mask.0.iter().filter(|&&grows| grows).count();
        notes.extend(cautions(&overview, &dish, colonies.len(), streaks, grown));
        Ok(Self { colonies, agar: spectrum(agar), dish: dish.inside.outline(), notes, overview })
    }

    /// The plate's reflectance in red, green and blue (row, column, colour).
    pub fn colours(&self) -> Array3<f32> {
        self.overview.colours()
    }
}

impl Colony {
    fn new(patch: &Patch, signature: Spectrum) -> Self {
        let area = patch.pixels.len();
        let [y, x] = [0, 1]
            .map(|axis| patch.pixels.iter().map(|at| at[axis]).sum::<usize>() as f64 / area as f64);
        Self { x, y, area, outline: patch.outline(), signature }
    }
}

/// `grown` is the number of pixels that are not agar.
fn cautions(
    overview: &Overview,
    dish: &Dish,
    colonies: usize,
    streaks: usize,
    grown: usize,
) -> Vec<String> {
    let lines = overview.states.rows().into_iter().zip(&dish.inside.spans);
    let unusable: usize = lines
        .map(|(line, span)| span.clone().filter(|&col| line[col] != State::Usable).count())
        .sum();
    let percent = |pixels: usize| 100 * pixels / dish.inside.area().max(1);
    let mut notes = Vec::new();
    if colonies == 0 {
        notes.push("No colony was found: the plate is empty, or overgrown from rim to rim.".into());
    }
    if percent(grown) >= 50 {
        notes.push(format!(
            "Growth covers {}% of the dish, which is confluent: colonies may be merged or missed.",
            percent(grown)
        ));
    }
    if streaks > 0 {
        notes.push(format!(
            "{streaks} object(s) were left out as too long for a colony, or part of the rim."
        ));
    }
    if percent(unusable) >= 1 {
        notes.push(format!(
            "{}% of the dish is glare, saturated or missing; a colony that is mostly so is left out.",
            percent(unusable)
        ));
    }
    notes
}
