//! What to simulate.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::chip::SettingsError;
use crate::random::{Draw, Seed};

/// The design of one field of view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The height, 16 to 4096 pixels; 512 by default.
    pub rows: usize,
    /// The width, likewise.
    pub cols: usize,
    /// The number of cells on the slide, up to a million; fewer if there is no room. 120 by default.
    pub cells: usize,
    /// Clusters have from 1 to this many cells, evenly; 10 by default. Hundreds give monolayers.
    pub largest_cluster: usize,
    /// About the share of cells that lie on top of others, 0 to 0.5; none by default.
    pub overlap: f32,
    /// The usual width of a cell, 3 to 100 pixels; 10 by default.
    pub width_px: f32,
    /// Rods by default.
    pub shape: Shape,
    /// Filled fluorescent cells by default.
    pub imaging: Imaging,
    /// How much dust and other dirt there is, 0 to 1; 0.2 by default.
    pub debris: f32,
    /// How far parts of the field are out of focus, 0 to 1; 0.2 by default.
    pub defocus: f32,
    /// How uneven the light and the ground are, 0 to 1; 0.3 by default.
    pub uneven: f32,
    /// The deviation of the noise over a cell's contrast, 0.01 to 0.5; 0.05 by default.
    pub noise: f32,
}

/// The form of the cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    /// From short to six widths long, and some dividing.
    Rods,
    /// Bent rods of up to about 30 widths.
    Filaments,
    /// Round cells, alone, in pairs and in bunches.
    Cocci,
    /// Rods or ovals that stay joined end to end.
    Chains,
    /// All of these, of different widths.
    Mixed,
}

/// How the cells are seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Imaging {
    /// Fluorescence of the whole cytoplasm.
    Filled,
    /// Fluorescence of the DNA, over a faint cytoplasm.
    Nucleoid,
    /// Fluorescence of the membrane and the septum.
    Membrane,
    /// Transmitted light, on either side of the focus or through stained cells.
    BrightField,
    /// Dark cells with a halo.
    Phase,
    /// Differential interference contrast: cells in relief.
    Dic,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rows: 512,
            cols: 512,
            cells: 120,
            largest_cluster: 10,
            overlap: 0.0,
            width_px: 10.0,
            shape: Shape::Rods,
            imaging: Imaging::Filled,
            debris: 0.2,
            defocus: 0.2,
            uneven: 0.3,
            noise: 0.05,
        }
    }
}

impl Settings {
    /// Any kind of field, from empty to confluent, that is `widths` cell widths square.
    pub fn random(widths: f32, seed: u64) -> Self {
        use Imaging::{BrightField, Dic, Filled, Membrane, Nucleoid, Phase};
        use Shape::{Chains, Cocci, Filaments, Mixed, Rods};
        let rng = &mut Seed(seed).named("settings").stream();
        let imaging = rng.weighted(&[
            (Filled, 6),
            (Nucleoid, 1),
            (Membrane, 4),
            (BrightField, 3),
            (Phase, 5),
            (Dic, 1),
        ]);
        let round = if imaging == Membrane { 12 } else { 3 };
        let shape =
            rng.weighted(&[(Rods, 10), (Filaments, 2), (Cocci, round), (Chains, 2), (Mixed, 2)]);
        let width_px =
            if rng.random_bool(0.15) { rng.scale(3.5, 8.0) } else { rng.scale(8.0, 14.0) };
        let room = widths * widths / if shape == Cocci { 1.5 } else { 3.5 };
        let (cells, largest_cluster) = match rng.random_range(0..20) {
            0 | 1 => (0.0, 1.0),
            2..=6 => (room * rng.scale(0.03, 0.3), rng.scale(1.0, 5.0)),
            7..=13 => (room * rng.scale(0.15, 0.6), rng.scale(4.0, 40.0)),
            _ => (room * rng.scale(0.4, 1.3), 2.0 * room),
        };
        // Without cells to go by, dirt of another scale could not be told from them.
        let width_px = if cells == 0.0 { Self::default().width_px } else { width_px };
        let piled = if imaging == Filled { 0.4 } else { 0.1 };
        let side = (widths * width_px) as usize;
        Self {
            rows: side,
            cols: side,
            cells: cells.ceil() as usize,
            largest_cluster: largest_cluster.round() as usize,
            overlap: if shape != Filaments && rng.random_bool(piled) {
                rng.scale(0.05, 0.3)
            } else {
                0.0
            },
            width_px,
            shape,
            imaging,
            debris: rng.random::<f32>().powi(if cells == 0.0 { 1 } else { 2 }),
            defocus: rng.random::<f32>().powi(2),
            uneven: rng.random(),
            noise: rng.scale(0.01, 0.02 * width_px),
        }
    }

    pub(super) fn check(&self) -> Result<(), SettingsError> {
        SettingsError::check_ranges([
            ("rows", self.rows as f64, 16.0..=4096.0),
            ("cols", self.cols as f64, 16.0..=4096.0),
            ("cells", self.cells as f64, 0.0..=1e6),
            ("largest_cluster", self.largest_cluster as f64, 1.0..=1e6),
            ("overlap", self.overlap.into(), 0.0..=0.5),
            ("width_px", self.width_px.into(), 3.0..=100.0),
            ("debris", self.debris.into(), 0.0..=1.0),
            ("defocus", self.defocus.into(), 0.0..=1.0),
            ("uneven", self.uneven.into(), 0.0..=1.0),
            ("noise", self.noise.into(), f64::from(0.01_f32)..=0.5),
        ])
    }
}
