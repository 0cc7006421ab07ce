//! Sliding windows, and walks over a map that never touch padding.

use std::ops::Range;

use crate::gemm::{Row, Segment};
use crate::map::Form;

/// A sliding window, by (depth, row, column). Maps with fewer axes have a depth, then a height, of
/// one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The size of the window.
    pub kernel: [usize; 3],
    /// The step between windows.
    pub stride: [usize; 3],
    /// The zeros at both ends of each axis.
    pub padding: [usize; 3],
}

impl Window {
    /// The window of a dense layer.
    pub(crate) const POINT: Self = Self { kernel: [1; 3], stride: [1; 3], padding: [0; 3] };

    /// The window with these values for the last one, two or three axes.
    pub fn new<const N: usize>(
        kernel: [usize; N],
        stride: [usize; N],
        padding: [usize; N],
    ) -> Self {
        const { assert!(N >= 1 && N <= 3, "a window has one to three axes") };
        let mut window = Self::POINT;
        window.kernel[3 - N..].copy_from_slice(&kernel);
        window.stride[3 - N..].copy_from_slice(&stride);
        window.padding[3 - N..].copy_from_slice(&padding);
        window
    }

    pub(crate) fn taps(&self) -> usize {
        self.kernel.iter().product()
    }

    /// The form of the result, with the channels of `input`. `None` if the window does not fit.
    pub(crate) fn output(&self, input: Form) -> Option<Form> {
        let mut size = [0; 3];
        for (axis, size) in size.iter_mut().enumerate() {
            let room =
                (input.size[axis] + 2 * self.padding[axis]).checked_sub(self.kernel[axis])?;
            *size = room.checked_div(self.stride[axis])? + 1;
        }
        let output = input.with_size(size);
        (self.taps() > 0
            && output.shape().iter().product::<usize>() == output.pixels() * output.channels)
            .then_some(output)
    }

    /// The window with which mirrored kernels carry gradients back, if the stride is one.
    pub(crate) fn reversed(&self) -> Option<Self> {
        let padding = |axis: usize| self.kernel[axis].checked_sub(self.padding[axis] + 1);
        (self.stride == [1; 3])
            .then_some(Self { padding: [padding(0)?, padding(1)?, padding(2)?], ..*self })
    }

    /// The outputs along `axis` whose `tap` lies inside an input of `size`.
    pub(crate) fn reach(
        &self,
        axis: usize,
        tap: usize,
        size: usize,
        outputs: usize,
    ) -> Range<usize> {
        let (stride, padding) = (self.stride[axis], self.padding[axis]);
        let end = (size + padding).saturating_sub(tap).div_ceil(stride).min(outputs);
        padding.saturating_sub(tap).div_ceil(stride).min(end)..end
    }
}

/// Which way values flow through a window.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    /// From inputs to outputs.
    Forward,
    /// From the outputs' gradients to the inputs'.
    Backward,
}

/// A source pixel's offset from the start of its window, and the index of its tap.
#[derive(Clone, Copy)]
pub(crate) struct Tap {
    pub offset: isize,
    pub index: usize,
}

/// The positions along one axis of the target, classed by which taps reach the source.
struct Axis {
    /// The class of each position, and where its window starts in the source.
    positions: Vec<(usize, isize)>,
    classes: Vec<Vec<Tap>>,
}

impl Axis {
    fn new(
        window: &Window,
        direction: Direction,
        axis: usize,
        source: &Form,
        target: &Form,
    ) -> Self {
        let [kernel, stride, padding, size] =
            [window.kernel, window.stride, window.padding, source.size]
                .map(|values| values[axis] as isize);
        let step = source.steps()[axis + 1] as isize;
        let (mut spans, mut classes) = (Vec::new(), Vec::new());
        let positions = (0..target.size[axis] as isize).map(|position| {
            let (start, span, tap_step) = match direction {
                Direction::Forward => {
                    let start = position * stride - padding;
                    (start, (-start).max(0)..kernel.min(size - start), 1)
                }
                Direction::Backward => {
                    let (start, phase) =
                        ((position + padding) / stride, (position + padding) % stride);
                    (
                        start,
                        phase + stride * (start + 1 - size).max(0)
                            ..kernel.min(position + padding + 1),
                        stride,
                    )
                }
            };
            let class = spans.iter().rposition(|known| *known == span).unwrap_or_else(|| {
                let taps = span.clone().step_by(tap_step as usize).map(|tap| {
                    let shift = if direction == Direction::Forward { tap } else { -(tap / stride) };
                    Tap { offset: shift * step, index: tap as usize }
                });
                classes.push(taps.collect());
                spans.push(span);
                spans.len() - 1
            });
            (class, start * step)
        });
        Self { positions: positions.collect(), classes }
    }
}

/// Visits the pixels of a target in classes that share their taps, so that padding costs nothing.
pub(crate) struct Walk {
    axes: [Axis; 3],
    sample_step: usize,
    target: Form,
    /// The taps of each class that lie inside the source.
    pub classes: Vec<Vec<Tap>>,
}

