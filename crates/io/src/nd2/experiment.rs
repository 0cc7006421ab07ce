//! What an ND2 file says of its images and of the loops that took them.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use bactolens_core::{Acquisition, Calibration, SampleType, Shape, StackInfo};
use openreadout_nd2::meta::{loops_from_lv, planes_from_lv, unwrap_root};
use openreadout_nd2::{Attributes, FrameLayout, Loop, LoopKind};
use serde_json::Value;

use super::chunks::Chunks;
use crate::error::{Cause, fail};
use crate::format::sample_names;
use crate::page::{Compression, Geometry, Page};
use crate::{limits, units};

/// An ND2 file holds a sequence of images, each with all the channels of one time and place.
pub(super) struct Experiment {
    pub chunks: Chunks,
    /// What each image is like, wherever it lies.
    pub page: Page,
    /// Which of a pixel's samples each channel is.
    pub samples: Vec<usize>,
    pub layout: FrameLayout,
    images: u32,
    loops: Vec<Loop>,
    channel_names: Vec<String>,
    pixel_size_um: Option<f64>,
    /// For each image.
    times_ms: Vec<f64>,
    first_stage_um: Option<[f64; 2]>,
}

impl Experiment {
    pub fn read(path: &Path) -> Result<Self, Cause> {
        let file = File::open(path)?;
        let chunks = Chunks::of(path, &file)?;
        let Some(attributes) =
            Attributes::from_lv(&chunks.settings(&file, "ImageAttributes", "")?)
        else {
            fail!(Damaged, "it does not state the size of its images");
        };
        let page = page_of(&attributes, path)?;
        let mut images = attributes.frame_count;
        if images as usize > chunks.count() {
            fail!(Damaged, "it announces {images} images, but has {} chunks", chunks.count());
        }
        // A run that was stopped may leave the count at zero.
        while attributes.frame_count == 0 && chunks.find(&file, &image_name(images))?.is_some() {
            images += 1;
        }
        let loops = loops_of(&chunks.settings(&file, "ImageMetadata", "")?);
        // The outermost loop is cut to the images that were taken, however many were planned.
        let inner: Vec<_> = loops.iter().skip(1).map(|it| it.count as usize).collect();
        limits::count_planes(&inner)?;
        let layout = FrameLayout::from_loops(&loops, images);
        // A few more may follow a run, but this many mean a loop that is not understood.
        if u64::from(images) >= 2 * layout.frames() {
            fail!(Ambiguous, "its loops give axes to {} of its {images} images", layout.frames());
        }

        let first = chunks.settings(&file, "ImageMetadataSeq", "|0")?;
        let (samples, channel_names) = channels(&first, page.geometry.samples);
        let calibration = chunks.settings(&file, "ImageCalibration", "|0")?;
        let [first, calibration] = [&first, &calibration].map(unwrap_root);
        let pixel_size = |settings: &Value| {
            let size = settings["dCalibration"].as_f64().and_then(units::positive);
            size.filter(|_| settings["bCalibrated"] != false)
        };
        let place = |column, key| {
            let logged = chunks.column(&file, column)?.first().copied();
            Ok::<_, Cause>(logged.or(first[key].as_f64()))
        };
        Ok(Self {
            page,
            samples,
            layout,
            images,
            loops,
            channel_names,
            pixel_size_um: pixel_size(first).or(pixel_size(calibration)),
            times_ms: chunks.column(&file, "AcqTimesCache")?,
            first_stage_um: units::stage(place("X", "dXPos")?, place("Y", "dYPos")?),
            chunks,
        })
    }

