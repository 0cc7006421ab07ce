//! Finding the one colony of a photo.
//!
//! The background is flooded over the gradient, as in a watershed, until only what a closed edge
//! shelters stays dry. That needs no model of the light, and no colour of colony or agar. A local
//! threshold then places the margin, and the largest connected region is the colony.

mod enclosure;
mod intruders;
mod margin;
mod view;

use bactolens_core::Region;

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
