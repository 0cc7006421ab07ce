//! The seven species, and how each grows and divides.

use std::fmt;
use std::str::FromStr;

use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::random::Draw;

/// A species of Hallström et al. It prints, parses and serialises as its [name](Self::name).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
pub enum Species {
    /// *Escherichia coli*, a rod.
    EColi,
    /// *Klebsiella pneumoniae*, a rod whose daughters part slowly.
    KPneumoniae,
    /// *Pseudomonas aeruginosa*, a thin rod, often curved.
    PAeruginosa,
    /// *Enterococcus faecalis*, an oval coccus in chains.
    EFaecalis,
    /// *Acinetobacter baumannii*, a short, thick rod.
    ABaumannii,
    /// *Proteus mirabilis*, a rod that divides unevenly and snaps apart.
    PMirabilis,
    /// *Staphylococcus aureus*, a round coccus.
    SAureus,
}

/// A name that is not one of the seven.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a simulated species: expected one of {names}", names = Species::ALL.map(Species::name).join(", "))]
pub struct UnknownSpecies(pub String);

/// The typical cell of a species or a lineage.
#[derive(Clone, Copy, Debug)]
pub(super) struct Biology {
    pub doubling_min: f32,
    pub width_um: f32,
    /// The length added from birth to division, which is also the mean length at birth.
    pub added_um: f32,
    /// The standard deviation of the septum's place, as a share of the length.
    pub asymmetry: f32,
    /// The share of the cell cycle in which the septum closes.
    pub constricting: f32,
    /// How long daughters stay joined.
    pub attached_min: f32,
    /// How far the new poles jump sideways as they part.
    pub snap_um: f32,
    /// The standard deviation of the curvature, per micrometre.
    pub curvature: f32,
    /// The share of its growth that the drug at its position takes away in the end.
    pub inhibition: f32,
    /// How much of each [dye](super::DYES) it takes up.
    pub dyes: [f32; 4],
}

impl Species {
    /// All seven.
    pub const ALL: [Self; 7] = [
        Self::EColi,
        Self::KPneumoniae,
        Self::PAeruginosa,
        Self::EFaecalis,
        Self::ABaumannii,
        Self::PMirabilis,
        Self::SAureus,
    ];

    /// The usual short name, such as `E. coli`.
    pub fn name(self) -> &'static str {
        match self {
            Self::EColi => "E. coli",
            Self::KPneumoniae => "K. pneumoniae",
            Self::PAeruginosa => "P. aeruginosa",
            Self::EFaecalis => "E. faecalis",
            Self::ABaumannii => "A. baumannii",
            Self::PMirabilis => "P. mirabilis",
            Self::SAureus => "S. aureus",
        }
    }

    /// Plausible values for rich medium at 37 °C, in the order of the fields.
    pub(super) fn biology(self) -> Biology {
        let row = match self {
            Self::EColi => [26.0, 0.99, 2.5, 0.025, 0.35, 3.0, 0.05, 0.02],
            Self::KPneumoniae => [22.0, 1.02, 2.4, 0.035, 0.5, 10.0, 0.0, 0.02],
            Self::PAeruginosa => [38.0, 0.72, 1.9, 0.035, 0.3, 1.0, 0.15, 0.2],
            Self::EFaecalis => [33.0, 0.8, 1.0, 0.02, 0.8, 30.0, 0.0, 0.0],
            Self::ABaumannii => [31.0, 1.08, 1.55, 0.03, 0.55, 14.0, 0.0, 0.01],
            Self::PMirabilis => [31.0, 0.96, 2.45, 0.07, 0.22, 0.0, 0.25, 0.02],
            Self::SAureus => [29.0, 0.98, 0.9, 0.015, 0.6, 3.0, 0.3, 0.0],
        };
        Biology {
            doubling_min: row[0],
            width_um: row[1],
            added_um: row[2],
            asymmetry: row[3],
            constricting: row[4],
            attached_min: row[5],
            snap_um: row[6],
            curvature: row[7],
            inhibition: 0.0,
            dyes: [0.0; 4],
        }
    }
}

impl Biology {
    /// A relative whose pace and length differ by about the share `spread`, and its width by half.
    pub fn vary(self, spread: f32, rng: &mut ChaCha8Rng) -> Self {
        Self {
            doubling_min: self.doubling_min * rng.factor(spread),
            width_um: self.width_um * rng.factor(spread / 2.0),
            added_um: self.added_um * rng.factor(spread),
            constricting: (self.constricting * rng.factor(spread)).min(1.0),
            ..self
        }
    }
}

impl fmt::Display for Species {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Species {
    type Err = UnknownSpecies;

    /// Letter case, spaces and punctuation do not matter, so `ecoli` will do.
    fn from_str(name: &str) -> Result<Self, UnknownSpecies> {
        let letters = |name: &str| name.replace(|c: char| !c.is_alphabetic(), "").to_lowercase();
        let found = Self::ALL.into_iter().find(|species| letters(species.name()) == letters(name));
        found.ok_or_else(|| UnknownSpecies(name.into()))
    }
}

impl TryFrom<String> for Species {
    type Error = UnknownSpecies;

    fn try_from(name: String) -> Result<Self, UnknownSpecies> {
        name.parse()
    }
}

impl From<Species> for &str {
    fn from(species: Species) -> Self {
        species.name()
    }
}
