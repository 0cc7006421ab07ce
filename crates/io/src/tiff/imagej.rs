//! ImageJ's description of a stack.

use std::collections::HashMap;

use super::axes::Axes;
use super::directory::{Directory, tag};
use crate::error::{Cause, fail};
use crate::units;

/// The `key=value` lines of an ImageJ description.
pub(super) struct ImageJ<'a>(HashMap<&'a str, &'a str>);

impl<'a> ImageJ<'a> {
    pub fn parse(description: &'a str) -> Option<Self> {
        let pairs = description.lines().filter_map(|line| line.split_once('='));
        let is_imagej = description.starts_with("ImageJ=") || description.starts_with("SCIFIO=");
        is_imagej.then(|| Self(pairs.map(|(key, value)| (key.trim(), value.trim())).collect()))
    }

    fn count(&self, key: &str) -> Result<Option<usize>, Cause> {
        match self.0.get(key).map(|value| (value, value.parse())) {
            None => Ok(None),
            Some((_, Ok(count))) => Ok(Some(count)),
            Some((value, Err(_))) => fail!(Damaged, "ImageJ's {key}={value} is not a count"),
        }
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.0.get(key)?.parse().ok()
    }

    /// The axes, if the description counts any images.
    ///
    /// ImageJ calls the images of any plain stack slices. They are taken for time points unless
    /// the file has no frame interval and a z spacing that was set for its own sake: ImageJ's
    /// default is 1, and setting the scale copies `pixel_width` into it.
    pub fn axes(&self, pixel_width: Option<f64>) -> Result<Option<Axes>, Cause> {
        let (frames, channels) = (self.count("frames")?, self.count("channels")?);
        let (slices, images) = (self.count("slices")?, self.count("images")?);
        if frames.or(channels).or(slices).is_none() {
            return images.map(Axes::time_lapse).transpose();
        }
        let [frames, channels, slices] = [frames, channels, slices].map(|count| count.unwrap_or(1));
        let has_depth = self.number("spacing").is_some_and(|spacing| {
            spacing != 1.0 && pixel_width.is_none_or(|width| !units::alike(width, spacing))
        });
        let axes = if frames == 1 && (!has_depth || self.interval_s().is_some()) {
            Axes::new(slices, channels, 1, "CZT")?
        } else {
            Axes::new(
                frames,
                channels,
                slices,
                &self.0.get("order").unwrap_or(&"czt").to_uppercase(),
            )?
        };
        match images {
            Some(images) if images != axes.pages() => fail!(
                Damaged,
                "ImageJ's {images} images are not {frames} frames × {channels} channels × \
                 {slices} slices"
            ),
            _ => Ok(Some(axes)),
        }
    }

    /// The unit of the resolution tags.
    pub fn unit(&self) -> Option<&str> {
        self.0.get("unit").copied()
    }

    pub fn spacing_um(&self) -> Option<f64> {
        units::micrometres(self.number("spacing")?, self.0.get("zunit").copied().or(self.unit())?)
    }

    pub fn interval_s(&self) -> Option<f64> {
        units::seconds(self.number("finterval")?, self.0.get("tunit").unwrap_or(&"s"))
    }
}

/// The channel names in a hyperstack's image labels: each channel's images must share one label,
/// and no two channels the same.
pub(super) fn channel_names(tags: &Directory, axes: Axes) -> Result<Vec<String>, Cause> {
    if axes.channels == 1 {
        return Ok(Vec::new());
    }
    let labels = labels(tags)?;
    let label_of = |page: usize| labels.get(page).filter(|label| !label.is_empty());
    let page_of = |channel| axes.page(bactolens_core::PlaneIndex::new(0, channel));
    let names: Vec<_> =
        (0..axes.channels).map_while(|channel| label_of(page_of(channel))).collect();
    let are_names = names.len() == axes.channels
        && names.windows(2).all(|pair| pair[0] != pair[1])
        && (0..labels.len()).all(|page| label_of(page) == Some(names[axes.plane(page).channel]));
    Ok(if are_names { names.into_iter().cloned().collect() } else { Vec::new() })
}

/// The first line of each image's label. ImageJ's private tag holds blocks, of which the first
/// lists the kind and number of the others.
fn labels(tags: &Directory) -> Result<Vec<String>, Cause> {
    let (file, bytes) = (tags.file, tags.bytes(tag::IMAGEJ_BLOCKS)?);
    let mut rest = &*bytes;
    let sizes = tags.integers(tag::IMAGEJ_BLOCK_BYTES)?;
    let mut blocks = sizes.iter().map_while(|&size| rest.split_off(..size as usize));
    let index = blocks.next().and_then(|index| index.get(4..)).unwrap_or_default();
    let mut labels = Vec::new();
    for entry in index.chunks_exact(8) {
        let is_label = file.integer(&entry[..4]) == u64::from(u32::from_be_bytes(*b"labl"));
        for block in blocks.by_ref().take(file.integer(&entry[4..]) as usize).filter(|_| is_label) {
            let units: Vec<_> =
                block.chunks_exact(2).map(|unit| file.integer(unit) as u16).collect();
            labels.push(String::from_utf16_lossy(&units).lines().next().unwrap_or("").to_owned());
        }
    }
    Ok(labels)
}
