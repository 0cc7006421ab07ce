//! Zeiss CZI files, through `openreadout-czi`. Each scene is a position, with its tiles joined.

mod check;
mod readers;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bactolens_core::{
    Acquisition, Calibration, Plane, PlaneIndex, Region, Sample, SampleType, Shape, Stack,
    StackInfo, with_sample_type,
};
use openreadout_core::{ImageInfo, PixelType};
use serde_json::Value;

use self::check::{Contents, check, master_of};
use self::readers::Readers;
use crate::error::{At, Cause, Result, contain, fail};
use crate::format::{Container, sample_names};
use crate::interleaved::{blank, every, samples_in};
use crate::page::Geometry;
use crate::{limits, memory, units};

pub(crate) fn open(path: &Path) -> Result<Arc<dyn Container>> {
    let path = &master_of(path).at(path)?;
    let contents = contain(|| check(path)).at(path)?;
    let readers = Arc::new(Readers::new(path));
    let scenes = readers.with(|reader| reader.info())?.images;
    if scenes.is_empty() {
        return Err(Cause::Damaged("it holds no image at full resolution".into()).at(path));
    }
    Ok(Arc::new(Czi { readers, contents, scenes }))
}

struct Czi {
    readers: Arc<Readers>,
    contents: Contents,
    scenes: Vec<ImageInfo>,
}

impl Czi {
    fn shape(&self, scene: &ImageInfo) -> Result<(Shape, SampleType), Cause> {
        /// How many times larger than all the file's tiles a scene may be, with its gaps.
        const SPARSENESS: u64 = 256;
        let sample_type = match scene.pixel_type {
            PixelType::Uint8 => SampleType::U8,
            PixelType::Uint16 => SampleType::U16,
            PixelType::Int32 => SampleType::I32,
            PixelType::Float => SampleType::F32,
            PixelType::Double => SampleType::F64,
            other => fail!(Unsupported, "CZI samples of type {other:?}"),
        };
        let &ImageInfo { size_t, size_c, size_z, size_y, size_x, samples_per_pixel, .. } = scene;
        let [frames, channels, slices, rows, cols, samples] =
            [size_t, size_c, size_z, size_y, size_x, samples_per_pixel].map(|count| count as usize);
        let geometry = Geometry { rows, cols, samples, sample_type };
        geometry.check()?;
        let planes = limits::count_planes(&[frames, channels, samples, slices])?;
        let bytes = planes as u64 * (rows * cols * sample_type.bytes()) as u64;
        if bytes / SPARSENESS > self.contents.decoded_bytes {
            fail!(
                TooLarge,
                "its tiles cover under 1/{SPARSENESS} of {planes} planes of {geometry}"
            );
        }
        Ok((Shape { frames, channels: channels * samples, slices, rows, cols }, sample_type))
    }

    /// Whether the run was stopped before the last plane of its last frame.
    fn ends_inside_a_frame(&self, scene: &ImageInfo) -> Result<bool> {
        let [t, c, z] = [scene.size_t, scene.size_c, scene.size_z].map(|size| size - 1);
        if t == 0 || c + z == 0 {
            return Ok(false);
        }
        let corner = openreadout_core::Region { x: 0, y: 0, width: 1, height: 1 };
        self.readers.with(|reader| {
            let read = reader.read_region(
                scene.index,
                openreadout_core::PlaneIndex { c, z, t },
                0,
                corner,
            );
            Ok(read.is_err_and(|error| error.to_string().contains("no subblock for")))
        })
    }

    fn acquisition(&self, scene: &ImageInfo, shape: Shape) -> Result<Acquisition> {
        /// The library's time to list the planes grows with the square of their number.
        const LISTED_PLANES: u64 = 4096;
        let extra = |key| scene.extra.get(key).unwrap_or(&Value::Null);
        let limit = (scene.plane_count > LISTED_PLANES).then_some(1);
        let planes = self.readers.with(|reader| reader.frames(scene.index, limit))?.1;
        let firsts = planes.iter().filter(|plane| plane["c"] == 0 && plane["z"] == 0);
        let times = firsts.map(|plane| Some(plane["time_ms"].as_f64()? / 1e3));
        let mut frame_times_s = units::frame_times(times, shape.frames);
        if let (true, Some(stamps)) = (frame_times_s.is_empty(), extra("time_stamps_s").as_array())
        {
            let since_first =
                stamps.iter().map(|stamp| Some(stamp.as_f64()? - stamps[0].as_f64()?));
            frame_times_s = units::frame_times(since_first, shape.frames);
        }
        let place = |at: &Value, x, y| units::stage(at[x].as_f64(), at[y].as_f64());
        Ok(Acquisition {
            frame_times_s,
            stage_um: place(&extra("scene")["center_position_um"], "x", "y")
                .or_else(|| place(planes.first()?, "stage_x_um", "stage_y_um")),
            slice_spacing_um: scene.physical_size.z.and_then(units::positive),
        })
    }
}