    /// A position's frames are those that were complete when the run ended.
    pub fn describe(&self, position: u32) -> Result<(StackInfo, Acquisition), Cause> {
        let FrameLayout { t_count, z_count, p_count, .. } = self.layout;
        let image = |frame, slice| self.layout.frame_index(position, frame, slice);
        let frames =
            (0..t_count).take_while(|&frame| image(frame, z_count - 1) < self.images).count();
        if frames == 0 {
            fail!(Missing, "the run ended before position {position} was imaged");
        }
        let Geometry { rows, cols, samples: channels, sample_type } = self.page.geometry;
        let shape = Shape { frames, channels, slices: z_count as usize, rows, cols };
        limits::count_planes(&shape.to_array()[..3])?;

        let of_kind = |kinds: &[LoopKind]| self.loops.iter().find(|it| kinds.contains(&it.kind));
        let place =
            of_kind(&[LoopKind::XyPositionLoop]).and_then(|it| it.positions.get(position as usize));
        let period_ms =
            of_kind(&[LoopKind::TimeLoop, LoopKind::NeTimeLoop]).and_then(|it| it.period_ms);
        let time = |frame| Some(self.times_ms.get(image(frame, 0) as usize)? / 1e3);
        let frame_times_s = units::frame_times((0..frames as u32).map(time), frames);
        let info = StackInfo {
            name: place.and_then(|place| place.pos_name.clone()),
            shape,
            sample_type,
            calibration: Calibration {
                pixel_size_um: self.pixel_size_um,
                frame_interval_s: units::frame_interval_s(
                    period_ms.map(|ms| ms / 1e3),
                    &frame_times_s,
                ),
            },
            channel_names: self.channel_names.clone(),
        };
        let acquisition = Acquisition {
            frame_times_s,
            stage_um: place
                .map(|place| [place.pos_x, place.pos_y])
                .or(self.first_stage_um.filter(|_| p_count == 1)),
            slice_spacing_um: of_kind(&[LoopKind::ZStackLoop])
                .and_then(|it| it.z_step_um)
                .and_then(units::positive),
        };
        Ok((info, acquisition))
    }
}

pub(super) fn image_name(image: u32) -> String {
    format!("ImageDataSeq|{image}!")
}

/// The loops, outermost first. A time loop in phases keeps those inside it with each phase.
fn loops_of(settings: &Value) -> Vec<Loop> {
    fn first(list: &Value) -> &Value {
        let items = list.get("").or_else(|| list.as_object()?.values().next());
        items.map_or(&Value::Null, |items| items.get(0).unwrap_or(items))
    }
    let mut loops = loops_from_lv(settings);
    if let [Loop { kind: LoopKind::NeTimeLoop, .. }] = loops[..] {
        let phase = first(&unwrap_root(settings)["uLoopPars"]["pSubLoops"]);
        loops.extend(loops_from_lv(first(&phase["ppNextLevelEx"])));
    }
    loops
}

fn page_of(attributes: &Attributes, path: &Path) -> Result<Page, Cause> {
    let sample_type = match attributes.bits_in_memory {
        8 => SampleType::U8,
        16 => SampleType::U16,
        32 => SampleType::F32,
        bits => fail!(Unsupported, "ND2 samples of {bits} bits; 8, 16 and 32 are read"),
    };
    let [rows, cols, samples, row_bytes] =
        [attributes.height, attributes.width, attributes.components, attributes.row_bytes]
            .map(|count| count as usize);
    let mut page = Page::strip(&Arc::from(path), Geometry { rows, cols, samples, sample_type })?;
    page.compression = match attributes.compression {
        None | Some(2) => Compression::None,
        Some(0) => Compression::Deflate,
        _ => fail!(Unsupported, "ND2 with lossy compression; save it again with none, or lossless"),
    };
    page.padding = match row_bytes.checked_sub(page.row_bytes()) {
        _ if row_bytes == 0 => 0,
        Some(spare @ ..4096) if spare % sample_type.bytes() == 0 => spare / sample_type.bytes(),
        _ => fail!(Damaged, "rows of {row_bytes} bytes do not suit {}", page.geometry),
    };
    Ok(page)
}

/// Each channel's sample, and the names. A colour camera's samples run blue, green, red.
fn channels(first_image: &Value, count: usize) -> (Vec<usize>, Vec<String>) {
    let planes = planes_from_lv(first_image).into_iter();
    let mut planes: Vec<_> =
        planes.map(|it| (it.description, it.component_count as usize)).collect();
    if planes.iter().map(|plane| plane.1).sum::<usize>() != count {
        planes = vec![(None, 1); count];
    }
    let mut samples = Vec::new();
    for &(_, own) in &planes {
        let first = samples.len();
        samples.extend((0..own).map(|at| first + if own == 3 { 2 - at } else { at }));
    }
    (samples, sample_names(&planes))
}
