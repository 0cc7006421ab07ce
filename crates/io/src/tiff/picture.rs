//! A TIFF image as a viewer shows it: upright, in grey or in red, green and blue.

use bactolens_core::{
    Acquisition, Plane, PlaneIndex, Region, Sample, SampleType, Shape, Stack, StackInfo,
    with_samples,
};
use image::metadata::Orientation;
use ndarray::{Array2, Axis, Zip};

use super::directory::{Directory, tag};
use crate::error::Cause;
use crate::format::colour_names;
use crate::interleaved::{pick, turns, upright};

/// How the stored samples become a picture.
#[derive(Clone, Default)]
pub(super) struct Look {
    colours: Colours,
    /// Unless the image is stored upright.
    orientation: Option<Orientation>,
}

#[derive(Clone, Default, PartialEq)]
enum Colours {
    #[default]
    AsStored,
    /// So many samples, and then transparency.
    First(usize),
    /// Cyan, magenta, yellow and black, of which this is the highest value.
    Inks(f32),
    /// Grey that is black at this value.
    Inverted(f32),
    /// Red, green and blue for each stored value; or only grey.
    Palette(Vec<Vec<u8>>),
}

impl Look {
    pub fn of(tags: &Directory) -> Result<Self, Cause> {
        let (samples, bits) = (tags.integer(tag::SAMPLES, 1)?, tags.integer(tag::BITS, 1)?);
        let is_unsigned = bits <= 16 && tags.integer(tag::SAMPLE_FORMAT, 1)? == 1;
        let highest = ((1_u32 << bits.min(16)) - 1) as f32;
        let is_planar = tags.integer(tag::PLANAR, 1)? == 2;
        let has_alpha = matches!(tags.integers(tag::EXTRA_SAMPLES)?[..], [1 | 2]);
        let colours = match (tags.integer(tag::PHOTOMETRIC, 1)?, samples) {
            (0, 1) if is_unsigned => Colours::Inverted(highest),
            (1, 2) if has_alpha && !is_planar => Colours::First(1),
            (2, 4) if !is_planar => Colours::First(3),
            (3, 1) if is_unsigned => palette(&tags.integers(tag::COLOUR_MAP)?, 1 << bits),
            (5, 4 | 5) if is_unsigned => Colours::Inks(highest),
            _ => Colours::AsStored,
        };
        let stated = u8::try_from(tags.integer(tag::ORIENTATION, 1)?).ok();
        Ok(Self {
            colours,
            orientation: stated.filter(|&it| it > 1).and_then(Orientation::from_exif),
        })
    }

    pub fn apply(&self, stored: Box<dyn Stack>) -> Box<dyn Stack> {
        let mut info = stored.info().clone();
        let channels = match (&self.colours, info.shape.channels) {
            (Colours::First(count), found) if found == count + 1 => *count,
            (Colours::Inks(_), 4 | 5) => 3,
            (Colours::Inverted(_), 1) => 1,
            (Colours::Palette(maps), 1) => {
                info.sample_type = SampleType::U8;
                maps.len()
            }
            (Colours::AsStored, found) if self.orientation.is_some() => found,
            _ => return stored,
        };
        if channels != info.shape.channels {
            info.channel_names = if channels == 3 { colour_names() } else { Vec::new() };
            info.shape.channels = channels;
        }
        if self.orientation.is_some_and(|orientation| turns(orientation).0) {
            std::mem::swap(&mut info.shape.rows, &mut info.shape.cols);
        }
        Box::new(Picture { info, look: self.clone(), stored })
    }
}

fn palette(values: &[u64], entries: usize) -> Colours {
    // The values should have 16 bits, but some programs write 8.
    let shift = if values.iter().any(|&value| value > 255) { 8 } else { 0 };
    let bytes = |map: &[u64]| map.iter().map(|value| (value >> shift) as u8).collect();
    let maps: Vec<Vec<u8>> = values.chunks_exact(entries).map(bytes).collect();
    match &maps[..] {
        // Samples of over 8 bits are measurements, which a palette would round.
        _ if entries > 256 => Colours::AsStored,
        [red, green, blue] if red == green && green == blue => Colours::Palette(vec![red.clone()]),
        [_, _, _] => Colours::Palette(maps),
        _ => Colours::AsStored,
    }
}

struct Picture {
    info: StackInfo,
    look: Look,
    stored: Box<dyn Stack>,
}

/// Takes away from white what the ink and then the black absorb.
fn subtract<T: Sample>(ink: &mut Array2<T>, black: Option<&Plane>, highest: f32) {
    let left = |ink: T| highest - ink.to_f32();
    match black.and_then(T::view) {
        Some(black) => Zip::from(ink).and(black).par_for_each(|ink, &black| {
            *ink = T::from_f32(left(*ink) * left(black) / highest);
        }),
        None => ink.par_mapv_inplace(|ink| T::from_f32(left(ink))),
    }
}

impl Stack for Picture {
    fn info(&self) -> &StackInfo {
        &self.info
    }

    fn region(&self, index: PlaneIndex, region: Region) -> bactolens_core::Result<Plane> {
        self.info.shape.check(index, region)?;
        let plane = self.channels(index.frame, index.slice)?.swap_remove(index.channel);
        Ok(with_samples!(plane, samples => region.of(samples.view()).to_owned().into()))
    }

    fn channels(&self, frame: usize, slice: usize) -> bactolens_core::Result<Vec<Plane>> {
        let Shape { channels, rows, cols, .. } = self.info.shape;
        let mut planes = self.stored.channels(frame, slice)?;
        let black = planes.drain(channels.min(planes.len())..).next();
        match (&self.look.colours, &planes[0]) {
            (&(Colours::Inks(highest) | Colours::Inverted(highest)), _) => {
                for plane in &mut planes {
                    with_samples!(plane, ink => subtract(ink, black.as_ref(), highest));
                }
            }
            (Colours::Palette(maps), Plane::U8(indices)) => {
                let look_up = |map: &Vec<u8>| indices.mapv(|index| map[usize::from(index)]).into();
                planes = maps.iter().map(look_up).collect();
            }
            _ => {}
        }
        let Some(orientation) = self.look.orientation else { return Ok(planes) };
        let turn = |plane| {
            with_samples!(plane, samples => {
                let image = upright(samples.view().insert_axis(Axis(2)), orientation);
                Ok(pick(image, 0, Region::whole(rows, cols)).map_err(|cause| cause.to_string())?.into())
            })
        };
        planes.into_iter().map(turn).collect()
    }

    fn acquisition(&self) -> Acquisition {
        self.stored.acquisition()
    }
}
