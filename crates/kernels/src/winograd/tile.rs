//! The transform of one tile, an axis at a time.

use std::ops::Range;

use super::plan::Plan;
use super::scheme::{End, Lines, Scheme, Stage};
use crate::finish::Finish;
use crate::map::Form;
use crate::memory::with_scratch;
use crate::pointer::Ptr;
use crate::simd::{InstructionSet, MAX_LANES};
use crate::window::Window;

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
        Self {
            start,
            steps: [size[1] * size[2] * step, size[2] * step, step],
            present: size.map(|size| 0..size),
        }
    }
}

/// How the tiles of a plan lie on one map.
pub(super) struct Tiling {
    form: Form,
    counts: [usize; 3],
    spacing: [usize; 3],
    padding: [usize; 3],
    extent: [usize; 3],
}

impl Tiling {
    pub fn of_input(plan: &Plan, window: &Window, input: Form, output: &Form) -> Self {
        let spacing = [0, 1, 2].map(|axis| plan.schemes()[axis].outputs * window.stride[axis]);
        Self {
            form: input,
            counts: plan.tiles(output),
            spacing,
            padding: window.padding,
            extent: plan.schemes().map(Scheme::span),
        }
    }

    pub fn of_output(plan: &Plan, output: Form) -> Self {
        let extent = plan.schemes().map(|scheme| scheme.outputs);
        Self { form: output, counts: plan.tiles(&output), spacing: extent, padding: [0; 3], extent }
    }

    /// The tiles of the whole batch.
    pub fn len(&self) -> usize {
        self.form.batch * self.counts.iter().product::<usize>()
    }

    /// The offset of a tile's corner, which may lie in the padding, and the tile in a map at `start`.
    pub fn tile(&self, mut index: usize, start: Ptr) -> (isize, Grid) {
        let [sample_step, steps @ ..] = self.form.steps();
        let (mut offset, mut present) = (0, [0..0, 0..0, 0..0]);
        for axis in (0..3).rev() {
            let corner = (index % self.counts[axis] * self.spacing[axis]) as isize
                - self.padding[axis] as isize;
            let inside = |edge: usize| {
                (edge as isize - corner).clamp(0, self.extent[axis] as isize) as usize
            };
            present[axis] = inside(0)..inside(self.form.size[axis]);
            offset += corner * steps[axis] as isize;
            index /= self.counts[axis];
        }
        offset += (index * sample_step) as isize;
        (offset, Grid { start: start.offset(offset), steps, present })
    }
}

/// Applies one stage of a plan to tiles.
pub(super) struct Transform<'a> {
    isa: InstructionSet,
    stage: Stage,
    /// The axes along which the kernel has several taps.
    axes: Vec<(usize, &'a Scheme)>,
    /// The channels taken at a time, and the two boxes that hold them between axes.
    chunk: usize,
    between: [Grid; 2],
}

impl Transform<'_> {
    /// Lends `work` a transform for this thread.
    pub fn with(plan: &Plan, isa: InstructionSet, stage: Stage, work: impl FnOnce(&Transform<'_>)) {
        let axes: Vec<_> =
            plan.schemes().into_iter().enumerate().filter(|(_, scheme)| scheme.taps > 1).collect();
        let size = plan.schemes().map(|scheme| scheme.span().max(scheme.points));
        let elements: usize = size.iter().product();
        let chunk = (5200 / elements / MAX_LANES).max(2) * MAX_LANES;
        // An odd number of cache lines between elements spreads them over the cache's sets.
        let step = chunk | MAX_LANES;
        with_scratch(2 * elements * step, |scratch| {
            let start = Ptr::writing(scratch);
            let between =
                [start, start.add(elements * step)].map(|start| Grid::full(start, size, step));
            work(&Transform {
                isa,
                stage,
                chunk: if axes.len() == 1 { usize::MAX } else { chunk },
                axes,
                between,
            });
        });
    }

    /// Transforms `len` channels, whole vectors, of one tile.
    ///
    /// # Safety
    /// What is present of both grids must be valid for those channels, and `finish` for `to`.
    pub unsafe fn run(&self, from: &Grid, to: &Grid, len: usize, finish: Option<Finish>) {
        for channel in (0..len).step_by(self.chunk) {
            let len = self.chunk.min(len - channel);
            let (mut source, mut source_steps) = (from.start.add(channel), from.steps);
            let mut ranges = from.present.clone();
            for axis in (0..3).filter(|axis| self.axes.iter().all(|(active, _)| active != axis)) {
                // Along an axis of one tap, a tile in the padding has nothing to read but is still written.
                if std::mem::replace(&mut ranges[axis], 0..1).is_empty() {
                    ranges[self.axes[0].0] = 0..0;
                }
            }
            for (pass, &(axis, scheme)) in self.axes.iter().enumerate() {
                let last = pass + 1 == self.axes.len();
                let (target, target_steps) = if last {
                    (to.start.add(channel), to.steps)
                } else {
                    (self.between[pass].start, self.between[pass].steps)
                };
                let [mut outer, mut inner] = [[1, 2], [0, 2], [0, 1]][axis];
                if ranges[outer].len() > ranges[inner].len() {
                    (outer, inner) = (inner, outer);
                }
                for plane in ranges[outer].clone() {
                    let offset = |steps: [usize; 3]| {
                        plane * steps[outer] + ranges[inner].start * steps[inner]
                    };
                    let end = |start: Ptr, steps: [usize; 3], present: &Range<usize>| End {
                        start: start.add(offset(steps)),
                        step: steps[axis],
                        line_step: steps[inner],
                        present: (1 << present.end) - (1 << present.start),
                    };
                    let lines = Lines {
                        from: end(source, source_steps, &ranges[axis]),
                        to: end(target, target_steps, &to.present[axis]),
                        count: ranges[inner].len(),
                        len,
                        finish: finish
                            .filter(|_| last)
                            .map(|finish| finish.at(offset(target_steps) as isize, channel)),
                    };
                    // SAFETY: the caller's promise; the boxes between are large enough for either end.
                    unsafe { scheme.run(self.stage, self.isa, &lines) };
                }
                (source, source_steps, ranges[axis]) =
                    (target, target_steps, to.present[axis].clone());
            }
        }
    }
}
