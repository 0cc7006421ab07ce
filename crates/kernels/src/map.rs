//! Feature maps with their channels last in memory, under tensors of the usual logical shape.

use std::ops::Range;

use burn::backend::flex::{FlexTensor, Layout};
use burn::tensor::{DType, Shape};

use crate::memory::Buffer;
use crate::pointer::Ptr;
use crate::simd::InstructionSet;
use crate::threads::parallel_chunks;
use crate::transpose::{Matrix, transpose};

/// The floats that one task of a simple pass over memory writes.
const PASS_LEN: usize = 1 << 14;

/// The shape of a map and its place in memory: (batch, depth, row, column, channel).
#[derive(Clone, Copy)]
pub(crate) struct Form {
    pub isa: InstructionSet,
    pub batch: usize,
    pub size: [usize; 3],
    pub channels: usize,
    /// The floats from one pixel to the next. As a rule the channels are padded to whole vectors,
    /// so that no kernel needs a loop for the remainder. The padding holds arbitrary values.
    pub pitch: usize,
    rank: usize,
    channel_axis: usize,
}

impl Form {
    /// The form of a tensor of rank 2 to 5 whose channels lie along `channel_axis`, which is not
    /// the first.
    pub fn new(shape: &[usize], channel_axis: usize) -> Self {
        let isa = InstructionSet::current();
        let [batch, depth, rows, columns, channels] = arrange(shape, channel_axis, 1);
        let (size, pitch) = ([depth, rows, columns], isa.padded(channels));
        Self { isa, batch, size, channels, pitch, rank: shape.len(), channel_axis }
    }

    pub fn with_size(self, size: [usize; 3]) -> Self {
        Self { size, ..self }
    }

    pub fn with_channels(self, channels: usize) -> Self {
        Self { channels, pitch: self.isa.padded(channels), ..self }
    }

    pub fn unpadded(self) -> Self {
        Self { pitch: self.channels, ..self }
    }

    /// The pixels of one sample.
    pub fn area(&self) -> usize {
        self.size.iter().product()
    }

    pub fn pixels(&self) -> usize {
        self.batch * self.area()
    }

    pub fn len(&self) -> usize {
        self.pixels() * self.pitch
    }

    /// The floats between samples, planes, rows and columns.
    pub fn steps(&self) -> [usize; 4] {
        let row = self.size[2] * self.pitch;
        [self.area() * self.pitch, self.size[1] * row, row, self.pitch]
    }

    /// The sample, plane and row of the `line`th row of the whole batch.
    pub fn locate(&self, line: usize) -> [usize; 3] {
        let plane = line / self.size[1];
        [plane / self.size[0], plane % self.size[0], line % self.size[1]]
    }

    /// The shape of the tensor.
    pub fn shape(&self) -> Vec<usize> {
        self.logical([self.batch, self.size[0], self.size[1], self.size[2], self.channels])
    }

    /// The inverse of [`arrange`].
    fn logical<T: Copy>(&self, arranged: [T; 5]) -> Vec<T> {
        let mut values = Vec::with_capacity(5);
        values.push(arranged[0]);
        values.extend(&arranged[6 - self.rank..4]);
        values.insert(self.channel_axis, arranged[4]);
        values
    }

    fn strides(&self) -> [isize; 5] {
        let [sample, plane, row, column] = self.steps();
        [sample, plane, row, column, 1].map(|step| step as isize)
    }
}

/// One value per axis of a tensor as (batch, depth, row, column, channel), with `fill` for absent
/// axes.
fn arrange<T: Copy>(values: &[T], channel_axis: usize, fill: T) -> [T; 5] {
    let mut arranged = [values[0], fill, fill, fill, values[channel_axis]];
    let spatial = (1..values.len()).filter(|&axis| axis != channel_axis);
    for (slot, axis) in (6 - values.len()..).zip(spatial) {
        arranged[slot] = values[axis];
    }
    arranged
}

/// A tensor whose memory has a [`Form`].
#[derive(Clone)]
pub(crate) struct Map {
    pub form: Form,
    pub tensor: FlexTensor,
}

impl Map {
    /// A map whose values `write` sets.
    pub fn create(form: Form, write: impl FnOnce(&mut [f32])) -> Self {
        let mut buffer = Buffer::new(form.len());
        write(&mut buffer);
        let layout = Layout::new(Shape::from(form.shape()), form.logical(form.strides()), 0);
        Self { form, tensor: FlexTensor::new(buffer.into_bytes(), layout, DType::F32) }
    }

    /// A map of which `write` sets each run of pixels, in parallel. Runs are multiples of `unit`
    /// pixels.
    pub fn from_pixels(
        form: Form,
        unit: usize,
        write: &(dyn Fn(Range<usize>, &mut [f32]) + Sync),
    ) -> Self {
        let pixels = PASS_LEN.div_ceil(form.pitch).next_multiple_of(unit);
        Self::create(form, |values| {
            parallel_chunks(values, pixels * form.pitch, &|index, run| {
                write(index * pixels..index * pixels + run.len() / form.pitch, run);
            });
        })
    }

