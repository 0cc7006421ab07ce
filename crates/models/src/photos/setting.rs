//! The conditions that a photo was taken in, and whether a model has seen their like.
//!
//! A strain looks so different in another light that no classifier can be trusted there, however
//! sure it is. This test is apart from the classifier, so it holds for any features.

use std::fmt;

use bactolens_core::{Photo, Region};
use bactolens_store::Section;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Why a photo is `unknown`, whatever its colony looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Doubt {
    /// No colony was found in it.
    NoColony,
    /// It is grey, and the training photos were not.
    Grey,
    /// It is in colour, and the training photos were not.
    Colour,
    /// Its background is unlike any in training.
    Light,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoColony => "no colony was found",
            Self::Grey => "the photo is grey, but the model was trained on colour",
            Self::Colour => "the photo is in colour, but the model was trained on grey",
            Self::Light => "the light or the agar is unlike that of the training photos",
        })
    }
}

/// The conditions of one photo.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Setting {
    /// The median red, green and blue around the subject.
    pub background: [f32; 3],
    pub grey: bool,
    /// Whether a colony was looked for in vain.
    pub blank: bool,
}

impl Setting {
    /// The length of [`numbers`](Self::numbers).
    pub const WIDTH: usize = 5;

    /// For a photo that is not empty. Without a subject, its middle is taken to be the subject.
    pub fn of(photo: &Photo, subject: Option<Region>) -> Self {
        /// The pixels along each axis that are looked at.
        const GRID: usize = 48;
        let (channels, rows, cols) = photo.pixels.dim();
        let inner = subject.unwrap_or(Region::whole(rows, cols));
        // The ellipse in the box, so that the corners are left where a colony fills the frame.
        let off = |at: usize, first: usize, extent: usize| {
            (2.0 * (at as f32 + 0.5 - first as f32) / extent as f32 - 1.0).powi(2)
        };
        let spread = |length: usize| (0..GRID).map(move |step| step * (length - 1) / (GRID - 1));
        let all: Vec<_> =
            spread(rows).flat_map(|row| spread(cols).map(move |col| (row, col))).collect();
        let mut around = all.clone();
        around.retain(|at| {
            off(at.0, inner.top, inner.rows) + off(at.1, inner.left, inner.cols) > 1.2
        });
        let around = if around.is_empty() { &all } else { &around };
        let value = |channel: usize, &(row, col): &(usize, usize)| {
            photo.pixels[[channel.min(channels - 1), row, col]]
        };
        let background = [0, 1, 2]
            .map(|channel| quantile(around.iter().map(|at| value(channel, at)).collect(), 0.5));
        // Programs also save grey as three channels, which compression leaves nearly equal.
        let is_grey = |at| (1..3).all(|channel| (value(channel, at) - value(0, at)).abs() < 0.006);
        Self { background, grey: all.iter().all(is_grey), blank: false }
    }

    pub fn numbers(self) -> [f32; Self::WIDTH] {
        let [red, green, blue] = self.background;
        [red, green, blue, self.grey.into(), self.blank.into()]
    }

    /// From numbers that start with those of [`numbers`](Self::numbers).
    pub fn from_numbers(numbers: &[f32]) -> Self {
        let background = [0, 1, 2].map(|channel| numbers[channel]);
        Self { background, grey: numbers[3] > 0.0, blank: numbers[4] > 0.0 }
    }

    fn distance(&self, other: &Self) -> f32 {
        self.background
            .iter()
            .zip(other.background)
            .map(|(a, b)| (a - b).powi(2))
            .sum::<f32>()
            .sqrt()
    }
}

fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    let at = (share * (values.len() - 1) as f32).round() as usize;
    *values.select_nth_unstable_by(at, f32::total_cmp).1
}

/// The conditions of the training photos.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Settings {
    seen: Vec<Setting>,
    /// How far a background may lie from the nearest of those.
    limit: f32,
}

impl Settings {
    /// The least limit, which an exposure that is a tenth off does not reach on a middling grey.
    const LEAST: f32 = 0.1;
    /// The greatest. That two lights were trained on says nothing of a third as far from both.
    const MOST: f32 = 0.25;

    /// Allows twice the distance at which nine in ten photos have a neighbour in another group.
    pub fn fit(settings: &[Setting], groups: &[usize]) -> Self {
        let mut seen = Vec::<(Setting, usize)>::new();
        for (&setting, &group) in settings.iter().zip(groups) {
            let is_like = |(other, own): &(Setting, usize)| {
                (*own, other.grey, other.blank) == (group, setting.grey, setting.blank)
                    && other.distance(&setting) < Self::LEAST / 10.0
            };
            if !seen.iter().rev().any(is_like) {
                seen.push((setting, group));
            }
        }
        let nearest = |(setting, own): &(Setting, usize)| {
            let others = seen.iter().filter(|(_, group)| group != own);
            others.map(|(other, _)| other.distance(setting)).reduce(f32::min).unwrap_or(0.0)
        };
        let gaps: Vec<f32> = seen.par_iter().map(nearest).collect();
        let limit = if gaps.is_empty() { 0.0 } else { 2.0 * quantile(gaps, 0.9) };
        let seen = seen.into_iter().map(|(setting, _)| setting).collect();
        Self { seen, limit: limit.clamp(Self::LEAST, Self::MOST) }
    }

    pub fn doubt(&self, setting: Setting) -> Option<Doubt> {
        let alike = || self.seen.iter().filter(|seen| seen.grey == setting.grey);
        // Where the colonies are so faint or large that many were missed, a miss means nothing.
        let blanks = self.seen.iter().filter(|seen| seen.blank).count();
        if setting.blank && 10 * blanks < self.seen.len() {
            Some(Doubt::NoColony)
        } else if alike().next().is_none() {
            Some(if setting.grey { Doubt::Grey } else { Doubt::Colour })
        } else {
            alike().all(|seen| seen.distance(&setting) > self.limit).then_some(Doubt::Light)
        }
    }
}

impl Section for Settings {
    const NAME: &'static str = "photo_settings";
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lit(level: f32) -> Setting {
        Setting { background: [level, level, 0.2], grey: false, blank: false }
    }

    #[test]
    fn a_light_between_two_that_were_seen_is_not_familiar() {
        let seen = [0.2, 0.22, 0.24, 0.9, 0.92, 0.94].map(lit);
        for groups in [[0, 1, 2, 3, 4, 5], [0, 0, 0, 1, 1, 1]] {
            let settings = Settings::fit(&seen, &groups);
            let doubts = [0.27, 0.57, 0.87].map(|level| settings.doubt(lit(level)));
            assert_eq!(doubts, [None, Some(Doubt::Light), None]);
            assert_eq!(settings.doubt(Setting { grey: true, ..lit(0.2) }), Some(Doubt::Grey));
            assert_eq!(settings.doubt(Setting { blank: true, ..lit(0.2) }), Some(Doubt::NoColony));
        }
    }
}
