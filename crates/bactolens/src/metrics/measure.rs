//! From one image to the metrics of what it shows.

use bactolens_core::{Plane, Result};
use bactolens_morphology::{
    Metrics, Patch, PhotoView, Rod, cut_out, is_label_image, objects_in, patches, refine,
};
use bactolens_report::Block;
use bactolens_segment::plate::{Plate, find_dishes};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::sources::{Dished, Sources};
use super::{Settings, Subject, figures};
use crate::run::{Position, Run};

/// What was measured in one image, or in each frame of a movie.
#[derive(Serialize, Deserialize)]
pub(super) struct Measured {
    pub image: String,
    pub position: usize,
    pub strain: Option<String>,
    pub pixel_size_um: Option<f64>,
    /// Whether there is a photo, without which the complexity means nothing.
    pub has_photo: bool,
    pub rows: Vec<Row>,
    pub picture: Option<Block>,
}

/// One colony.
#[derive(Serialize, Deserialize)]
pub(super) struct Row {
    pub frame: usize,
    pub colony: u32,
    pub metrics: Metrics,
    pub rod: Rod,
    pub flag: Option<Flag>,
}

/// Why a colony's metrics are not those of a whole, free colony.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Flag {
    CutByFrame,
    FaintEdge,
    Touching,
}

/// A colony's pixels.
pub(super) struct Outlined {
    pub number: u32,
    pub patch: Patch,
    pub flag: Option<Flag>,
}

pub(super) fn image(
    position: &Position,
    sources: &Sources,
    settings: &Settings,
    run: &mut Run,
) -> Result<Measured> {
    let (info, mask) = (position.stack.info(), sources.mask(position)?);
    let (frames, slices) = (info.shape.frames, info.shape.slices);
    if slices > 1 {
        return Err(format!("the image has {slices} slices; expected one focal plane").into());
    }
    let mut measured = Measured {
        image: position.path.display().to_string(),
        position: position.index,
        strain: None,
        pixel_size_um: info.calibration.pixel_size_um,
        has_photo: true,
        rows: Vec::new(),
        picture: None,
    };
    let mut subject = settings.subject;
    for frame in 0..frames {
        let (planes, plate) = if subject == Some(Subject::Plate) {
            let (channels, plate, pixel_size_um, doubts) = sources.plate(&*position.stack)?;
            doubts.iter().for_each(|text| run.warn(format!("{}: {text}.", measured.image)));
            measured.pixel_size_um = pixel_size_um;
            (channels, Some(plate))
        } else {
            (position.stack.channels(frame, 0)?, None)
        };
        let photo = PhotoView::new(&planes)?;
        let guess = || if is_label_image(&planes) { Subject::Labels } else { Subject::Colony };
        let found = match (&mask, *subject.get_or_insert_with(guess)) {
            (Some(mask), _) => objects(&mask.channels(frame, 0)?)?,
            (None, Subject::Plate) => {
                plate.iter().flat_map(|plate| colonies(plate, &photo)).collect()
            }
            (None, Subject::Labels) => {
                measured.has_photo = false;
                objects(&planes)?
            }
            (None, Subject::Colony) => match colony(&photo) {
                // A time lapse starts before there is a colony.
                Err(_) if frame + 1 < frames || !measured.rows.is_empty() => Vec::new(),
                found => vec![found?],
            },
        };
        let is_guess = settings.subject.is_none() && mask.is_none() && frames == 1;
        if is_guess
            && subject == Some(Subject::Colony)
            && is_plate(&planes, &found, position, sources)
        {
            run.warn(format!(
                "{} was measured as one colony, but looks like a dish with several; if so, give --plate.",
                measured.image
            ));
        }
        if found.is_empty() {
            run.warn(format!("{} shows nothing to measure{}.", measured.image, {
                if frames > 1 { " in some frames" } else { "" }
            }));
        }
        let row = |Outlined { number, patch, flag }: &Outlined| -> Result<Row> {
            let metrics = Metrics::of(&photo, patch)?;
            Ok(Row { frame, colony: *number, metrics, rod: Rod::of(patch), flag: *flag })
        };
        measured.rows.extend(found.par_iter().map(row).collect::<Result<Vec<_>>>()?);
        if frame + 1 == frames {
            measured.picture = figures::outlined(&measured, &planes, &found, run.rank());
        }
    }
    Ok(measured)
}

fn colony(photo: &PhotoView<'_>) -> Result<Outlined> {
    let colony = cut_out(photo)?;
    let faint = colony.faint_edge.then_some(Flag::FaintEdge);
    let flag = colony.cut_by_frame.then_some(Flag::CutByFrame).or(faint);
    Ok(Outlined { number: 1, patch: colony.patch, flag })
}

/// Whether what was cut out is large, in a photo in which the finder sees a dish with colonies.
fn is_plate(planes: &[Plane], found: &[Outlined], position: &Position, sources: &Sources) -> bool {
    const SEVERAL: usize = 5;
    let (rows, cols) = planes[0].dim();
    let has_several = |(_, plate, ..): Dished| plate.colonies.len() >= SEVERAL;
    // Decoding a far larger photo again would double the memory.
    rows * cols <= 64 << 20
        && found.iter().any(|it| 5 * it.patch.area() > rows * cols)
        && !find_dishes(planes).is_empty()
        && sources.plate(&*position.stack).is_ok_and(has_several)
}

/// The finder's outlines are smoother than the margins, so free colonies are traced again.
fn colonies(plate: &Plate, photo: &PhotoView<'_>) -> Vec<Outlined> {
    let (rows, cols) = photo.dim();
    let outlined = |(number, rough): (u32, Patch)| {
        let (patch, flag) = if rough.touches_frame(rows, cols) {
            (rough, Some(Flag::CutByFrame))
        } else if plate.colonies[number as usize - 1].touching {
            (rough, Some(Flag::Touching))
        } else {
            refine(photo, &rough).map_or((rough, Some(Flag::FaintEdge)), |patch| (patch, None))
        };
        Outlined { number, patch, flag }
    };
    patches(&plate.labels()).into_par_iter().map(outlined).collect()
}

fn objects(labels: &[Plane]) -> Result<Vec<Outlined>> {
    let outlined = |(number, patch): (u32, Patch)| {
        let (rows, cols) = labels[0].dim();
        Outlined {
            number,
            flag: patch.touches_frame(rows, cols).then_some(Flag::CutByFrame),
            patch,
        }
    };
    Ok(objects_in(labels)?.into_iter().map(outlined).collect())
}
