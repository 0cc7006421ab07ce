//! The reflectance of blood agar and of eight species, and the lamp.

use std::str::FromStr;

use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::random::Draw;

/// A species of Turra et al. It parses and serialises as its [name](Self::name).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
#[allow(missing_docs)]
pub enum Species {
    EColi,
    EFaecalis,
    SAureus,
    PMirabilis,
    PVulgaris,
    KPneumoniae,
    PAeruginosa,
    SAgalactiae,
}

/// What the colonies of a species, or one of them, look like.
#[derive(Clone, Copy, Debug)]
pub(super) struct Look {
    pub radius_mm: f32,
    /// The share of the light at its top that never reaches the agar.
    pub opacity: f32,
    /// Its own reflectance at 600 nm, and the rise of that over 100 nm.
    level: f32,
    slope: f32,
    /// The centre and width in nm of a pigment's absorption, and the share that it takes.
    pigment: [f32; 3],
}

impl Species {
    /// All eight.
    pub const ALL: [Self; 8] = [
        Self::EColi,
        Self::EFaecalis,
        Self::SAureus,
        Self::PMirabilis,
        Self::PVulgaris,
        Self::KPneumoniae,
        Self::PAeruginosa,
        Self::SAgalactiae,
    ];

    /// The usual short name, such as `E. coli`.
    pub fn name(self) -> &'static str {
        self.facts().0
    }

    pub(super) fn look(self) -> Look {
        let (_, [radius_mm, opacity, level, slope], pigment) = self.facts();
        Look { radius_mm, opacity, level, slope, pigment }
    }

    /// The pairs that the paper confuses are close here too.
    fn facts(self) -> (&'static str, [f32; 4], [f32; 3]) {
        match self {
            Self::EColi => ("E. coli", [1.4, 0.55, 0.38, 0.025], [420.0, 35.0, 0.20]),
            Self::EFaecalis => ("E. faecalis", [0.7, 0.50, 0.42, -0.020], [450.0, 40.0, 0.05]),
            Self::SAureus => ("S. aureus", [1.1, 0.80, 0.56, 0.010], [465.0, 38.0, 0.42]),
            Self::PMirabilis => ("P. mirabilis", [1.5, 0.38, 0.33, 0.030], [500.0, 50.0, 0.14]),
            Self::PVulgaris => ("P. vulgaris", [1.3, 0.40, 0.32, 0.040], [470.0, 50.0, 0.20]),
            Self::KPneumoniae => ("K. pneumoniae", [1.7, 0.62, 0.44, 0.015], [420.0, 35.0, 0.12]),
            Self::PAeruginosa => ("P. aeruginosa", [1.3, 0.55, 0.30, 0.000], [690.0, 55.0, 0.35]),
            Self::SAgalactiae => ("S. agalactiae", [0.7, 0.42, 0.40, -0.008], [490.0, 35.0, 0.10]),
        }
    }
}

impl FromStr for Species {
    type Err = String;

    /// Takes any letter case and punctuation, as in `e-coli`.
    fn from_str(name: &str) -> Result<Self, String> {
        let letters = |name: &str| name.replace(|c: char| !c.is_alphabetic(), "").to_lowercase();
        Self::ALL.into_iter().find(|species| letters(species.name()) == letters(name)).ok_or_else(
            || {
                format!(
                    "{name:?} is none of the simulated {}",
                    Self::ALL.map(Self::name).join(", ")
                )
            },
        )
    }
}

impl TryFrom<String> for Species {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<Species> for &str {
    fn from(species: Species) -> Self {
        species.name()
    }
}

fn bump(nm: f32, centre: f32, width: f32) -> f32 {
    (-((nm - centre) / width).powi(2) / 2.0).exp()
}

impl Look {
    /// One that differs by chance; an `amount` of 1 is the difference between colonies.
    pub fn varied(self, amount: f32, rng: &mut ChaCha8Rng) -> Self {
        let [centre, width, depth] = self.pigment;
        Self {
            radius_mm: self.radius_mm * rng.factor(0.12 * amount),
            opacity: (self.opacity * rng.factor(0.06 * amount)).min(0.95),
            level: self.level * rng.factor(0.04 * amount),
            slope: self.slope + rng.normal(0.003 * amount),
            pigment: [centre, width, depth * rng.factor(0.1 * amount)],
        }
    }

    /// The reflectance of a layer so thick that no agar shows.
    pub fn reflectance(self, nm: f32) -> f32 {
        let [centre, width, depth] = self.pigment;
        (self.level + self.slope * (nm - 600.0) / 100.0) * (1.0 - depth * bump(nm, centre, width))
    }
}

/// Dark where haemoglobin absorbs, and as bright as `red` beyond 600 nm.
pub(super) fn agar(nm: f32, red: f32) -> f32 {
    let absorbed =
        0.3 * (bump(nm, 542.0, 12.0) + bump(nm, 577.0, 9.0)) + 0.4 * bump(nm, 415.0, 20.0);
    0.045 * (1.0 - absorbed) + red / (1.0 + ((612.0 - nm) / 11.0).exp())
}

/// A halogen lamp as the sensor sees it, at most 1.
pub(super) fn lamp(nm: f32) -> f32 {
    0.04 + 0.96 * bump(nm, 660.0, 125.0)
}
