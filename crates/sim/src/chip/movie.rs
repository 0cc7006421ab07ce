//! The frames of one position, drawn on demand.

use std::sync::OnceLock;

use bactolens_core::{Plane, PlaneIndex, Region, Result, Stack, StackInfo};
use bactolens_imaging::{Point, Shift, Window, gaussian_blur};
use ndarray::Array2;

use super::cell::Body;
use super::layout::{Layout, Place};
use super::optics::{Exposure, Mote, Optics, bump};
use super::sprite::{Canvas, Ink, RUN, Sprite};
use super::stage::Stage;
use super::structure;
use crate::random::Seed;

/// The channels, in order.
pub(super) const CHANNELS: [&str; 2] = ["phase", "fluorescence"];
const PHASE: usize = 0;
/// A frame is drawn in tiles of this size, which stay in the processor's cache.
const TILE_ROWS: usize = 200;
const TILE_COLS: usize = 512;
/// More than the widest blur reaches.
const BLUR_REACH_UM: f64 = 1.0;
/// Fluorescence is dimmer than phase contrast and blurred more, and the medium glows a little.
const GLOW_LIGHT: f32 = 0.15;
pub(super) const GLOW_BLUR: f32 = 1.2;
const GLOW_BACKGROUND: f32 = 0.04;

pub(super) struct Movie<'a> {
    pub info: StackInfo,
    pub layout: &'a Layout,
    pub optics: &'a Optics,
    pub stage: Stage,
    pub exposures: Vec<Exposure>,
    /// By trap, then frame.
    pub cells: Vec<Vec<Vec<Body>>>,
    /// By trap: the natural logarithm of its cells' lengthening from each frame to the next.
    pub growth: Vec<Vec<f32>>,
    pub seed: Seed,
    /// The bare chip as it lies in frame 0, with a border for all that drifts into view.
    pub chip: OnceLock<Array2<f32>>,
}

/// What one image shows, and how it is taken.
pub(super) struct Shot {
    pub sprites: Vec<Sprite>,
    pub exposure: Exposure,
    pub noise: Seed,
}

impl Movie<'_> {
    fn border(&self) -> usize {
        let drifts = self.stage.drift.iter().map(|shift| shift.rows.abs().max(shift.cols.abs()));
        (drifts.fold(0.0, f64::max) + BLUR_REACH_UM / self.layout.pixel_size_um) as usize
    }

    /// The bare chip in part of one frame.
    fn bare(&self, frame: usize, corner: Point, (rows, cols): (usize, usize)) -> Array2<f32> {
        let border = self.border();
        let inset = Shift { rows: border as f64, cols: border as f64 };
        let chip = self.chip.get_or_init(|| {
            let size = (self.layout.rows + 2 * border, self.layout.cols + 2 * border);
            let pose = self.stage.pose.shifted(inset);
            structure::draw(self.layout, self.optics, pose, size, self.seed.named("chip"))
        });
        Window::upright(corner + (inset - self.stage.drift[frame]), rows, cols).sample(chip.view())
    }

    /// The cells of each trap, on a chip that has moved by `shift` since frame 0.
    pub fn sprites<'c>(
        &self,
        traps: impl Iterator<Item = &'c Vec<Body>>,
        shift: Shift,
        ink: impl Fn(&Body) -> Ink,
    ) -> Vec<Sprite> {
        let (pose, ink) = (self.stage.pose.shifted(shift), &ink);
        let sprites = traps.enumerate().flat_map(|(trap, cells)| {
            let mouth =
                Place { across: self.layout.trap_centre(trap), along: self.layout.trap_length_um };
            cells.iter().map(move |body| Sprite::new(body, mouth, &pose, ink(body)))
        });
        sprites.collect()
    }

    /// Draws a region. `backdrop` gives what lies behind the cells, from a corner and of a size.
    pub fn record(
        &self,
        shot: &Shot,
        region: Region,
        backdrop: impl Fn(Point, (usize, usize)) -> Array2<f32>,
    ) -> Result<Plane> {
        let electrons = self.optics.electrons * shot.exposure.lamp;
        let sigma = shot.exposure.blur_um / self.layout.pixel_size_um as f32;
        let margin = (3.0 * sigma).ceil() as usize;
        let mut counts = vec![0u16; region.rows * region.cols];
        for tile in tiles(region) {
            let [top, left] = [tile.top, tile.left].map(|at| at as isize - margin as isize);
            let size =
                (tile.rows + 2 * margin, (tile.cols + 2 * margin + RUN).next_multiple_of(RUN));
            let brightness = backdrop(Point { x: left as f64, y: top as f64 }, size);
            let mut canvas = Canvas { brightness, top, left };
            for sprite in &shot.sprites {
                sprite.draw(&mut canvas);
            }
            for mote in &self.optics.dust {
                cast_shadow(&mut canvas, mote);
            }
            let blurred = gaussian_blur(canvas.brightness.view(), sigma);
            for (row, line) in
                (tile.top..).zip(blurred.rows().into_iter().skip(margin).take(tile.rows))
            {
                let start = (row - region.top) * region.cols + tile.left - region.left;
                self.optics.camera.record(
                    &line.to_slice().unwrap_or_default()[margin..],
                    electrons,
                    (row, tile.left),
                    shot.noise,
                    &mut counts[start..][..tile.cols],
                );
            }
        }
        Ok(Array2::from_shape_vec((region.rows, region.cols), counts)?.into())
    }
}

