//! Weights in PyTorch's layout, and their packing into the panels that the product reads.

use std::ops::Range;

use crate::gemm::panel_vectors;
use crate::memory::Buffer;
use crate::pointer::Ptr;
use crate::simd::InstructionSet;
use crate::threads::{parallel, part};
use crate::transpose::{Matrix, transpose};

/// Some output channels of one group, computed together.
#[derive(Clone, Copy)]
pub(crate) struct Panel {
    group: usize,
    /// The first of them within the group, and their number.
    first: usize,
    count: usize,
    /// The first of them among all outputs.
    pub column: usize,
    /// The group's first channel among all inputs.
    pub input: usize,
    /// The values to write: `count`, and the padding too where that is not another group's.
    pub width: usize,
    /// The floats in a packed row.
    pub span: usize,
    /// The sum of the spans of the panels before.
    pub before: usize,
}

/// A view of weights (output, input of its group, tap), or of the place for their gradient.
#[derive(Clone, Copy)]
pub(crate) struct Filter {
    pub isa: InstructionSet,
    pub groups: usize,
    /// The input channels of each group.
    pub inputs: usize,
    /// The output channels of each group.
    pub outputs: usize,
    pub taps: usize,
    values: Ptr,
    input_step: usize,
    output_step: usize,
    mirrored: bool,
}

impl Filter {
    /// `values` must hold `groups · outputs · inputs · taps` floats for as long as the view is used.
    pub fn new(
        isa: InstructionSet,
        values: Ptr,
        [groups, outputs, inputs, taps]: [usize; 4],
    ) -> Self {
        Self {
            isa,
            groups,
            inputs,
            outputs,
            taps,
            values,
            input_step: taps,
            output_step: inputs * taps,
            mirrored: false,
        }
    }

    /// With inputs and outputs exchanged, to carry gradients back.
    pub fn transposed(self) -> Self {
        Self {
            inputs: self.outputs,
            outputs: self.inputs,
            input_step: self.output_step,
            output_step: self.input_step,
            ..self
        }
    }

    /// With its taps in the reverse order.
    pub fn mirrored(self) -> Self {
        Self { mirrored: !self.mirrored, ..self }
    }

    /// The panels of all groups, as equal as can be.
    pub fn panels(&self) -> Vec<Panel> {
        let (lanes, vectors) = (self.isa.lanes, self.outputs.div_ceil(self.isa.lanes));
        let parts = vectors.div_ceil(panel_vectors(self.isa));
        let all = (0..self.groups)
            .flat_map(|group| (0..parts).map(move |index| (group, part(vectors, parts, index))));
        all.map(|(group, part)| self.panel(group, part.start * lanes..part.end * lanes)).collect()
    }

    /// The panel of these `outputs` of a group, whole vectors that may reach past its last.
    pub fn panel(&self, group: usize, outputs: Range<usize>) -> Panel {
        let (first, span) = (outputs.start, outputs.len());
        let count = span.min(self.outputs - first);
        let width = if self.groups == 1 { span } else { count };
        let before = group * self.isa.padded(self.outputs) + first;
        Panel {
            group,
            first,
            count,
            column: group * self.outputs + first,
            input: group * self.inputs,
            width,
            span,
            before,
        }
    }

    /// The floats that all panels take with this many `points` (taps, or their transform) for each
    /// weight.
    pub fn packed_len(&self, points: usize) -> usize {
        self.groups * self.isa.padded(self.outputs) * points * self.inputs
    }

    /// Runs `task` in parallel on each panel and run of inputs, which are short enough for the
    /// first cache.
    pub fn for_each_piece(&self, task: &(dyn Fn(&Panel, Range<usize>) + Sync)) {
        let panels = self.panels();
        let pieces = (self.inputs * self.taps * panels[0].span).div_ceil(1 << 13).min(self.inputs);
        parallel(panels.len() * pieces, &|index| {
            task(&panels[index / pieces], part(self.inputs, pieces, index % pieces))
        });
    }

    /// All panels, each as (tap, input, output).
    pub fn pack(&self) -> Buffer {
        let mut packed = Buffer::new(self.packed_len(self.taps));
        let start = Ptr::writing(&mut packed);
        self.for_each_piece(&|panel, inputs| {
            let place = self.place(start, self.taps, panel, inputs.start);
            // SAFETY: each piece has its own place in the buffer.
            unsafe { self.gather(panel, inputs, place, self.inputs * panel.span) };
        });
        packed
    }

    /// Where `input` starts for the first of the `points` of `panel`, in memory laid out as by
    /// [`Filter::pack`].
    pub fn place(&self, packed: Ptr, points: usize, panel: &Panel, input: usize) -> Ptr {
        packed.add(panel.before * points * self.inputs + input * panel.span)
    }

    /// Copies some `inputs` of `panel` to `packed` as (tap, input, output), with zeros after the
    /// last output.
    ///
    /// # Safety
    /// `packed` must be valid for that, with `tap_step` floats between taps.
    pub unsafe fn gather(&self, panel: &Panel, inputs: Range<usize>, packed: Ptr, tap_step: usize) {
        // SAFETY: the caller's promise, and that of `Filter::new`.
        unsafe {
            if panel.count < panel.span {
                let len = inputs.len() * panel.span;
                (0..self.taps).for_each(|tap| packed.add(tap * tap_step).slice(len).fill(0.0));
            }
            self.for_each_matrix(panel, inputs, (packed, tap_step), |plain, turned| {
                transpose(self.isa, plain, turned);
            });
        }
    }

    /// The inverse of [`Filter::gather`].
    ///
    /// # Safety
    /// As for that, and the view must be one that may write.
    pub unsafe fn scatter(
        &self,
        panel: &Panel,
        inputs: Range<usize>,
        packed: Ptr,
        tap_step: usize,
    ) {
        self.for_each_matrix(panel, inputs, (packed, tap_step), |plain, turned| {
            // SAFETY: the caller's promise, and that of `Filter::new`.
            unsafe { transpose(self.isa, turned, plain) };
        });
    }

    /// Shows a piece of the weights and of their packed form as matrices that are each other's
    /// transposes.
    fn for_each_matrix(
        &self,
        panel: &Panel,
        inputs: Range<usize>,
        (packed, tap_step): (Ptr, usize),
        see: impl Fn(Matrix<'_>, Matrix<'_>),
    ) {
        let group = panel.group * self.outputs * self.inputs * self.taps;
        let start = self
            .values
            .add(group + panel.first * self.output_step + inputs.start * self.input_step);
        let outputs = Matrix::offsets(panel.count, self.output_step as isize);
        let plain = Matrix { start, rows: &outputs, next: inputs.len() * self.input_step };
        let mut taps = Matrix::offsets(self.taps, tap_step as isize);
        if self.mirrored {
            taps.reverse();
        }
        let firsts = (0..inputs.len()).map(|input| input * panel.span);
        if self.input_step == self.taps {
            let mut rows = Vec::with_capacity(inputs.len() * self.taps);
            firsts.for_each(|first| rows.extend(taps.iter().map(|tap| first as isize + tap)));
            return see(plain, Matrix::new(packed, &rows));
        }
        for (input, first) in firsts.enumerate() {
            let plain = Matrix { start: start.add(input * self.input_step), ..plain };
            see(plain, Matrix::new(packed.add(first), &taps));
        }
    }
}
