//! Traps as the movies that classifiers take.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use bactolens_core::{
    Calibration, Plane, Sample, Silent, Stack, StackInfo, TrapMovie, with_samples,
};
use ndarray::{Array3, Axis};

use crate::view::focal_plane;
use crate::{Contrast, Error, Growth, Survey, cell_rows};

/// The stack's channel names, with the analysed one ending in the name of its contrast.
pub(crate) fn marked_names(info: &StackInfo, channel: usize, contrast: Contrast) -> Vec<String> {
    let mut names = info.channel_names.clone();
    names.extend((names.len()..info.shape.channels).map(|channel| format!("channel {channel}")));
    if analysed_channel(&names) != Some((channel, contrast)) {
        names[channel] += &format!(" ({})", contrast.name());
    }
    names
}

/// The channel that [`marked_names`] marked, or else one that is simply called `phase`.
fn analysed_channel(names: &[String]) -> Option<(usize, Contrast)> {
    let marked = [Contrast::Phase, Contrast::Fluorescence].into_iter().find_map(|contrast| {
        let mark = format!(" ({})", contrast.name());
        Some((names.iter().position(|name| name.ends_with(&mark))?, contrast))
    });
    let plain = || names.iter().position(|name| name.eq_ignore_ascii_case("phase"));
    marked.or_else(|| Some((plain()?, Contrast::Phase)))
}

fn copy_frame(frames: &mut Array3<f32>, frame: usize, plane: &Plane) {
    let mut target = frames.index_axis_mut(Axis(0), frame);
    with_samples!(plane, samples => target.zip_mut_with(samples, |to, from| *to = from.to_f32()));
}

/// Cells that only pass by are dropped, so that a trap has cells exactly if it is occupied.
fn assemble(frames: Array3<f32>, growth: Growth, calibration: Calibration) -> TrapMovie {
    let occupied = growth.is_occupied();
    let cells = growth.cells.into_iter().map(|rows| rows.filter(|_| occupied).unwrap_or(0..0));
    TrapMovie { frames, cells: cells.collect(), calibration }
}

/// Reads a stack that holds one trap, closed end up, and measures its cells.
///
/// A stack described by [`Survey::stack_info`] gives the channel that was surveyed. Any other is
/// taken for phase contrast, in the channel called `phase` or else the first.
pub fn trap_movie(stack: &dyn Stack) -> Result<TrapMovie, Error> {
    let StackInfo { shape, calibration, channel_names, .. } = stack.info();
    let (channel, contrast) = analysed_channel(channel_names).unwrap_or((0, Contrast::Phase));
    let mut frames = Array3::zeros((shape.frames, shape.rows, shape.cols));
    let mut growth = Growth::default();
    for frame in 0..shape.frames {
        copy_frame(&mut frames, frame, &stack.plane(focal_plane(stack, frame, channel))?);
        let image = frames.index_axis(Axis(0), frame);
        if !image.sum().is_finite() {
            return Err(Error::NotFinite { frame, channel });
        }
        let shown = image.iter().any(|value| Some(value) != image.first());
        growth.cells.push(shown.then(|| cell_rows(image, contrast)));
    }
    Ok(assemble(frames, growth, *calibration))
}

impl Survey {
    /// The movies of some of the traps, cut from the surveyed stack. They take four bytes a pixel,
    /// so ask for the traps of a long movie a few at a time.
    ///
    /// # Panics
    /// If there are no such traps.
    pub fn movies(&self, stack: &dyn Stack, traps: Range<usize>) -> Result<Vec<TrapMovie>, Error> {
        let movie = |(frames, growth)| assemble(frames, growth, stack.info().calibration);
        Ok(self.filmed(stack, traps)?.into_iter().map(movie).collect())
    }

    /// The frames (time, row, column) and the growth of some of the traps.
    pub(crate) fn filmed(
        &self,
        stack: &dyn Stack,
        traps: Range<usize>,
    ) -> Result<Vec<(Array3<f32>, Growth)>, Error> {
        let count = self.frames.len();
        let movies: Vec<Mutex<Array3<f32>>> = self.traps[traps.clone()]
            .iter()
            .map(|trap| Mutex::new(Array3::zeros((count, trap.crop_rows, trap.crop_cols))))
            .collect();
        let planes: Vec<_> = (0..count).map(|frame| self.plane_index(stack, frame)).collect();
        let growth = self.cut_some(stack, traps.clone(), &planes, &Silent, |cut| {
            let mut frames =
                movies[cut.trap - traps.start].lock().unwrap_or_else(PoisonError::into_inner);
            copy_frame(&mut frames, cut.index.frame, &cut.plane);
            Ok(())
        })?;
        let frames = movies
            .into_iter()
            .map(|frames| frames.into_inner().unwrap_or_else(PoisonError::into_inner));
        Ok(frames.zip(growth).collect())
    }
}
