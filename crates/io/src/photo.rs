//! PNG and JPEG files.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};

use bactolens_core::{
    Calibration, Plane, PlaneIndex, Region, Sample, SampleType, Shape, Stack, StackInfo,
};
use image::codecs::{jpeg::JpegDecoder, png::PngDecoder};
use image::metadata::Orientation;
use image::{ImageDecoder, ImageError, ImageFormat};
use ndarray::ArrayView3;

use crate::error::{At, Cause, Result, fail};
use crate::format::{Container, colour_names};
use crate::interleaved::{pick, turns, upright};
use crate::{jpeg, limits, memory};

/// One upright image. Transparency is not a channel.
#[derive(Clone)]
pub(crate) struct Photo {
    path: PathBuf,
    format: ImageFormat,
    info: StackInfo,
}

impl From<ImageError> for Cause {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::IoError(error) => error.into(),
            ImageError::Unsupported(error) => Self::Unsupported(error.to_string()),
            ImageError::Limits(error) => Self::TooLarge(error.to_string()),
            error => Self::Damaged(error.to_string()),
        }
    }
}

impl Photo {
    pub(crate) fn open(path: &Path, format: ImageFormat) -> Result<Self> {
        Ok(Self { path: path.to_owned(), format, info: describe(path, format).at(path)? })
    }

    /// A region of each of these channels, from one decoding.
    fn read(&self, channels: Range<usize>, region: Region) -> Result<Vec<Plane>, Cause> {
        let bytes = fs::read(&self.path)?;
        let mut decoder = decoder(Cursor::new(&bytes), bytes.len() as u64, self.format)?;
        if describe_decoded(&mut *decoder)? != self.info {
            fail!(Mismatch, "the file has changed since it was opened");
        }
        let orientation = decoder.orientation()?;
        let jpeg = (self.format == ImageFormat::Jpeg).then_some(&bytes[..]);
        match self.info.sample_type {
            SampleType::U8 => decode::<u8>(decoder, jpeg, orientation, channels, region),
            _ => decode::<u16>(decoder, jpeg, orientation, channels, region),
        }
    }
}

/// Decodes an image, and turns it upright while its colours are parted, which saves a copy.
fn decode<T: Sample>(
    decoder: Box<dyn ImageDecoder + '_>,
    jpeg: Option<&[u8]>,
    orientation: Orientation,
    channels: Range<usize>,
    region: Region,
) -> Result<Vec<Plane>, Cause> {
    let (cols, rows) = decoder.dimensions();
    let stored = usize::from(decoder.color_type().channel_count());
    let mut samples = memory::zeros::<T>(rows as usize * cols as usize * stored)?;
    let output = bytemuck::cast_slice_mut(&mut samples);
    match jpeg {
        Some(bytes) => jpeg::decode(bytes, stored, output)?,
        None => decoder.read_image_boxed(output)?,
    }
    let image = ArrayView3::from_shape((rows as usize, cols as usize, stored), &samples)
        .map_err(|error| Cause::Damaged(error.to_string()))?;
    let image = upright(image, orientation);
    channels.map(|channel| Ok(pick(image, channel, region)?.into())).collect()
}

/// A decoder whose image is within the limits.
fn decoder<'a>(
    reader: impl BufRead + Seek + 'a,
    file_bytes: u64,
    format: ImageFormat,
) -> Result<Box<dyn ImageDecoder + 'a>, Cause> {
    // Deflate packs at most 1032 bytes, each of 8 pixels, into one. JPEG needs a bit for 64 pixels.
    let most_pixels_per_byte = if format == ImageFormat::Png { 1032 * 8 } else { 64 * 8 };
    let decoder: Box<dyn ImageDecoder> = if format == ImageFormat::Png {
        let decoder = PngDecoder::with_limits(reader, image::Limits::default())?;
        if decoder.is_apng()? {
            fail!(Unsupported, "an animated PNG; save its frames as a TIFF stack");
        }
        Box::new(decoder)
    } else {
        Box::new(JpegDecoder::new(reader)?)
    };
    let (cols, rows) = decoder.dimensions();
    let pixel_bytes = decoder.color_type().bytes_per_pixel().into();
    limits::check_image(rows as usize, cols as usize, pixel_bytes)?;
    if u64::from(rows) * u64::from(cols) / most_pixels_per_byte > file_bytes {
        fail!(CutShort, "{file_bytes} bytes cannot hold {rows} rows by {cols} columns");
    }
    Ok(decoder)
}

fn describe(path: &Path, format: ImageFormat) -> Result<StackInfo, Cause> {
    let file = File::open(path)?;
    let file_bytes = file.metadata()?.len();
    let mut decoder = match format {
        ImageFormat::Jpeg => decoder(Cursor::new(jpeg::header(&file)?), file_bytes, format)?,
        _ => decoder(BufReader::new(&file), file_bytes, format)?,
    };
    describe_decoded(&mut *decoder)
}

fn describe_decoded(decoder: &mut dyn ImageDecoder) -> Result<StackInfo, Cause> {
    let (width, height) = decoder.dimensions();
    let (width, height, is_turned) =
        (width as usize, height as usize, turns(decoder.orientation()?).0);
    let (rows, cols) = if is_turned { (width, height) } else { (height, width) };
    let colour = decoder.color_type();
    let channel_names = if colour.has_color() { colour_names() } else { Vec::new() };
    let is_8_bit = colour.bytes_per_pixel() == colour.channel_count();
    Ok(StackInfo {
        name: None,
        shape: Shape { frames: 1, channels: channel_names.len().max(1), slices: 1, rows, cols },
        sample_type: if is_8_bit { SampleType::U8 } else { SampleType::U16 },
        calibration: Calibration::default(),
        channel_names,
    })
}

impl Container for Photo {
    fn stack(&self, _position: usize) -> Result<Box<dyn Stack>> {
        Ok(Box::new(self.clone()))
    }
}

impl Stack for Photo {
    fn info(&self) -> &StackInfo {
        &self.info
    }

    fn region(&self, index: PlaneIndex, region: Region) -> bactolens_core::Result<Plane> {
        self.info.shape.check(index, region)?;
        Ok(self.read(index.channel..index.channel + 1, region).at(&self.path)?.remove(0))
    }

    fn channels(&self, frame: usize, slice: usize) -> bactolens_core::Result<Vec<Plane>> {
        let Shape { channels, rows, cols, .. } = self.info.shape;
        let region = Region::whole(rows, cols);
        self.info.shape.check(PlaneIndex { frame, channel: 0, slice }, region)?;
        Ok(self.read(0..channels, region).at(&self.path)?)
    }
}
