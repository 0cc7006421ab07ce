//! What lies on the conveyor.

use std::f32::consts::TAU;

use ndarray::Array2;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::spectra::{Look, agar};
use super::{Scan, Species};
use crate::camera::Camera;
use crate::chip::SettingsError;
use crate::random::{Draw, Seed};

const DISH_MM: f32 = 90.0;
/// The reflectance of the conveyor and of the dish's rim.
const BELT: f32 = 0.025;
const RIM: f32 = 0.45;

/// The design of a plate. The defaults are the paper's size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The lines of the scan, 64 to 8192; 600 by default. The dish fills the shorter side.
    pub rows: usize,
    /// The pixels of a line, 64 to 8192; 640 by default.
    pub cols: usize,
    /// Up to 2000; the paper's plates average 157. A crowded plate may get fewer.
    pub colonies: usize,
    /// The species, in equal numbers. All eight by default.
    pub species: Vec<Species>,
    /// The share of the colonies that are put against another; 0.2 by default.
    pub touching_share: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rows: 600,
            cols: 640,
            colonies: 160,
            species: Species::ALL.to_vec(),
            touching_share: 0.2,
        }
    }
}

/// One colony as it was drawn. Places and lengths are in pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct ColonyTruth {
    /// The column of its centre.
    pub x: f32,
    /// The row of its centre.
    pub y: f32,
    /// Its radius.
    pub radius: f32,
    /// What grew.
    pub species: Species,
    /// The reflectance at its top, agar included, in each band of the scan.
    pub reflectance: Vec<f32>,
}

/// One pixel: agar and at most one colony in these amounts, and grey light.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mixture {
    pub agar: f32,
    pub grey: f32,
    pub growth: f32,
    /// The column of [`Plate::own`]; 0 where there is no growth.
    pub colony: u32,
}

/// A dish of colonies on a dark conveyor, with a bright rim and a few reflections of the lamp.
#[derive(Debug)]
pub struct Plate {
    colonies: Vec<ColonyTruth>,
    pub(super) pixels: Array2<Mixture>,
    pub(super) wavelengths_nm: Vec<f64>,
    pub(super) agar: Vec<f32>,
    /// (band, 1 + colony): the colonies' reflectance without agar.
    pub(super) own: Array2<f32>,
    pub(super) camera: Camera,
    pub(super) seed: Seed,
}

impl Settings {
    fn check(&self) -> Result<(), SettingsError> {
        SettingsError::check_ranges([
            ("rows", self.rows as f64, 64.0..=8192.0),
            ("cols", self.cols as f64, 64.0..=8192.0),
            ("colonies", self.colonies as f64, 0.0..=2000.0),
            ("touching_share", self.touching_share, 0.0..=1.0),
        ])?;
        if self.species.is_empty() { Err(SettingsError::NoSpecies) } else { Ok(()) }
    }
}

impl Plate {
    /// Each seed has its own colonies, batch of agar and lamp.
    pub fn new(settings: &Settings, seed: u64) -> Result<Self, SettingsError> {
        settings.check()?;
        let (rows, cols, seed) = (settings.rows, settings.cols, Seed(seed).named("cube"));
        let mut rng = seed.named("plate").stream();
        // 125 of these lie from 430 to 780 nm.
        let wavelengths_nm: Vec<f64> =
            (0..145).map(|band| f64::from(4025 + 28 * band) / 10.0).collect();
        let red = 0.3 * rng.factor(0.04);
        let agar: Vec<f32> = wavelengths_nm.iter().map(|&nm| agar(nm as f32, red)).collect();
        let side = rows.min(cols) as f32;
        let centre = [rows, cols].map(|length| length as f32 / 2.0 + rng.within(0.01 * side));
        let dish = Disc { centre, radius: 0.46 * side };

        let mut pixels = dish.bare((rows, cols), &mut rng);
        let placed = dish.place(settings, &mut rng);
        let mut own = Array2::zeros((agar.len(), 1 + placed.len()));
        let mut colonies = Vec::new();
        for (&(disc, species, look), number) in placed.iter().zip(1..) {
            let spectrum = wavelengths_nm.iter().map(|&nm| look.reflectance(nm as f32));
            own.column_mut(number).assign(&ndarray::Array1::from_iter(spectrum));
            disc.grow(look, number as u32, &mut pixels);
            let top = pixels[disc.centre.map(|at| at.round() as usize)];
            let mixed =
                agar.iter().zip(own.column(number)).map(|(a, o)| top.agar * a + top.growth * o);
            let (Disc { centre: [y, x], radius }, reflectance) = (disc, mixed.collect());
            colonies.push(ColonyTruth { x, y, radius, species, reflectance });
        }
        for _ in 0..4 {
            let glare = Disc { centre: dish.spot(&mut rng), radius: rng.random_range(3.0..6.0) };
            glare.paint(&mut pixels, |pixel, off| pixel.grey += 2.5 * (-6.0 * off * off).exp());
        }
        let camera = Camera::new(1, cols, seed.named("camera"));
        Ok(Self { colonies, pixels, wavelengths_nm, agar, own, camera, seed })
    }

