//! From one image to the metrics of what it shows.

use bactolens_core::{Plane, Result};
use bactolens_morphology::{Metrics, Patch, PhotoView, Rod, cut_out, is_label_image, objects_in};
use bactolens_report::Block;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::sources::Sources;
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
        let planes = position.stack.channels(frame, 0)?;
        let photo = PhotoView::new(&planes)?;
        let guess = || if is_label_image(&planes) { Subject::Labels } else { Subject::Colony };
        let found = match (&mask, *subject.get_or_insert_with(guess)) {
            (Some(mask), _) => objects(&mask.channels(frame, 0)?)?,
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
