//! Following the chip through a movie.
//!
//! Each frame is placed roughly against the one before it, which cannot slip by a trap as long as
//! anything tells the traps apart, and then exactly against the reference frame, so that errors do
//! not add up.

mod anchors;
mod rough;

use std::sync::{Mutex, PoisonError};

use bactolens_core::{Progress, Stack};
use bactolens_imaging::{Shift, Spectrum};
use ndarray::Array2;
use rayon::prelude::*;

use self::anchors::Anchors;
use self::rough::Rough;
use crate::Error;
use crate::layout::Layout;
use crate::view::{View, focal_plane};

/// How far the chip lies from where it is in the reference frame, in reduced pixels.
#[derive(Clone, Debug)]
pub(crate) struct Placement {
    pub chip: Shift,
    /// What each trap adds to that.
    pub traps: Vec<Shift>,
}

/// The frame in which the traps were found.
pub(crate) struct Reference {
    pub frame: usize,
    pub channel: usize,
    pub view: View,
    pub image: Array2<f32>,
    pub layout: Layout,
}

impl Reference {
    /// The placement of the reference frame itself.
    pub fn placement(&self) -> Placement {
        Placement { chip: Shift::default(), traps: vec![Shift::default(); self.layout.traps()] }
    }
}

/// A frame that is ready to be placed.
pub(crate) struct Loaded {
    image: Array2<f32>,
    spectrum: Spectrum,
}

/// Places frames one after another, going away from the reference frame.
pub(crate) struct Follower {
    rough: Rough,
    anchors: Anchors,
    /// The last frame that showed the chip.
    last: Mutex<(Shift, Spectrum)>,
}

impl Follower {
    pub fn new(reference: &Reference) -> Self {
        let rough = Rough::new(reference.image.dim(), reference.layout.pitch);
        Self {
            anchors: Anchors::new(reference.image.view(), &reference.layout),
            last: Mutex::new((Shift::default(), rough.spectrum(reference.image.view()))),
            rough,
        }
    }

    /// Other threads may load frames while one is placed.
    pub fn load(
        &self,
        stack: &dyn Stack,
        frame: usize,
        reference: &Reference,
    ) -> Result<Loaded, Error> {
        let index = focal_plane(stack, frame, reference.channel);
        let image = reference.view.reduce(&stack.plane(index)?, index)?;
        Ok(Loaded { spectrum: self.rough.spectrum(image.view()), image })
    }

    /// The next frame's placement; `None` if the chip cannot be seen.
    pub fn place(&self, Loaded { image, spectrum }: Loaded) -> Option<Placement> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let steps = self.rough.steps(&last.1, &spectrum);
        let placement =
            steps.into_iter().find_map(|step| self.anchors.place(image.view(), last.0 + step))?;
        *last = (placement.chip, spectrum);
        Some(placement)
    }
}

/// One placement for each frame; `None` where the chip cannot be seen.
pub(crate) fn follow(
    stack: &dyn Stack,
    reference: &Reference,
    progress: &dyn Progress,
) -> Result<Vec<Option<Placement>>, Error> {
    let frames = stack.info().shape.frames;
    let mut placements = vec![None; frames];
    placements[reference.frame] = Some(reference.placement());
    progress.advance(1);

    let later: Vec<usize> = (reference.frame + 1..frames).collect();
    let earlier: Vec<usize> = (0..reference.frame).rev().collect();
    for order in [later, earlier].iter().filter(|order| !order.is_empty()) {
        let follower = Follower::new(reference);
        let load = |frames: &[usize]| -> Result<Vec<(usize, Loaded)>, Error> {
            let one = |&frame: &usize| Ok((frame, follower.load(stack, frame, reference)?));
            frames.par_iter().map(one).collect()
        };
        let mut place = |loaded: Vec<(usize, Loaded)>| {
            for (frame, loaded) in loaded {
                placements[frame] = follower.place(loaded);
                progress.advance(1);
            }
        };
        // Placing goes frame by frame, so the next frames are read meanwhile.
        let mut loaded = Vec::new();
        for batch in order.chunks(rayon::current_num_threads().clamp(4, 8)) {
            loaded = rayon::join(|| load(batch), || place(loaded)).0?;
        }
        place(loaded);
    }
    Ok(placements)
}
