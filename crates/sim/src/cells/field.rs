//! One field of view and its truth.

use bactolens_core::Labels;
use bactolens_imaging::bin;
use ndarray::Array2;

use super::layout::layers;
use super::raster::Raster;
use super::{Imaging, Settings, fluorescence, transmitted};
use crate::camera::Camera;
use crate::chip::SettingsError;
use crate::random::Seed;

/// The most electrons of a pixel at the usual level, which leaves room for brighter ones in 16 bits.
const FULL_WELL: f32 = 12_000.0;

/// A simulated image, and the cells in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Camera counts (row, column).
    pub image: Array2<u16>,
    /// The cells, from 1. Debris has no label, nor has a sliver of a cell at the edge or under another.
    pub labels: Labels,
    /// The cell of each label, in order.
    pub cells: Vec<Cell>,
}

/// One cell, in pixels. The part of it that is outside the field counts too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    /// The column of its middle.
    pub x: f32,
    /// The row of its middle.
    pub y: f32,
    /// From pole to pole along its spine.
    pub length: f32,
    /// Where it is widest.
    pub width: f32,
    /// The cluster that it grew in, from 0.
    pub cluster: usize,
}

/// What reaches the camera.
pub(super) struct Light {
    pub image: Array2<f32>,
    /// The usual brightness, and how far a cell's differs from its ground.
    pub level: f32,
    pub contrast: f32,
}

impl Field {
    /// The same settings and seed give the same field.
    pub fn new(settings: &Settings, seed: u64) -> Result<Self, SettingsError> {
        settings.check()?;
        let (seed, &Settings { rows, cols, width_px, .. }) = (Seed(seed), settings);
        let [lower, upper] = layers(settings, &mut seed.named("layout").stream());
        // Thin cells are drawn three times as large, so that each pixel still has a middle.
        let fine = if width_px < 6.0 && rows * cols <= 1 << 21 { 3 } else { 1 };
        let raster =
            |bodies| Raster::new(bodies, (rows * fine, cols * fine), width_px * fine as f32);
        let mut rasters = vec![raster(&lower)];
        rasters.extend((!upper.is_empty()).then(|| raster(&upper)));
        let rng = &mut seed.named("optics").stream();
        let Light { image, level, contrast } = match settings.imaging {
            Imaging::Filled | Imaging::Nucleoid | Imaging::Membrane => {
                fluorescence::light(&rasters, settings, rng)
            }
            Imaging::BrightField | Imaging::Phase | Imaging::Dic => {
                transmitted::light(&rasters, settings, rng)
            }
        };

        let electrons = (level / (settings.noise * contrast).powi(2))
            .min(FULL_WELL / level * contrast.recip().min(4.0) / 4.0);
        let (camera, mut counts) =
            (Camera::new(rows, cols, seed.named("camera")), Array2::zeros((rows, cols)));
        for (row, (light, mut counts)) in
            bin(image.view(), fine).rows().into_iter().zip(counts.rows_mut()).enumerate()
        {
            let (light, counts) =
                (light.to_slice().unwrap_or_default(), counts.as_slice_mut().unwrap_or_default());
            camera.record(light, electrons, (row, 0), seed.named("noise"), counts);
        }

        let owners = Array2::from_shape_fn((rows, cols), |(row, col)| {
            let at = |raster: &Raster| raster.body_at(row * fine + fine / 2, col * fine + fine / 2);
            rasters.get(1).and_then(at).map(|body| lower.len() + body).or_else(|| at(&rasters[0]))
        });
        let bodies = Vec::from_iter(lower.iter().chain(&upper));
        let mut areas = vec![0.0; bodies.len()];
        owners.iter().flatten().for_each(|&body| areas[body] += 1.0);
        let (mut cells, mut numbers) = (Vec::new(), vec![0; bodies.len()]);
        for (index, body) in bodies.iter().enumerate() {
            let width = 2.0 * body.radius * width_px;
            if areas[index] >= 0.25 * width * width {
                let middle =
                    [(body.spine.len() - 1) / 2, body.spine.len() / 2].map(|at| body.spine[at]);
                let shift = (fine / 2) as f32 / fine as f32;
                let [x, y] =
                    [0, 1].map(|axis| (middle[0][axis] + middle[1][axis]) / 2.0 * width_px - shift);
                let length = body.reach() * width_px + width;
                cells.push(Cell { x, y, length, width, cluster: body.cluster });
                numbers[index] = cells.len() as u32;
            }
        }
        let labels = Labels(owners.mapv(|owner| owner.map_or(0, |body| numbers[body])));
        Ok(Self { image: counts, labels, cells })
    }
}