    /// `tensor`, which has the shape of `form`: as it is if its memory has that form too, else a copy.
    pub fn import(tensor: &FlexTensor, form: Form) -> Self {
        Self::view(tensor, form).unwrap_or_else(|| Self::copy(tensor, form, [0; 3]))
    }

    /// `tensor`, which has the shape of `form`, if its memory has that form too.
    pub fn view(tensor: &FlexTensor, form: Form) -> Option<Self> {
        let layout = tensor.layout();
        let shape = arrange(layout.shape(), form.channel_axis, 1);
        let [depth, rows, columns] = form.size;
        assert_eq!(
            shape,
            [form.batch, depth, rows, columns, form.channels],
            "another shape than the form's"
        );
        let strides = arrange(layout.strides(), form.channel_axis, 0);
        let fits = (0..5).all(|axis| shape[axis] == 1 || strides[axis] == form.strides()[axis])
            && layout.start_offset() + form.len() <= tensor.storage::<f32>().len();
        fits.then(|| Self { form, tensor: tensor.clone() })
    }

    /// A copy of `tensor` inside a `border` of zeros, which the size of `form` includes.
    pub fn copy(tensor: &FlexTensor, form: Form, border: [usize; 3]) -> Self {
        let (layout, values) = (tensor.layout(), tensor.storage::<f32>());
        let [_, depth, rows, columns, channels] = arrange(layout.shape(), form.channel_axis, 1);
        let strides = arrange(layout.strides(), form.channel_axis, 0);
        Self::from_pixels(form, form.size[2], &|pixels, run| {
            if border != [0; 3] {
                run.fill(0.0);
            }
            for (line, target) in
                (pixels.start / form.size[2]..).zip(run.chunks_mut(form.steps()[2]))
            {
                let [sample, plane, row] = form.locate(line);
                let index = [sample, plane.wrapping_sub(border[0]), row.wrapping_sub(border[1])];
                if index[1] < depth && index[2] < rows {
                    let offset: isize = index
                        .iter()
                        .zip(strides)
                        .map(|(&index, stride)| index as isize * stride)
                        .sum();
                    let start = layout.start_offset().wrapping_add_signed(offset);
                    let target = &mut target[border[2] * form.pitch..][..columns * form.pitch];
                    copy_line(&form, values, start, [strides[3], strides[4]], channels, target);
                }
            }
        })
    }

    pub fn values(&self) -> &[f32] {
        &self.tensor.storage()[self.tensor.layout().start_offset()..][..self.form.len()]
    }

    pub fn pixels(&self, pixels: Range<usize>) -> &[f32] {
        &self.values()[pixels.start * self.form.pitch..pixels.end * self.form.pitch]
    }

    pub fn ptr(&self) -> Ptr {
        Ptr::reading(self.values())
    }
}

/// Fills a row of pixels from `values[start..]`, where `steps` lead to the next column and channel.
fn copy_line(
    form: &Form,
    values: &[f32],
    start: usize,
    steps: [isize; 2],
    channels: usize,
    target: &mut [f32],
) {
    let columns = target.len() / form.pitch;
    match steps {
        [1, _] if form.pitch == 1 => target.copy_from_slice(&values[start..][..columns]),
        [1, step] if form.pitch == 3 && channels == 3 => {
            let colour = |index| &values[start.wrapping_add_signed(index * step)..][..columns];
            let ([red, green, blue], pixels) = ([0, 1, 2].map(colour), target.as_chunks_mut().0);
            form.isa.vectorise(
                #[inline(always)]
                || {
                    for (((pixel, &red), &green), &blue) in
                        pixels.iter_mut().zip(red).zip(green).zip(blue)
                    {
                        *pixel = [red, green, blue];
                    }
                },
            );
        }
        [1, step] if channels > 1 => {
            let (from, to) =
                (Matrix::offsets(channels, step), Matrix::offsets(columns, form.pitch as isize));
            let from = Matrix::new(Ptr::reading(values).add(start), &from);
            // SAFETY: a tensor's strides stay inside its storage, and `target` holds `columns`
            // pixels.
            unsafe { transpose(form.isa, from, Matrix::new(Ptr::writing(target), &to)) };
        }
        [column_step, channel_step] => {
            for (column, pixel) in target.chunks_mut(form.pitch).enumerate() {
                let first = start.wrapping_add_signed(column as isize * column_step);
                if channel_step == 1 {
                    pixel[..channels].copy_from_slice(&values[first..][..channels]);
                } else {
                    for (channel, value) in pixel[..channels].iter_mut().enumerate() {
                        *value = values[first.wrapping_add_signed(channel as isize * channel_step)];
                    }
                }
            }
        }
    }
}

/// A contiguous tensor whose values `write` sets.
pub(crate) fn contiguous(shape: &[usize], write: impl FnOnce(&mut [f32])) -> FlexTensor {
    let mut buffer = Buffer::new(shape.iter().product());
    write(&mut buffer);
    FlexTensor::new(
        buffer.into_bytes(),
        Layout::contiguous(Shape::from(shape.to_vec())),
        DType::F32,
    )
}
