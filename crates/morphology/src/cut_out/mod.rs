//! Finding the one colony of a photo.
//!
//! The background is flooded over the gradient, as in a watershed, until only what a closed edge
//! shelters stays dry. That needs no model of the light, and no colour of colony or agar. A local
//! threshold then places the margin, and the largest connected region is the colony.

mod enclosure;
mod intruders;
mod margin;
mod view;

use bactolens_core::{Mask, Region};
use bactolens_segment::distance;
use ndarray::Array2;

use crate::{MorphologyError, Patch, PhotoView};
use enclosure::Enclosure;
use view::View;

/// The longer side of the view in which the colony is looked for.
const OVERVIEW: usize = 256;
/// A colony narrower than this in the overview is looked at again from closer.
const TINY: usize = 24;

/// The colony of a photo.
#[derive(Clone, Debug, PartialEq)]
pub struct Colony {
    /// Its pixels: one piece without holes.
    pub patch: Patch,
    /// Whether it reaches the photo's border, so that its metrics are those of a part.
    pub cut_by_frame: bool,
    /// Whether its edge hardly stands out from its surroundings, so that the outline may be wrong.
    pub faint_edge: bool,
}

/// Cuts out a photo's colony, light or dark, plain or textured, on an even or uneven background.
///
/// Of several that lie apart, it prefers the large, whole and central one; colonies that have grown
/// together are one, unless the frame cuts one of them and not the other.
/// Fails with [`MorphologyError::NoColony`] if nothing has a closed edge.
pub fn cut_out(photo: &PhotoView<'_>) -> Result<Colony, MorphologyError> {
    let (rows, cols) = photo.dim();
    let mut view = View::new(photo, Region::whole(rows, cols), OVERVIEW);
    let mut found = Enclosure::best(&view).ok_or(MorphologyError::NoColony)?;
    let bounds = found.patch.bounds();
    if view.factor > 1 && bounds.rows.max(bounds.cols) < TINY {
        let closer = View::new(photo, view.around(bounds, TINY / 2), OVERVIEW / 2);
        if let Some(better) = Enclosure::best(&closer) {
            (view, found) = (closer, better);
        }
    }
    let patch = margin::trace(photo, &view, &found.patch).ok_or(MorphologyError::NoColony)?;
    Ok(Colony {
        cut_by_frame: patch.touches_frame(rows, cols),
        faint_edge: found.is_faint(),
        patch,
    })
}

/// Follows the margin of a colony that has no close neighbour and is known roughly, as those of a
/// plate are. `None` if no margin of about that size shows, or the patch is outside the photo.
pub fn refine(photo: &PhotoView<'_>, rough: &Patch) -> Option<Patch> {
    /// How far the margin may lie outside, as a share of the radius.
    const SLACK: f32 = 0.2;
    /// The share of the larger of the two areas that the smaller must have.
    const ALIKE: f64 = 0.7;
    let ((rows, cols), bounds) = (photo.dim(), rough.bounds());
    let window = Region::whole(rows, cols);
    let room = bounds.rows.max(bounds.cols) / 4 + 5;
    let window = bounds.fits(rows, cols).then(|| view::around(window, 1, bounds, room))?;
    let view = View::new(photo, window, OVERVIEW / 4);
    let mut outside = Array2::from_elem(view.dim(), true);
    for run in rough.runs() {
        for col in run.cols.clone().step_by(view.factor) {
            let at = [run.row - window.top, col - window.left].map(|at| at / view.factor);
            outside.get_mut(at).into_iter().for_each(|outside| *outside = false);
        }
    }
    let radius = (rough.area() as f32 / std::f32::consts::PI).sqrt() / view.factor as f32;
    let grown = distance(&Mask(outside)).mapv(|gap| gap <= (SLACK * radius).max(2.0));
    let found = margin::trace(photo, &view, &Patch::of_mask(&Mask(grown))?)?;
    let ratio = found.area() as f64 / rough.area() as f64;
    (ALIKE..1.0 / ALIKE).contains(&ratio).then_some(found)
}
