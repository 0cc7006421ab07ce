//! Discs of known spectra, and a noisy 12-bit camera with an uneven lamp.

use bactolens_core::{Bands, MemoryCube};
use bactolens_spectral::{Plate, Reflectance, Settings, White};
use ndarray::Array3;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// Reflectance as a function of nm.
pub type Material = fn(f32) -> f32;

pub const BLOOD: Material = |nm| 0.06 + 0.15 * (1.0 + ((nm - 605.0) / 25.0).tanh());
pub const CREAM: Material = |nm| 0.30 + 0.0006 * (nm - 430.0);
pub const GOLD: Material = |nm| 0.35 + 0.15 * ((nm - 510.0) / 40.0).tanh();
pub const GREEN: Material = |nm| 0.25 + 0.08 * ((nm - 430.0) / 60.0).sin();
pub const GREY: Material = |_| 0.5;
/// Barely brighter than blood agar, and only in the blue and green.
pub const FAINT: Material = |nm| BLOOD(nm) + 0.04 / (1.0 + ((nm - 580.0) / 20.0).exp());
/// The same as blood agar up to well beyond 520 nm.
pub const HIDDEN: Material = |nm| BLOOD(nm) - 0.2 / (1.0 + ((700.0 - nm) / 20.0).exp());

pub const BANDS: usize = 82;

pub fn nm(band: usize) -> f32 {
    400.0 + 5.0 * band as f32
}

/// Column, row, radius and what it is made of.
pub type Disc = (f32, f32, f32, Material);

/// Lone colonies, a touching pair of one species and one of two, a chain, and one at the rim.
pub const COLONIES: [Disc; 13] = [
    (60.0, 35.0, 7.0, CREAM),
    (100.0, 30.0, 3.0, GOLD),
    (125.0, 50.0, 6.0, FAINT),
    (35.0, 65.0, 6.0, HIDDEN),
    (70.0, 62.0, 8.0, GREEN),
    (83.0, 66.0, 8.0, GREEN),
    (110.0, 85.0, 9.0, GOLD),
    (122.0, 93.0, 7.0, GREY),
    (45.0, 100.0, 5.0, CREAM),
    (54.0, 103.0, 5.0, CREAM),
    (63.0, 107.0, 5.0, GREEN),
    (90.0, 120.0, 11.0, GREY),
    (152.0, 75.0, 6.0, GOLD),
];

pub struct Scene {
    pub rows: usize,
    pub cols: usize,
    pub ground: Material,
    /// Each is drawn over those before it, with an edge that is blurred over two pixels.
    pub discs: Vec<Disc>,
    /// Column, row, width and height of bells of grey light.
    pub glare: Vec<[f32; 4]>,
}

impl Scene {
    /// A dish with a rim on a belt.
    pub fn dish(belt: Material, rim: Material, agar: Material, colonies: &[Disc]) -> Self {
        let discs = [&[(90.0, 78.0, 74.0, rim), (90.0, 78.0, 69.0, agar)], colonies].concat();
        Self { rows: 160, cols: 180, ground: belt, discs, glare: Vec::new() }
    }

    /// Agar from border to border.
    pub fn crop(agar: Material, colonies: &[Disc]) -> Self {
        Self { rows: 140, cols: 160, ground: agar, discs: colonies.to_vec(), glare: Vec::new() }
    }

    pub fn counts(&self) -> Array3<u16> {
        let spectrum =
            |material: Material| ndarray::Array1::from_iter((0..BANDS).map(nm).map(material));
        let mut all = Array3::zeros((self.rows, BANDS, self.cols));
        let (ground, spectra) =
            (spectrum(self.ground), Vec::from_iter(self.discs.iter().map(|d| spectrum(d.3))));
        for (row, col) in ndarray::indices((self.rows, self.cols)) {
            let apart = |x: f32, y: f32| (col as f32 - x).hypot(row as f32 - y);
            let mut pixel = all.slice_mut(ndarray::s![row, .., col]);
            pixel.assign(&ground);
            for (&(x, y, radius, _), own) in self.discs.iter().zip(&spectra) {
                let share = ((radius - apart(x, y)) / 2.0 + 0.5).min(1.0);
                if share > 0.0 {
                    pixel.zip_mut_with(own, |value, own| *value += share * (own - *value));
                }
            }
            let bell =
                |&[x, y, width, height]: &[f32; 4]| height * (-(apart(x, y) / width).powi(2)).exp();
            pixel += self.glare.iter().map(bell).sum::<f32>();
        }
        record(&all, 1)
    }

    pub fn plate(&self) -> Plate {
        analyse(self.counts(), reference(1.0, self.cols), reference(0.0, self.cols))
    }
}

pub fn record(reflectance: &Array3<f32>, seed: u64) -> Array3<u16> {
    let (mut rng, cols) = (ChaCha8Rng::seed_from_u64(seed), reflectance.dim().2);
    Array3::from_shape_fn(reflectance.dim(), |at @ (_, band, col)| {
        let lamp = (500.0 + 36.0 * band as f32) * (1.0 - (col as f32 / cols as f32 - 0.4).powi(2));
        let dark = 90.0 + ((col * 7 + band * 3) % 23) as f32;
        (dark + lamp * reflectance[at] + 6.0 * rng.sample::<f32, _>(StandardNormal)).min(4095.0)
            as u16
    })
}

pub fn reference(level: f32, cols: usize) -> Array3<u16> {
    record(&Array3::from_elem((8, BANDS, cols), level), 2 + level as u64)
}

pub fn cube<T: bactolens_core::Sample>(samples: Array3<T>) -> MemoryCube<T> {
    MemoryCube::new(samples, Some((0..BANDS).map(|band| nm(band).into()).collect()))
}

pub fn analyse(counts: Array3<u16>, white: Array3<u16>, dark: Array3<u16>) -> Plate {
    let [counts, white, dark] = [counts, white, dark].map(cube);
    let reflectance = Reflectance::new(&counts, White::Scan(&white), Some(&dark)).unwrap();
    Plate::new(&reflectance, &Settings::default()).unwrap()
}

/// Checks that there are just these colonies, each within 0.01 of its reflectance in every band.
#[track_caller]
pub fn assert_finds(plate: &Plate, colonies: &[Disc]) {
    let places: Vec<_> = plate.colonies.iter().map(|c| (c.x.round(), c.y.round())).collect();
    assert_eq!(places.len(), colonies.len(), "{places:?} {:?}", plate.notes);
    let mut worst = 0.0f32;
    for &(x, y, radius, material) in colonies {
        let near = |colony: &&bactolens_spectral::Colony| {
            (colony.x as f32 - x).hypot(colony.y as f32 - y) < 1.0 + radius / 4.0
        };
        let found =
            plate.colonies.iter().find(near).unwrap_or_else(|| panic!("{x}, {y}: {places:?}"));
        let Bands::At(wavelengths) = &*found.signature.bands else { panic!("no wavelengths") };
        for (&nm, value) in wavelengths.iter().zip(&found.signature.values) {
            let error = (value - material(nm as f32)).abs();
            assert!(error < 0.01, "the colony at {x}, {y} is off by {error} at {nm} nm");
            worst = worst.max(error);
        }
    }
    println!("the largest error is {worst}");
}