    /// What was drawn.
    pub fn colonies(&self) -> &[ColonyTruth] {
        &self.colonies
    }

    /// The raw counts of the plate, from a sensor of 14 bits.
    pub fn scan(&self) -> Scan<'_> {
        Scan::new(self, None)
    }

    /// Some lines of a perfect white standard.
    pub fn white(&self) -> Scan<'_> {
        Scan::new(self, Some(1.0))
    }

    /// Some lines with the shutter closed.
    pub fn dark(&self) -> Scan<'_> {
        Scan::new(self, Some(0.0))
    }
}

#[derive(Clone, Copy, Debug)]
struct Disc {
    /// (row, column)
    centre: [f32; 2],
    radius: f32,
}

impl Disc {
    fn distance(self, [row, col]: [f32; 2]) -> f32 {
        (row - self.centre[0]).hypot(col - self.centre[1])
    }

    fn towards(self, distance: f32, rng: &mut ChaCha8Rng) -> [f32; 2] {
        let (sin, cos) = rng.random_range(0.0..TAU).sin_cos();
        [self.centre[0] + distance * sin, self.centre[1] + distance * cos]
    }

    fn spot(self, rng: &mut ChaCha8Rng) -> [f32; 2] {
        self.towards(self.radius * rng.random::<f32>().sqrt(), rng)
    }

    /// Calls `change` on the pixels in it or half a pixel beyond, with their distance in radii.
    fn paint(self, pixels: &mut Array2<Mixture>, change: impl Fn(&mut Mixture, f32)) {
        let [rows, cols] =
            self.centre.map(|at| (at - self.radius) as usize..=(at + self.radius) as usize + 1);
        for at in rows.flat_map(|row| cols.clone().map(move |col| [row, col])) {
            let distance = self.distance(at.map(|at| at as f32));
            if let Some(pixel) = pixels.get_mut(at).filter(|_| distance < self.radius + 0.5) {
                change(pixel, distance / self.radius);
            }
        }
    }

    /// This dish without colonies. Its agar is thicker on one side.
    fn bare(self, size: (usize, usize), rng: &mut ChaCha8Rng) -> Array2<Mixture> {
        let tilt = [(); 2].map(|()| rng.within(0.04) / self.radius);
        Array2::from_shape_fn(size, |(row, col)| {
            let at = [row as f32, col as f32];
            let within = |radius: f32| (radius - self.distance(at) + 0.5).clamp(0.0, 1.0);
            let (inner, outer) = (within(self.radius), within(1.025 * self.radius + 1.0));
            let depth = 1.0 + (0..2).map(|a| tilt[a] * (at[a] - self.centre[a])).sum::<f32>();
            let grey = RIM * (outer - inner) + BELT * (1.0 - outer);
            Mixture { agar: inner * depth, grey, ..Mixture::default() }
        })
    }

    /// The colonies on this dish. No two overlap by more than a third of the smaller one's radius.
    fn place(self, settings: &Settings, rng: &mut ChaCha8Rng) -> Vec<(Self, Species, Look)> {
        let strains: Vec<_> =
            settings.species.iter().map(|&s| (s, s.look().varied(0.4, rng))).collect();
        let mut placed: Vec<(Self, Species, Look)> = Vec::new();
        for &(species, strain) in strains.iter().cycle().take(settings.colonies) {
            let look = strain.varied(1.0, rng);
            let radius = (look.radius_mm * 2.0 * self.radius / DISH_MM).max(3.0);
            let touches = !placed.is_empty() && rng.random_bool(settings.touching_share);
            let tries = (0..100).map(|_| match touches {
                true => {
                    let other = placed[rng.random_range(0..placed.len())].0;
                    other.towards(other.radius + radius - 0.3 * radius.min(other.radius), rng)
                }
                false => self.spot(rng),
            });
            let is_free = |&centre: &[f32; 2]| {
                let least = |other: f32| {
                    other + radius + if touches { -radius.min(other) / 3.0 } else { 3.0 }
                };
                self.distance(centre) + radius + 4.0 < self.radius
                    && placed.iter().all(|(other, ..)| other.distance(centre) > least(other.radius))
            };
            let centre = { tries }.find(is_free);
            placed.extend(centre.map(|centre| (Self { centre, radius }, species, look)));
        }
        placed
    }

    /// A dome, through which more of the agar shows towards the edge.
    fn grow(self, look: Look, colony: u32, pixels: &mut Array2<Mixture>) {
        self.paint(pixels, |pixel, off| {
            let covered = ((1.0 - off) * self.radius + 0.5).clamp(0.0, 1.0);
            let growth = look.opacity * covered * (1.0 - 0.8 * off.powi(4)).max(0.0).sqrt();
            if growth > pixel.growth {
                let agar = pixel.agar / (1.0 - pixel.growth) * (1.0 - growth);
                *pixel = Mixture { agar, growth, colony, ..*pixel };
            }
        });
    }
}
