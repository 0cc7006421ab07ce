//! Close-ups of single colonies, of any number of invented strains.
//!
//! ```
//! use bactolens_sim::colonies::{Batch, Settings, Strain};
//!
//! let batch = Batch::new(&Settings { size: 128, ..Settings::default() }, 7)?;
//! let colony = batch.colony(Strain(2), 0);
//! assert_eq!((colony.pixels.dim(), Strain(2).to_string().as_str()), ((3, 128, 128), "strain02"));
//! # Ok::<(), bactolens_core::Error>(())
//! ```

mod look;

use std::fmt;

use bactolens_core::{Photo, Result, Sample};
use ndarray::{Array2, Array3};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use self::look::Look;
use crate::random::{Draw, Seed};

/// An invented strain, whose number alone decides how it looks. It prints as `strain07`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Strain(pub usize);

impl fmt::Display for Strain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "strain{:02}", self.0)
    }
}

/// How colonies are lit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Light {
    /// From behind, so that they are dark on bright agar.
    BrightField,
    /// From the side, so that they shine on dark agar.
    DarkField,
}

/// The design of a [`Batch`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The pixels along each side of a photo, from 32 to 4096; 320 shows the finest texture.
    pub size: usize,
    /// Bright field by default.
    pub light: Light,
    /// How far a colony strays from its strain's look, from 0 (not at all) to 1 (as far as strains
    /// lie apart). The default, 0.2, lets a poor classifier confuse strains.
    pub variation: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { size: 320, light: Light::BrightField, variation: 0.2 }
    }
}

/// The colonies that are grown and photographed on one day, which share their agar and lamp.
#[derive(Clone, Debug)]
pub struct Batch {
    settings: Settings,
    seed: Seed,
    /// The linear light of bare agar in the middle of the frame.
    agar: [f32; 3],
    /// A factor on every radius.
    growth: f32,
}

/// One photo and its truth.
#[derive(Clone, Debug, PartialEq)]
pub struct Colony {
    /// Red, green and blue (channel, row, column), as a camera saves them.
    pub pixels: Array3<u8>,
    /// The column of its centre.
    pub x: f32,
    /// The row of its centre.
    pub y: f32,
    /// The radius of a disk of its area, in pixels.
    pub radius: f32,
}

impl Colony {
    /// The photo as classifiers take it.
    pub fn photo(&self) -> Photo {
        Photo::new(self.pixels.mapv(|value| f32::from(value) / 255.0))
    }
}

impl Batch {
    /// Fails if a setting is out of range.
    pub fn new(settings: &Settings, seed: u64) -> Result<Self> {
        let &Settings { size, light, variation } = settings;
        if !(32..=4096).contains(&size) {
            return Err(format!("size is {size}, but must be from 32 to 4096").into());
        }
        if !(0.0..=1.0).contains(&variation) {
            return Err(format!("variation is {variation}, but must be from 0 to 1").into());
        }
        let seed = Seed(seed).named("colonies");
        let mut rng = seed.stream();
        let lamp = rng.factor(0.04);
        let agar = match light {
            Light::BrightField => [0.8, 0.56, 0.42],
            Light::DarkField => [0.035, 0.028, 0.03],
        };
        let agar = agar.map(|it| it * lamp * rng.factor(0.02));
        Ok(Self { settings: settings.clone(), seed, agar, growth: rng.factor(0.03) })
    }

    /// Grows and photographs one replicate of a strain.
    pub fn colony(&self, strain: Strain, replicate: usize) -> Colony {
        let Settings { size, light, variation } = self.settings;
        let mut rng = self.seed.branch(strain.0).branch(replicate).stream();
        let look = Look::new(strain, variation, &mut rng);
        let side = size as f32;
        let radius = side * look.radius * self.growth;
        let [x, y] = [(); 2].map(|()| side * (0.5 + rng.within(0.04)));
        let heights = Array2::from_shape_fn((size, size), |(row, col)| {
            look.height((col as f32 - x) / radius, (row as f32 - y) / radius)
        });

        let fall = rng.random_range(0.1..0.3);
        let mut pixels = Array3::zeros((3, size, size));
        for ((row, col), &height) in heights.indexed_iter() {
            let rise = |down: usize, across: usize| {
                heights[[(row + down).min(size - 1), (col + across).min(size - 1)]] - height
            };
            // A slope bends light out of the lens, or in a dark field, into it.
            let bent = 1.0 - (-0.12 * radius * rise(1, 0).hypot(rise(0, 1))).exp();
            let off_axis = (row as f32 / side - 0.5).powi(2) + (col as f32 / side - 0.5).powi(2);
            for channel in 0..3 {
                let (agar, passed) = (self.agar[channel], (-look.pigment[channel] * height).exp());
                let linear = match light {
                    Light::BrightField => agar * passed * (1.0 - 0.6 * bent),
                    Light::DarkField => agar + passed * (0.6 * height.min(1.0) + 0.3 * bent),
                };
                let encoded = (linear * (1.0 - fall * off_axis)).powf(1.0 / 2.2);
                pixels[[channel, row, col]] = u8::from_f32(255.0 * encoded + rng.normal(1.5));
            }
        }
        let area = heights.iter().filter(|&&height| height > 0.0).count() as f32;
        Colony { pixels, x, y, radius: (area / std::f32::consts::PI).sqrt() }
    }
}
