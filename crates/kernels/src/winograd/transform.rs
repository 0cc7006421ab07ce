//! The transform of a box of elements, an axis at a time.

use std::ops::Range;

use super::plan::Plan;
use super::scheme::{End, Lines, Stage};
use crate::finish::Finish;
use crate::pointer::Ptr;
use crate::simd::InstructionSet;

/// A box of elements, each a run of channels, of which only a part may exist.
#[derive(Clone)]
pub(super) struct Grid {
    pub start: Ptr,
    pub steps: [usize; 3],
    pub present: [Range<usize>; 3],
}

impl Grid {
    /// A whole box of `size`, with `step` floats between consecutive elements.
    pub fn full(start: Ptr, size: [usize; 3], step: usize) -> Self {
        let steps = [size[1] * size[2] * step, size[2] * step, step];
        Self { start, steps, present: size.map(|size| 0..size) }
    }

    /// The same, `floats` further on.
    pub fn add(&self, floats: usize) -> Self {
        Self { start: self.start.add(floats), ..self.clone() }
    }
}

/// One stage of a plan.
#[derive(Clone, Copy)]
pub(super) struct Transform {
    pub plan: Plan,
    pub stage: Stage,
    pub isa: InstructionSet,
}

impl Transform {
    /// Transforms `len` channels, whole vectors, along one `axis`. Along the other two it takes
    /// what is present in `from`.
    ///
    /// # Safety
    /// That must be valid in both grids, by the rules of [`Ptr`], and `finish` for `to`.
    pub unsafe fn along(
        &self,
        axis: usize,
        [from, to]: [&Grid; 2],
        len: usize,
        finish: Option<Finish>,
    ) {
        let others = [[1, 2], [0, 2], [0, 1]][axis];
        let ranges = others.map(|other| &from.present[other]);
        let offset = |grid: &Grid| {
            ranges[0].start * grid.steps[others[0]] + ranges[1].start * grid.steps[others[1]]
        };
        let end = |grid: &Grid| End {
            start: grid.start.add(offset(grid)),
            step: grid.steps[axis],
            line_steps: others.map(|other| grid.steps[other]),
            present: (1 << grid.present[axis].end) - (1 << grid.present[axis].start),
        };
        let finish = finish.map(|finish| finish.at(offset(to) as isize, 0));
        let counts = ranges.map(Range::len);
        let lines = Lines { from: end(from), to: end(to), counts, len, finish };
        // SAFETY: the caller's promise.
        unsafe { self.plan.schemes()[axis].run(self.stage, self.isa, &lines) };
    }

    /// The same along each of `axes` in turn, by way of the grids `between`.
    ///
    /// # Safety
    /// As for [`Transform::along`], and those grids must be large enough for either end.
    pub unsafe fn along_each(
        &self,
        axes: &[usize],
        [from, to]: [&Grid; 2],
        between: &[Grid],
        len: usize,
        finish: Option<Finish>,
    ) {
        let Some((&last, others)) = axes.split_last() else { return };
        let mut source = from.clone();
        for (&axis, between) in others.iter().zip(between) {
            let mut target = Grid { present: source.present.clone(), ..between.clone() };
            target.present[axis] = to.present[axis].clone();
            // SAFETY: the caller's promise.
            unsafe { self.along(axis, [&source, &target], len, None) };
            source = target;
        }
        // SAFETY: the caller's promise.
        unsafe { self.along(last, [&source, to], len, finish) };
    }
}
