//! Finding how wide an image's cells are.
//!
//! The network is shown the busiest patches of the image at a series of scales. It knows cells
//! only near its own scale, and says how far off that they are.

use bactolens_core::{Region, Result};
use ndarray::{Array4, ArrayView2, Zip, s};

use super::input::{BLOCK, Zoomed};
use super::{CellError, CellSegmenter, FIT, INSIDE, SIZE, WIDTH};
use crate::Network;
use crate::dense::forward;
use crate::dense::windows::padded;

/// The widths that are tried, in pixels. Each stands for those within a factor of 1.35 or so.
const TRIALS: [f32; 7] = [4.0, 6.5, 10.5, 17.0, 28.0, 45.0, 74.0];
/// The confidence that it takes to count cells, where their evidence is less than [`MANY`] and more.
/// A few bits of dirt look like cells at one scale or another.
const SURE_OF_FEW: f32 = 0.7;
const SURE_OF_MANY: f32 = 0.5;
const MANY: f32 = 12.0;
/// The side of a patch in blocks, and the most patches of one trial.
const PATCH: usize = 3;
const PATCHES: usize = 12;
/// The pixels at the network's scale past which an image is enlarged no more than is needed, and
/// the most that there can be.
const MANY_PIXELS: usize = 1 << 27;
const MOST_PIXELS: usize = 1 << 30;
/// The thinnest cells that the network outlines well.
const THINNEST: f32 = 7.0;

/// How wide an image's cells are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// Their usual width in pixels.
    pub width_px: f32,
    /// From 0 to 1: how sure the network is that there are cells of this width.
    pub confidence: f32,
}

/// The network's pixels for each of those of an image of `size` (rows, columns).
pub(super) fn zoom(size: (usize, usize), width_px: f32) -> Result<f32, CellError> {
    CellSegmenter::check_width(width_px)?;
    let filling = |pixels: usize| (pixels as f32 / (size.0 * size.1) as f32).sqrt();
    let zoom = filling(MANY_PIXELS).clamp(THINNEST / width_px, WIDTH / width_px);
    if zoom > filling(MOST_PIXELS) {
        return Err(CellError::TooLarge { size, width_px, most: MOST_PIXELS });
    }
    Ok(zoom)
}

/// What the network made of an image at one scale.
struct Trial {
    scale: Scale,
    /// The area that it took for cells, in square widths, with faint ones counted in part.
    evidence: f32,
}

/// The scale at which the network is surest of cells; `None` if it is not sure enough at any.
pub(super) fn find(network: &Network, image: ArrayView2<'_, f32>) -> Result<Option<Scale>> {
    let shorter = image.nrows().min(image.ncols()) as f32;
    let mut best = Scale { width_px: 0.0, confidence: 0.0 };
    for width_px in TRIALS.into_iter().filter(|&width| width <= shorter) {
        let found = trial(network, image, width_px)?.scale;
        if found.confidence > best.confidence {
            best = found;
        }
    }
    if best.confidence < SURE_OF_MANY * 0.75 {
        return Ok(None);
    }
    let Trial { scale, evidence } = trial(network, image, best.width_px)?;
    let needed = if evidence < MANY { SURE_OF_FEW } else { SURE_OF_MANY };
    Ok(Some(scale).filter(|scale| scale.confidence >= needed))
}

/// What the network makes of the image if its cells are taken to be `width_px` wide.
fn trial(network: &Network, image: ArrayView2<'_, f32>, width_px: f32) -> Result<Trial> {
    let zoomed = Zoomed::new(image, WIDTH / width_px)?;
    let patches = busiest(&zoomed);
    let Region { rows, cols, .. } = patches[0];
    let whole = Region::whole(rows.next_multiple_of(16), cols.next_multiple_of(16));
    let mut inputs = Array4::zeros((patches.len(), 2, whole.rows, whole.cols));
    for (mut input, &patch) in inputs.outer_iter_mut().zip(&patches) {
        for (mut place, channel) in input.outer_iter_mut().zip(zoomed.input(patch)?.outer_iter()) {
            place.assign(&padded(channel, whole));
        }
    }
    let maps = forward(network, inputs.clone())?;
    let map = |index| maps.slice(s![.., index, ..rows, ..cols]);
    let (mut all, mut fitting, mut size) = (0.0, 0.0, 0.0);
    let contrasts = inputs.slice(s![.., 1, ..rows, ..cols]);
    Zip::from(map(INSIDE)).and(map(FIT)).and(map(SIZE)).and(contrasts).for_each(
        |&inside, &fit, &own, contrast| {
            if inside > 0.0 {
                // Faint specks have little say.
                let weight = contrast.abs().min(1.0);
                let fit = weight / (1.0 + (-fit).exp());
                (all, fitting, size) = (all + weight, fitting + fit, size + fit * own);
            }
        },
    );
    let size: f32 = if fitting > 0.0 { size / fitting } else { 0.0 };
    // The more of the image was searched, the likelier that something in it looks like a cell.
    let chance = (contrasts.len() as f32 / 2000.0).min(WIDTH * WIDTH / 2.0);
    let width_px = (width_px * size.clamp(-0.6, 0.6).exp()).max(3.0);
    let scale = Scale { width_px, confidence: fitting / (all + chance) };
    Ok(Trial { scale, evidence: all / (WIDTH * WIDTH) })
}

/// Patches of one size around the blocks of most contrast, none of which is inside another's.
fn busiest(zoomed: &Zoomed) -> Vec<Region> {
    let (size, counts) = (zoomed.size, zoomed.blocks.dim());
    if size.0 * size.1 <= PATCHES * (PATCH * BLOCK).pow(2) {
        return vec![Region::whole(size.0, size.1)];
    }
    let mut blocks: Vec<_> = zoomed.blocks.indexed_iter().collect();
    blocks.sort_by(|one, other| other.1.total_cmp(one.1));
    let mut chosen: Vec<(usize, usize)> = Vec::new();
    for ((row, col), _) in blocks {
        if chosen.iter().all(|other| other.0.abs_diff(row).max(other.1.abs_diff(col)) >= PATCH) {
            chosen.push((row, col));
            if chosen.len() == PATCHES {
                break;
            }
        }
    }
    let [rows, cols] = [size.0, size.1].map(|length| length.min(PATCH * BLOCK));
    let start = |block: usize, count: usize, length: usize, side: usize| {
        ((2 * block + 1) * length / (2 * count)).saturating_sub(side / 2).min(length - side)
    };
    Vec::from_iter(chosen.into_iter().map(|(row, col)| {
        let (top, left) = (start(row, counts.0, size.0, rows), start(col, counts.1, size.1, cols));
        Region { top, left, rows, cols }
    }))
}
