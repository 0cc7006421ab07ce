//! Following the chip through a movie.
//!
//! Each frame is placed roughly against the one before it, which cannot slip by a trap as long as
//! anything tells the traps apart, and then exactly against the reference frame, so that errors do
//! not add up.

mod anchors;
mod rough;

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

/// One placement for each frame; `None` where the chip cannot be seen.
pub(crate) fn follow(
    stack: &dyn Stack,
    reference: &Reference,
    progress: &dyn Progress,
) -> Result<Vec<Option<Placement>>, Error> {
    let frames = stack.info().shape.frames;
    let still = Placement {
        chip: Shift::default(),
        traps: vec![Shift::default(); reference.layout.traps()],
    };
    let mut placements = vec![None; frames];
    placements[reference.frame] = Some(still);
    progress.advance(1);

    let rough = Rough::new(reference.image.dim(), reference.layout.pitch);
    let anchors = Anchors::new(reference.image.view(), &reference.layout);
    let load = |frames: &[usize]| -> Result<Vec<(usize, Array2<f32>, Spectrum)>, Error> {
        let one = |&frame: &usize| {
            let index = focal_plane(stack, frame, reference.channel);
            let image = reference.view.reduce(&stack.plane(index)?, index)?;
            let spectrum = rough.spectrum(image.view());
            Ok((frame, image, spectrum))
        };
        frames.par_iter().map(one).collect()
    };

    let later: Vec<usize> = (reference.frame + 1..frames).collect();
    let earlier: Vec<usize> = (0..reference.frame).rev().collect();
    for order in [later, earlier].iter().filter(|order| !order.is_empty()) {
        let mut last = (Shift::default(), rough.spectrum(reference.image.view()));
        let mut place = |loaded: Vec<(usize, Array2<f32>, Spectrum)>| {
            for (frame, image, spectrum) in loaded {
                let mut guesses =
                    rough.steps(&last.1, &spectrum).into_iter().map(|step| last.0 + step);
                if let Some(placement) =
                    guesses.find_map(|guess| anchors.place(image.view(), guess))
                {
                    last = (placement.chip, spectrum);
                    placements[frame] = Some(placement);
                }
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
