//! Photos of agar plates, on any agar and under any light, with all that gets in the way of a count.
//!
//! A [`Plate`] is fixed by its [`Settings`] and a seed. It is laid out in millimetres, so any
//! [`View`] of it can be drawn at any scale for the cost of its own pixels.
//!
//! ```
//! use bactolens_sim::plate::{Plate, Settings};
//!
//! let plate = Plate::new(&Settings { size: 400, colonies: Some(30), ..Settings::default() }, 1)?;
//! assert_eq!(plate.photo().dim(), (3, 400, 400));
//! assert_eq!(plate.colonies(&plate.frame()).len(), 30);
//! # Ok::<(), bactolens_core::Error>(())
//! ```

mod canvas;
mod clutter;
mod colour;
mod culture;
mod dish;
mod lens;
mod marks;
mod noise;
mod sowing;
mod strain;
mod writing;

use ndarray::{Array2, Array3};
use serde::{Deserialize, Serialize};

use self::canvas::Canvas;
pub use self::canvas::View;
use self::clutter::Clutter;
use self::culture::Culture;
use self::dish::Dish;
use self::lens::Lens;
use crate::chip::SettingsError;
use crate::cube::Species;
use crate::random::{Draw, Seed};

/// The outer radius of every dish.
pub const DISH_RADIUS_MM: f32 = 45.0;

/// The design of a plate. What it leaves open is drawn from the seed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The side of the photo in pixels, 128 to 8192; 1600 by default.
    pub size: usize,
    /// Up to 20,000. The more there are, the smaller they stay.
    pub colonies: Option<usize>,
    /// Species in equal numbers, each with one invented look, on blood agar that is lit from the
    /// front. With none, the colonies, the agar and the light may be any.
    pub species: Vec<Species>,
    /// Also draws colonies that can hardly be seen, crowds, lawns, empty plates and much clutter.
    pub extreme: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { size: 1600, colonies: None, species: Vec::new(), extreme: false }
    }
}

/// One colony as it was drawn, in the pixels of a view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColonyTruth {
    /// The column of its centre.
    pub x: f32,
    /// The row of its centre.
    pub y: f32,
    /// Its mean radius.
    pub radius: f32,
    /// What grew, if the settings named species.
    pub species: Option<Species>,
}

/// A view of a plate, and what is true of its pixels.
#[derive(Clone, Debug)]
pub struct Picture {
    /// Red, green and blue from 0 to 1 (channel, row, column).
    pub colours: Array3<f32>,
    /// The share of each pixel that a colony or a lawn covers.
    pub growth: Array2<f32>,
    /// The number of each pixel's colony, from 1; 0 on agar and on lawns.
    pub labels: Array2<u32>,
}

/// A dish with colonies, its surroundings, and the camera above it.
#[derive(Debug)]
pub struct Plate {
    frame: View,
    dish: Dish,
    culture: Culture,
    clutter: Clutter,
    lens: Lens,
}

impl Plate {
    /// Each seed has its own colonies, agar, light, clutter and camera.
    pub fn new(settings: &Settings, seed: u64) -> Result<Self, SettingsError> {
        SettingsError::check_ranges([
            ("size", settings.size as f64, 128.0..=8192.0),
            ("colonies", settings.colonies.unwrap_or(0) as f64, 0.0..=20_000.0),
        ])?;
        let rng = &mut Seed(seed).named("plate").stream();
        let dish = Dish::new(settings, rng);
        let size = settings.size as f32;
        let radius = size / 2.0 * rng.between(0.82, 0.97);
        let mut centre = || size / 2.0 + rng.within(0.6 * (size / 2.0 - radius));
        let frame = View {
            rows: settings.size,
            cols: settings.size,
            x: centre(),
            y: centre(),
            pixels_per_mm: radius / DISH_RADIUS_MM,
            squash: 1.0,
        };
        let (clutter, lens) =
            (Clutter::new(&dish, settings.extreme, rng), Lens::new(&dish, settings, rng));
        Ok(Self { frame, culture: Culture::new(settings, &dish, rng), clutter, lens, dish })
    }

    /// The view of the whole photo.
    pub fn frame(&self) -> View {
        self.frame
    }

    /// The whole photo in 8 bits (channel, row, column).
    pub fn photo(&self) -> Array3<u8> {
        self.draw(&self.frame).photo()
    }

    /// Every colony, inside the view or not, in the order of [`Picture::labels`].
    pub fn colonies(&self, view: &View) -> Vec<ColonyTruth> {
        self.culture.truth(view)
    }

    /// Places `[x, y]` in the view where there is something that might be taken for a colony.
    pub fn decoys(&self, view: &View) -> Vec<[f32; 2]> {
        self.clutter.places().map(|place| view.pixel(place)).collect()
    }

    /// Draws a view.
    pub fn draw(&self, view: &View) -> Picture {
        let mut canvas = Canvas::new(*view);
        self.dish.paint(&mut canvas);
        self.clutter.below.iter().for_each(|mark| mark.paint(&mut canvas));
        let (growth, labels) = self.culture.paint(&mut canvas, &self.dish);
        self.clutter.above.iter().for_each(|mark| mark.paint(&mut canvas));
        Picture { colours: self.lens.expose(&canvas), growth, labels }
    }
}

impl Picture {
    /// The colours in 8 bits.
    pub fn photo(&self) -> Array3<u8> {
        self.colours.mapv(|value| (255.0 * value + 0.5) as u8)
    }
}
