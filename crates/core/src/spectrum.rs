//! The sample that classifiers of spectra and of plain features take.

use std::collections::HashMap;
use std::sync::Arc;

use ndarray::Array1;
use serde::{Deserialize, Serialize};

use crate::{Describer, Features};

/// What the values of a [`Spectrum`] stand for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bands {
    /// Places on an axis in rising order, such as wavelengths in nm or wavenumbers.
    At(Vec<f64>),
    /// Features that have names and no order.
    Named(Vec<String>),
    /// Only how many there are is known.
    Count(usize),
}

/// Values along an axis, or any other row of features. Spectra of one source share their bands.
#[derive(Clone, Debug, PartialEq)]
pub struct Spectrum {
    /// One value per band.
    pub values: Features,
    /// What each value stands for.
    pub bands: Arc<Bands>,
}

/// A spectrum cannot be given on the bands that a model takes.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum BandsError {
    #[error("a spectrum has {values} values for {bands} bands")]
    Length { values: usize, bands: usize },
    #[error("the positions of a spectrum's bands must rise, but {after} follows {before}")]
    Order { before: f64, after: f64 },
    #[error("the spectra cover {} to {}, but the model needs {} to {}", has.0, has.1, needs.0, needs.1)]
    NotCovered { has: (f64, f64), needs: (f64, f64) },
    #[error(
        "the spectra have no band between {} and {}, where the model has {missing}",
        gap.0, gap.1
    )]
    Gap { gap: (f64, f64), missing: usize },
    #[error("the model needs the feature {0:?}, which the input lacks")]
    Missing(String),
    #[error("the input has {has}, but the model takes {needs}")]
    Unlike { has: Bands, needs: Bands },
}

/// The most bands of a model that may be interpolated between two neighbouring bands of an input.
const MOST_IN_GAP: usize = 8;

impl Bands {
    /// The number of bands.
    pub fn count(&self) -> usize {
        match self {
            Self::At(places) => places.len(),
            Self::Named(names) => names.len(),
            Self::Count(count) => *count,
        }
    }
}

/// Gives every spectrum on these bands, so that any learner of features can follow.
impl Describer<Spectrum> for Bands {
    fn describe(&self, spectrum: &Spectrum) -> crate::Result<Features> {
        Ok(spectrum.on(self)?)
    }
}

impl std::fmt::Display for Bands {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::At(at) if !at.is_empty() => {
                write!(f, "{} bands from {} to {}", at.len(), at[0], at[at.len() - 1])
            }
            Self::Named(names) => write!(f, "{} named features", names.len()),
            _ => write!(f, "{} values of unknown position", self.count()),
        }
    }
}

impl Spectrum {
    /// The values on other bands: interpolated linearly along an axis, or picked by name.
    ///
    /// An axis must reach to within half a band of both ends of `bands`, and have no wide gap
    /// between them. Values of unknown position fit only the same number of such values.
    pub fn on(&self, bands: &Bands) -> Result<Features, BandsError> {
        if self.values.len() != self.bands.count() {
            return Err(BandsError::Length {
                values: self.values.len(),
                bands: self.bands.count(),
            });
        }
        match (&*self.bands, bands) {
            (own, other) if own == other => Ok(self.values.clone()),
            (Bands::At(own), Bands::At(other)) if own.len() > 1 && !other.is_empty() => {
                self.interpolated(own, other)
            }
            (Bands::Named(own), Bands::Named(other)) => {
                let places: HashMap<_, _> = own.iter().zip(0usize..).collect();
                let pick = |name: &String| match places.get(name) {
                    Some(&place) => Ok(self.values[place]),
                    None => Err(BandsError::Missing(name.clone())),
                };
                other.iter().map(pick).collect()
            }
            (own, other) => Err(BandsError::Unlike { has: own.clone(), needs: other.clone() }),
        }
    }

    fn interpolated(&self, own: &[f64], other: &[f64]) -> Result<Features, BandsError> {
        if let Some(pair) = own.windows(2).find(|pair| pair[0] >= pair[1] || pair[1].is_nan()) {
            return Err(BandsError::Order { before: pair[0], after: pair[1] });
        }
        let last = own.len() - 1;
        let (has, needs) = ((own[0], own[last]), (other[0], other[other.len() - 1]));
        let slack = ((own[1] - own[0]) / 2.0, (own[last] - own[last - 1]) / 2.0);
        if !(needs.0 >= has.0 - slack.0 && needs.1 <= has.1 + slack.1) {
            return Err(BandsError::NotCovered { has, needs });
        }
        let below = |at: &f64| own.partition_point(|own| own <= at).clamp(1, last) - 1;
        let lefts: Vec<usize> = other.iter().map(below).collect();
        if let Some(run) = lefts.chunk_by(|a, b| a == b).find(|run| run.len() > MOST_IN_GAP) {
            let gap = (own[run[0]], own[run[0] + 1]);
            return Err(BandsError::Gap { gap, missing: run.len() });
        }
        Ok(Array1::from_iter(other.iter().zip(lefts).map(|(at, left)| {
            let share = ((at - own[left]) / (own[left + 1] - own[left])).clamp(0.0, 1.0) as f32;
            self.values[left] * (1.0 - share) + self.values[left + 1] * share
        })))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    fn spectrum(bands: Bands) -> Spectrum {
        Spectrum { values: array![1.0, 3.0, 7.0], bands: Arc::new(bands) }
    }

    #[test]
    fn an_axis_is_interpolated_or_refused_with_the_numbers() {
        let spectrum = spectrum(Bands::At(vec![400.0, 410.0, 430.0]));
        let on = |at: &[f64]| spectrum.on(&Bands::At(at.to_vec())).map_err(|e| e.to_string());
        assert_eq!(on(&[398.0, 405.0, 425.0, 430.0]), Ok(array![1.0, 2.0, 6.0, 7.0]));
        let refusal = "the spectra cover 400 to 430, but the model needs 405 to 500";
        assert_eq!(on(&[405.0, 500.0]), Err(refusal.to_owned()));
        let fine: Vec<f64> = (411..430).map(f64::from).collect();
        assert!(on(&fine).is_err_and(|error| error.contains("between 410 and 430")));
        assert!(spectrum.on(&Bands::Count(3)).is_err());
    }

    #[test]
    fn named_features_are_picked_by_name() {
        let named = |names: &[&str]| Bands::Named(names.iter().map(|&n| n.to_owned()).collect());
        let spectrum = spectrum(named(&["a", "b", "c"]));
        assert_eq!(spectrum.on(&named(&["c", "a"])).ok(), Some(array![7.0, 1.0]));
        assert!(spectrum.on(&named(&["d"])).is_err());
    }
}
