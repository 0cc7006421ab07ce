//! Running a network over an image of any size.

use bactolens_core::{Region, Result};
use burn::tensor::{Tensor, TensorData};
use ndarray::{Array3, Array4, ArrayView3, Axis, s};
use rayon::prelude::*;

use super::windows::{Window, padded, seamless};
use crate::Network;
use crate::graph::Value;
use crate::training::download;

/// The network's maps (sample, map, row, column) of `inputs` (sample, channel, row, column).
pub fn forward(network: &Network, inputs: Array4<f32>) -> Result<Array4<f32>> {
    let shape: [usize; 4] = inputs.dim().into();
    let values = inputs.as_standard_layout().as_slice().unwrap_or_default().to_vec();
    let x = Tensor::<4>::from_data(TensorData::new(values, shape), &network.device());
    let maps: Tensor<4> = network.forward(x)?;
    Ok(Array4::from_shape_vec(maps.dims(), download(maps))?)
}

/// The network's maps (map, row, column) of an image (channel, row, column). A logistic map holds
/// log odds. A network whose maps are coarser than its input gives them so, with the sides rounded up.
pub fn maps(network: &Network, image: ArrayView3<'_, f32>) -> Result<Array3<f32>> {
    let (_, rows, cols) = image.dim();
    let step = step(network)?;
    let mut maps =
        Array3::zeros((network.spec().classes, rows.div_ceil(step), cols.div_ceil(step)));
    let place = |it: Region| s![.., it.top..it.top + it.rows, it.left..it.left + it.cols];
    let read = |region| Ok(image.slice(place(region)).to_owned());
    each_window(network, (rows, cols), read, |region, own| {
        maps.slice_mut(place(region)).assign(&own);
    })?;
    Ok(maps)
}

/// As [`maps`], for an image of `size` (rows, columns) that is never held whole.
///
/// `read` gives the channels of a region inside the image. `write` gets regions that cover the maps
/// once, in reading order. Windows overlap, and all are pooled on one grid that
/// starts at multiples of 32, so no seam shows.
pub fn each_window(
    network: &Network,
    size: (usize, usize),
    read: impl Fn(Region) -> Result<Array3<f32>> + Sync,
    write: impl FnMut(Region, ArrayView3<'_, f32>),
) -> Result<()> {
    each_window_turned(network, size, 1, read, write)
}

/// As [`each_window`], with the mean of the maps of each window in 1 to 4 orientations. It is for
/// maps that turn with the image, and takes that many times as long.
pub fn each_window_turned(
    network: &Network,
    size: (usize, usize),
    orientations: usize,
    read: impl Fn(Region) -> Result<Array3<f32>> + Sync,
    mut write: impl FnMut(Region, ArrayView3<'_, f32>),
) -> Result<()> {
    if size.0 == 0 || size.1 == 0 {
        return Ok(());
    }
    let step = step(network)?;
    let input = |&Window { seen, .. }: &Window| -> Result<Array3<f32>> {
        let (rows, cols) = (seen.rows.min(size.0 - seen.top), seen.cols.min(size.1 - seen.left));
        let inside = read(Region { rows, cols, ..seen })?;
        let mut whole = Array3::zeros((inside.dim().0, seen.rows, seen.cols));
        for (mut place, channel) in whole.outer_iter_mut().zip(inside.outer_iter()) {
            place.assign(&padded(channel, Region::whole(seen.rows, seen.cols)));
        }
        Ok(whole)
    };
    for windows in seamless(size).chunks(rayon::current_num_threads()) {
        let inputs: Vec<_> = windows.par_iter().map(input).collect();
        for (Window { seen, kept: [down, across] }, input) in windows.iter().zip(inputs) {
            let maps = mean_of_turns(network, input?.insert_axis(Axis(0)), orientations)?;
            let [top, left, rows, cols] =
                [down.start, across.start, down.len(), across.len()].map(|it| it.div_ceil(step));
            let (row, col) = (top - seen.top / step, left - seen.left / step);
            let kept = maps.slice(s![0, .., row..row + rows, col..col + cols]);
            write(Region { top, left, rows, cols }, kept);
        }
    }
    Ok(())
}

fn mean_of_turns(
    network: &Network,
    input: Array4<f32>,
    orientations: usize,
) -> Result<Array4<f32>> {
    // Each is its own inverse: a mirror along the other diagonal, and two more mirrors.
    let turn = |mut maps: Array4<f32>, orientation| {
        if orientation != 3 {
            maps.invert_axis(Axis(2));
        }
        if orientation == 1 {
            maps.invert_axis(Axis(3));
        }
        if orientation != 2 {
            maps.swap_axes(2, 3);
        }
        maps
    };
    let (count, mut sum) = (orientations.clamp(1, 4), forward(network, input.clone())?);
    for orientation in 1..count {
        sum += &turn(forward(network, turn(input.clone(), orientation))?, orientation);
    }
    Ok(sum / count as f32)
}

/// The pixels of the input along one pixel of the maps.
fn step(network: &Network) -> Result<usize> {
    const SIDE: usize = 64;
    let (input, output) = ([1, network.spec().channels, SIDE, SIDE], network.graph.output());
    match network.shapes(Value::INPUT, output, &input)?[output.0][..] {
        [_, _, rows, _] => Ok(SIDE / rows),
        _ => Err(format!("{} gives no maps", network.spec().architecture).into()),
    }
}