impl Container for Czi {
    fn positions(&self) -> usize {
        self.scenes.len()
    }

    fn stack(&self, position: usize) -> Result<Box<dyn Stack>> {
        let scene = &self.scenes[position];
        let (mut shape, sample_type) = self.shape(scene).at(&self.readers.path)?;
        if let Some(absent) = scene.extra.get("absent_channels") {
            let text = format!("position {position} has no image in the channels {absent}");
            return Err(Cause::Missing(text).at(&self.readers.path));
        }
        let mut acquisition = self.acquisition(scene, shape)?;
        if self.ends_inside_a_frame(scene)? {
            shape.frames -= 1;
            acquisition.frame_times_s.truncate(shape.frames);
        }
        let samples = scene.samples_per_pixel as usize;
        let channels: Vec<_> = scene.channels.iter().map(|it| (it.name.clone(), samples)).collect();
        let names = Some(sample_names(&channels)).filter(|names| names.len() == shape.channels);
        let sides = [scene.physical_size.x, scene.physical_size.y];
        let [width, height] = sides.map(|side| side.and_then(units::positive));
        let times = &acquisition.frame_times_s;
        let info = StackInfo {
            name: scene.name.clone(),
            shape,
            sample_type,
            calibration: Calibration {
                pixel_size_um: units::square_side(width, height),
                frame_interval_s: units::frame_interval_s(scene.time_increment_s, times),
            },
            channel_names: names.unwrap_or_default(),
        };
        let readers = Arc::clone(&self.readers);
        Ok(Box::new(Scene { readers, number: scene.index, samples, info, acquisition }))
    }

    fn files(&self, _position: usize) -> Vec<PathBuf> {
        self.contents.files.clone()
    }
}

struct Scene {
    readers: Arc<Readers>,
    number: u32,
    /// Samples per pixel, each of which is a channel of the stack.
    samples: usize,
    info: StackInfo,
    acquisition: Acquisition,
}

impl Scene {
    /// So many channels from one on, which are samples of the same pixels.
    fn read(&self, index: PlaneIndex, count: usize, region: Region) -> Result<Vec<Plane>> {
        let [t, c, z] =
            [index.frame, index.channel / self.samples, index.slice].map(|at| at as u32);
        let plane = openreadout_core::PlaneIndex { c, z, t };
        let [x, y, width, height] =
            [region.left, region.top, region.cols, region.rows].map(|it| it as u32);
        let Shape { rows, cols, .. } = self.info.shape;
        let bytes = region.rows * region.cols * self.samples * self.info.sample_type.bytes();
        memory::check_room(2 * bytes).at(&self.readers.path)?;
        let pixels = self.readers.with(|reader| match region {
            _ if bytes == 0 => Ok(Vec::new()),
            _ if region == Region::whole(rows, cols) => {
                Ok(reader.read_plane(self.number, plane)?.data)
            }
            _ => {
                let window = openreadout_core::Region { x, y, width, height };
                Ok(reader.read_region(self.number, plane, 0, window)?.data)
            }
        })?;
        if pixels.len() != bytes {
            let text = "the file has changed since it was opened";
            return Err(Cause::Mismatch(text.into()).at(&self.readers.path));
        }
        let wanted = index.channel % self.samples..index.channel % self.samples + count;
        with_sample_type!(self.info.sample_type, T => self.part::<T>(&pixels, wanted, region))
            .at(&self.readers.path)
    }

    fn part<T: Sample>(
        &self,
        pixels: &[u8],
        wanted: Range<usize>,
        region: Region,
    ) -> Result<Vec<Plane>, Cause> {
        let pixels = samples_in::<T>(pixels);
        let plane = |sample| {
            let mut plane = blank::<T>(region)?;
            every(self.samples, sample, &pixels, plane.as_slice_mut().unwrap_or_default());
            Ok(plane.into())
        };
        wanted.map(plane).collect()
    }
}

impl Stack for Scene {
    fn info(&self) -> &StackInfo {
        &self.info
    }

    fn region(&self, index: PlaneIndex, region: Region) -> bactolens_core::Result<Plane> {
        self.info.shape.check(index, region)?;
        Ok(self.read(index, 1, region)?.remove(0))
    }

    fn channels(&self, frame: usize, slice: usize) -> bactolens_core::Result<Vec<Plane>> {
        let (shape, mut planes) = (self.info.shape, Vec::new());
        for channel in (0..shape.channels).step_by(self.samples) {
            let (index, region) =
                (PlaneIndex { frame, channel, slice }, Region::whole(shape.rows, shape.cols));
            shape.check(index, region)?;
            planes.extend(self.read(index, self.samples, region)?);
        }
        Ok(planes)
    }

    fn acquisition(&self) -> Acquisition {
        self.acquisition.clone()
    }
}