impl Walk {
    pub fn new(window: &Window, direction: Direction, source: &Form, target: &Form) -> Self {
        let axes = [0, 1, 2].map(|axis| Axis::new(window, direction, axis, source, target));
        let mut classes = vec![vec![Tap { offset: 0, index: 0 }]];
        for (axis, size) in axes.iter().zip(window.kernel) {
            let pairs = classes
                .iter()
                .flat_map(|outer| axis.classes.iter().map(move |inner| (outer, inner)));
            let product = pairs.map(|(outer, inner)| {
                let mut taps = Vec::with_capacity(outer.len() * inner.len());
                for a in outer {
                    taps.extend(inner.iter().map(|b| Tap {
                        offset: a.offset + b.offset,
                        index: a.index * size + b.index,
                    }));
                }
                taps
            });
            classes = product.collect();
        }
        Self { axes, sample_step: source.steps()[0], target: *target, classes }
    }

    /// The target's `pixels`, by class.
    pub fn rows(&self, pixels: Range<usize>) -> Classed {
        let mut ends = vec![0; self.classes.len()];
        self.for_each_run(pixels.clone(), |class, _, columns| ends[class] += columns.len());
        let mut total = 0;
        for end in &mut ends {
            total += std::mem::replace(end, total);
        }
        let mut rows = vec![Row { input: 0, output: 0 }; total];
        self.for_each_run(pixels, |class, first, columns| {
            for (index, (row, column)) in rows[ends[class]..].iter_mut().zip(columns).enumerate() {
                let output = first.output + index * self.target.pitch;
                *row = Row { input: first.input + column.1, output };
            }
            ends[class] += columns.len();
        });
        Classed { rows, ends }
    }

    /// Shows each run of `pixels` of one class: that, where its line starts in the source and where
    /// it starts in the target, and its columns' positions.
    fn for_each_run(
        &self,
        pixels: Range<usize>,
        mut see: impl FnMut(usize, Row, &[(usize, isize)]),
    ) {
        let [planes, rows, columns] = &self.axes;
        let (width, pitch) = (self.target.size[2], self.target.pitch);
        for line in pixels.start / width..pixels.end.div_ceil(width) {
            let [sample, plane, row] = self.target.locate(line);
            let (plane, row) = (planes.positions[plane], rows.positions[row]);
            let line_class = (plane.0 * rows.classes.len() + row.0) * columns.classes.len();
            let input = (sample * self.sample_step) as isize + plane.1 + row.1;
            let mut pixel = pixels.start.max(line * width);
            let own = pixel - line * width..width.min(pixels.end - line * width);
            for run in columns.positions[own].chunk_by(|a, b| a.0 == b.0) {
                see(line_class + run[0].0, Row { input, output: pixel * pitch }, run);
                pixel += run.len();
            }
        }
    }
}

/// The rows of some pixels, sorted by class.
pub(crate) struct Classed {
    rows: Vec<Row>,
    ends: Vec<usize>,
}

impl Classed {
    pub fn of(&self, class: usize) -> &[Row] {
        &self.rows[class.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[class]]
    }
}

/// The taps of a window that meet the input at the same outputs: a weight's gradient sums over
/// those.
pub(crate) struct TapGroup {
    pub taps: Vec<Tap>,
    reach: [Range<usize>; 3],
}

impl TapGroup {
    pub fn all(window: &Window, input: &Form, output: &Form) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        let [_, rows, columns] = window.kernel;
        for index in 0..window.taps() {
            let tap = [index / (rows * columns), index / columns % rows, index % columns];
            let reach = [0, 1, 2]
                .map(|axis| window.reach(axis, tap[axis], input.size[axis], output.size[axis]));
            let shifts = (0..3).map(|axis| {
                (tap[axis] as isize - window.padding[axis] as isize)
                    * input.steps()[axis + 1] as isize
            });
            let tap = Tap { offset: shifts.sum(), index };
            match groups.iter_mut().find(|group| group.reach == reach) {
                Some(group) => group.taps.push(tap),
                None => groups.push(Self { taps: vec![tap], reach }),
            }
        }
        groups
    }

    /// The runs of output pixels within `lines` that these taps meet, and where they do in the
    /// input.
    pub fn segments(
        &self,
        window: &Window,
        input: &Form,
        output: &Form,
        lines: Range<usize>,
    ) -> Vec<Segment> {
        let ([planes, rows, columns], steps) = (&self.reach, input.steps());
        let mut segments = Vec::with_capacity(lines.len());
        for line in lines {
            let [sample, plane, row] = output.locate(line);
            if planes.contains(&plane) && rows.contains(&row) && !columns.is_empty() {
                let within = [plane, row, columns.start].into_iter().enumerate();
                let within: usize =
                    within.map(|(axis, index)| index * window.stride[axis] * steps[axis + 1]).sum();
                let (left, right) =
                    ((sample * steps[0] + within) as isize, line * output.size[2] + columns.start);
                Segment { left, right, len: columns.len() }
                    .append_to(&mut segments, window.stride[2] * input.pitch);
            }
        }
        segments
    }
}