fn cast_shadow(canvas: &mut Canvas, mote: &Mote) {
    let [x, y, radius] = [mote.centre.x, mote.centre.y, mote.radius_px].map(|value| value as f32);
    let [rows, cols] = canvas.around([x, y], [radius; 2]);
    for row in rows {
        let down = (canvas.top + row as isize) as f32 - y;
        for col in cols.clone() {
            let right = (canvas.left + col as isize) as f32 - x;
            let distance = (down * down + right * right).sqrt();
            canvas.brightness[[row, col]] *= 1.0 - mote.shadow * bump(distance / radius);
        }
    }
}

impl Stack for Movie<'_> {
    fn info(&self) -> &StackInfo {
        &self.info
    }

    fn region(&self, index: PlaneIndex, region: Region) -> Result<Plane> {
        self.info.shape.check(index, region)?;
        let PlaneIndex { frame, channel, .. } = index;
        let (cells, drift) = (self.cells.iter().map(|trap| &trap[frame]), self.stage.drift[frame]);
        let exposure @ Exposure { blur_um, lamp } = self.exposures[frame];
        let noise = self.seed.named(CHANNELS[channel]).branch(frame);
        if channel == PHASE {
            let sprites = self.sprites(cells, drift, |body| Ink::phase(body, self.optics));
            let shot = Shot { sprites, exposure, noise };
            self.record(&shot, region, |corner, size| self.bare(frame, corner, size))
        } else {
            let exposure = Exposure { blur_um: GLOW_BLUR * blur_um, lamp: GLOW_LIGHT * lamp };
            let shot =
                Shot { sprites: self.sprites(cells, drift, Ink::fluorescence), exposure, noise };
            self.record(&shot, region, |_, size| Array2::from_elem(size, GLOW_BACKGROUND))
        }
    }
}

fn tiles(region: Region) -> impl Iterator<Item = Region> {
    let spans = |start: usize, length: usize, most: usize| {
        (0..length).step_by(most).map(move |offset| (start + offset, most.min(length - offset)))
    };
    spans(region.top, region.rows, TILE_ROWS).flat_map(move |(top, rows)| {
        spans(region.left, region.cols, TILE_COLS).map(move |(left, cols)| Region {
            top,
            left,
            rows,
            cols,
        })
    })
}
