//! Stacks of one channel whose frames are made when they are asked for.

use bactolens_core::{
    Mask, Plane, PlaneIndex, Region, Result, SampleType, Shape, Stack, StackInfo,
};
use bactolens_models::masks::MaskSegmenter;
use ndarray::{Array2, Axis};

/// The value of an object's pixels in the masks that are written.
pub(super) const WHITE: u8 = 255;

type Make<'a> = Box<dyn Fn(usize) -> Result<Plane> + Send + Sync + 'a>;

/// One plane for each frame of another stack.
pub(super) struct View<'a> {
    info: StackInfo,
    make: Make<'a>,
}

/// What a stack of masks for `stack` is like.
pub(crate) fn mask_info(stack: &StackInfo) -> StackInfo {
    let shape = Shape { channels: 1, slices: 1, ..stack.shape };
    StackInfo { shape, sample_type: SampleType::U8, channel_names: Vec::new(), ..stack.clone() }
}

pub(super) fn mask_plane(mask: &Mask) -> Plane {
    mask.0.mapv(|object| if object { WHITE } else { 0 }).into()
}

impl<'a> View<'a> {
    /// The mean of some `channels` of a stack, in the middle of its focal planes.
    pub fn grey(stack: &'a dyn Stack, channels: Vec<usize>) -> Self {
        let Shape { rows, cols, slices, .. } = stack.info().shape;
        let make = move |frame| {
            let mut mean = Array2::zeros((rows, cols));
            for &channel in &channels {
                let plane = stack.plane(PlaneIndex { frame, channel, slice: slices / 2 })?;
                mean.scaled_add(1.0 / channels.len() as f32, &plane.to_f32());
            }
            Ok(mean.into())
        };
        let info = StackInfo { sample_type: SampleType::F32, ..mask_info(stack.info()) };
        Self { info, make: Box::new(make) }
    }

    /// A stack of masks or of labels, in black and white.
    pub fn masks(stack: &'a dyn Stack) -> Self {
        let make = move |frame| Ok(mask_plane(&apart(&mask_values(stack, frame)?)));
        Self { info: mask_info(stack.info()), make: Box::new(make) }
    }

    /// The masks that a segmenter gives for whole frames.
    pub fn segmented(images: &'a View<'a>, segmenter: &'a MaskSegmenter) -> Self {
        let make = move |frame| {
            let image = images.frame(frame)?.insert_axis(Axis(0));
            let pixel_size_um = images.info.calibration.pixel_size_um;
            Ok(mask_plane(&segmenter.segment_all(image.view(), pixel_size_um)?[0]))
        };
        Self { info: mask_info(&images.info), make: Box::new(make) }
    }

    pub fn frame(&self, frame: usize) -> Result<Array2<f32>> {
        Ok((self.make)(frame)?.to_f32())
    }
}

impl Stack for View<'_> {
    fn info(&self) -> &StackInfo {
        &self.info
    }

    fn region(&self, index: PlaneIndex, region: Region) -> Result<Plane> {
        self.info.shape.check(index, region)?;
        Ok((self.make)(index.frame)?
            .crop(region)
            .ok_or("a frame differs from its stack in size")?)
    }
}

/// A number for each value of a frame of masks, which may be saved as colours; 0 for black.
pub(super) fn mask_values(stack: &dyn Stack, frame: usize) -> Result<Array2<u64>> {
    let Shape { rows, cols, slices, .. } = stack.info().shape;
    let mut values = Array2::<u64>::zeros((rows, cols));
    for plane in stack.channels(frame, slices / 2)? {
        values.zip_mut_with(&plane.to_f32(), |joined, value| {
            *joined = joined.rotate_left(21) ^ u64::from(value.abs().to_bits());
        });
    }
    Ok(values)
}

/// The pixels of a black and white plane, perhaps interpolated, that are nearer to white.
pub(super) fn to_mask(plane: &Array2<f32>) -> Mask {
    Mask(plane.mapv(|value| value > f32::from(WHITE) / 2.0))
}

/// The labelled pixels, but for those where two objects touch, so that a segmenter learns to keep
/// them apart.
fn apart(labels: &Array2<u64>) -> Mask {
    Mask(Array2::from_shape_fn(labels.dim(), |(row, col)| {
        let own = labels[[row, col]];
        let other = |place| labels.get(place).is_some_and(|&label| label != 0 && label != own);
        let (above, left) = (row.wrapping_sub(1), col.wrapping_sub(1));
        own != 0
            && ![[above, col], [row + 1, col], [row, left], [row, col + 1]].into_iter().any(other)
    }))
}
