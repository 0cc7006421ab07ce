//! Reading objects from label images, and telling those from photos.

use std::collections::BTreeMap;

use bactolens_core::{Labels, Mask, Plane, Region, Sample, SampleType, with_samples};
use bactolens_imaging::profile::median;
use bactolens_segment::{Connectivity, components};
use ndarray::{Array2, s};

use crate::{MorphologyError, Patch, patches};

/// The objects of a label image, by number: one for each value but 0, or for each colour but black.
/// If there is only one value, each connected piece is an object.
pub fn objects_in(planes: &[Plane]) -> Result<Vec<(u32, Patch)>, MorphologyError> {
    let numbers = |plane: &Plane| match plane {
        Plane::U32(numbers) => Ok(numbers.clone()),
        Plane::I32(numbers) => Ok(numbers.mapv(|number| number.max(0).cast_unsigned())),
        _ => {
            let values = plane.to_f32();
            match values.iter().find(|value| value.fract() != 0.0) {
                Some(&value) => Err(MorphologyError::NotLabels(value)),
                None => Ok(values.mapv(|value| value as u32)),
            }
        }
    };
    let labels = match planes {
        [plane] => numbers(plane)?,
        [red, green, blue] if red == green && red == blue => numbers(red)?,
        [red, green, blue] if red.dim() == green.dim() && red.dim() == blue.dim() => {
            (numbers(red)? << 16) ^ (numbers(green)? << 8) ^ numbers(blue)?
        }
        _ => return Err(MorphologyError::Channels(planes.len())),
    };
    let labels = Labels(labels);
    let found = patches(&labels);
    Ok(match found.len() {
        1 => patches(&components(&Mask::from(&labels), Connectivity::Eight)),
        _ => found,
    })
}

/// Whether an image is a label image or a mask: it is grey, its background is 0, and each of its
/// other values keeps to one place. In a photo, every grey value is strewn widely.
pub fn is_label_image(planes: &[Plane]) -> bool {
    /// The most pixels along a side that are looked at.
    const SIDE: usize = 768;
    /// The least share of its rectangle that an object fills, be it a slanting filament.
    const FILL: f32 = 0.05;
    let sample = |plane: &Plane| -> Array2<f32> {
        let [down, across] = <[_; 2]>::from(plane.dim()).map(|length| length.div_ceil(SIDE).max(1));
        with_samples!(plane, samples => samples.slice(s![..;down, ..;across]).mapv(Sample::to_f32))
    };
    let Some((first, others)) = planes.split_first() else { return false };
    if matches!(first.sample_type(), SampleType::U32 | SampleType::I32) {
        return true;
    }
    let values = sample(first);
    if values.iter().all(|&value| value != 0.0)
        || values.iter().any(|value| value.fract() != 0.0)
        || others.iter().any(|other| sample(other) != values)
    {
        return false;
    }
    let mut places = BTreeMap::<u32, (Region, usize)>::new();
    for ((top, left), &value) in values.indexed_iter().filter(|(_, value)| **value > 0.0) {
        let pixel = Region { top, left, rows: 1, cols: 1 };
        let (bounds, area) = places.entry(value as u32).or_insert((pixel, 0));
        (*bounds, *area) = (bounds.union(pixel), *area + 1);
    }
    let Some(all) = places.values().map(|place| place.0).reduce(Region::union) else { return true };
    if places.len() == 1 {
        // A black colony on white is no mask.
        let (bottom, right) = (values.nrows() - 1, values.ncols() - 1);
        let sides = [values.row(0), values.row(bottom), values.column(0), values.column(right)];
        return median(sides.into_iter().flatten().copied()) == 0.0;
    }
    let fill = |&(bounds, area): &(Region, usize)| area as f32 / (bounds.rows * bounds.cols) as f32;
    let area = |strewn: bool| -> usize {
        places.values().filter(|place| (fill(place) < FILL) == strewn).map(|place| place.1).sum()
    };
    // Where one value spans nearly all that the others do, they are the shades of one drawing.
    places.values().all(|(it, _)| 5 * it.rows * it.cols < 4 * all.rows * all.cols)
        && median(places.values().map(fill)) >= FILL
        && area(false) > area(true)
}
