//! Finding and measuring the cells in each frame of one position.

use bactolens_core::{PlaneIndex, Result, SampleType, Stack, StackInfo};
use bactolens_imaging::profile::median;
use bactolens_io::OmeTiffWriter;
use bactolens_models::cells::Cells;
use bactolens_models::clusters::Tally;
use bactolens_morphology::{Patch, Rod, patches};
use bactolens_report::Block;
use bactolens_segment::clusters;
use ndarray::ArrayView2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::figures::outlined;
use super::finder::Finder;
use super::view::View;
use crate::masks::{SHOWN, mask_info};
use crate::run::{Position, Run};

/// The widest gap between two cells of one cluster, in cell widths.
const GAP: f32 = 0.4;
/// The confidence below which a count is flagged.
const SURE: f32 = 0.7;

/// The cells of one position.
#[derive(Serialize, Deserialize)]
pub(super) struct Found {
    pub image: String,
    pub position: usize,
    /// The file of its masks, in the run's folder.
    pub mask: String,
    pub pixel_size_um: Option<f64>,
    /// The channel that was segmented; `None` for the mean of a photo's colours.
    pub channel: Option<usize>,
    pub channel_names: Vec<String>,
    pub frames: Vec<Frame>,
    pub picture: Option<Block>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Frame {
    pub slice: usize,
    /// In the order of their labels.
    pub cells: Vec<Cell>,
    /// The number of cells in each cluster.
    pub clusters: Vec<usize>,
    pub confidence: Option<f32>,
    pub tally: Option<Tally>,
}

/// Lengths are in pixels.
#[derive(Serialize, Deserialize)]
pub(super) struct Cell {
    pub x: f64,
    pub y: f64,
    pub length: f64,
    pub width: f64,
    pub area: usize,
    /// The mean in what was segmented, and in each channel if there are several.
    pub intensity: f64,
    pub intensities: Vec<f64>,
    pub cluster: usize,
    pub at_edge: bool,
}

impl Frame {
    pub fn is_doubtful(&self) -> bool {
        !self.cells.is_empty() && self.confidence.is_some_and(|confidence| confidence < SURE)
    }

    fn measure(cells: &Cells, patches: &[Patch], image: ArrayView2<'_, f32>, slice: usize) -> Self {
        let rods: Vec<Rod> = patches.par_iter().map(Rod::of).collect();
        let gap = GAP * median(rods.iter().map(|rod| rod.width as f32));
        let (clusters, mut sizes) = (clusters(&cells.labels, gap.round() as usize), Vec::new());
        let measure = |((patch, rod), cluster): ((&Patch, Rod), usize)| {
            sizes.resize(sizes.len().max(cluster + 1), 0);
            sizes[cluster] += 1;
            Cell {
                x: patch.centroid().x,
                y: patch.centroid().y,
                length: rod.length,
                width: rod.width,
                area: patch.area(),
                intensity: patch.mean_of(image),
                intensities: Vec::new(),
                cluster,
                at_edge: patch.touches_frame(image.nrows(), image.ncols()),
            }
        };
        let measured = patches.iter().zip(rods).zip(clusters).map(measure).collect();
        Self { slice, cells: measured, clusters: sizes, confidence: cells.confidence, tally: None }
    }

    fn add_channels(&mut self, patches: &[Patch], stack: &dyn Stack, frame: usize) -> Result<()> {
        for plane in stack.channels(frame, self.slice)? {
            let plane = plane.to_f32();
            let each = self.cells.iter_mut().zip(patches);
            each.for_each(|(cell, patch)| cell.intensities.push(patch.mean_of(plane.view())));
        }
        Ok(())
    }
}

/// Writes the position's labels to the run's file `mask`, in 16 bits if every frame's fit.
pub(super) fn analyse(
    finder: &Finder,
    position: &Position,
    mask: &str,
    run: &mut Run,
) -> Result<Found> {
    let (stack, info) = (&*position.stack, position.stack.info());
    let (view, count) = (View::choose(stack, finder)?, info.shape.frames);
    let mut found = Found {
        image: position.path.display().to_string(),
        position: position.index,
        mask: mask.to_owned(),
        pixel_size_um: info.calibration.pixel_size_um,
        channel: view.channel,
        channel_names: info.channel_names.clone(),
        frames: Vec::new(),
        picture: None,
    };
    run.context.progress.start(&position.task("Finding cells"), count as u64);
    let create = |sample_type| {
        OmeTiffWriter::create(run.path(mask), &StackInfo { sample_type, ..mask_info(info) })
    };
    let (mut writer, mut is_wide) = (create(SampleType::U16)?, false);
    while found.frames.len() < count {
        let frame = found.frames.len();
        let (image, slice) = view.frame(frame)?;
        let (cells, tally) = finder.tallied(image.view(), found.pixel_size_um)?;
        if !is_wide && cells.count > u16::MAX.into() {
            drop(writer);
            (writer, is_wide) = (create(SampleType::U32)?, true);
            if !std::mem::take(&mut found.frames).is_empty() {
                continue;
            }
        }
        let (index, labels) = (PlaneIndex::new(frame, 0), &cells.labels.0);
        match is_wide {
            true => writer.write_samples(index, labels.view())?,
            false => writer.write_samples(index, labels.mapv(|label| label as u16).view())?,
        }

        let patches = Vec::from_iter(patches(&cells.labels).into_iter().map(|(_, patch)| patch));
        let mut measured = Frame::measure(&cells, &patches, image.view(), slice);
        measured.tally = tally;
        if frame + 1 == count && run.rank() < SHOWN {
            found.picture =
                Some(outlined(&found.title(frame, count), image.view(), &patches).into());
        }
        drop((image, cells));
        if info.shape.channels > 1 {
            measured.add_channels(&patches, stack, frame)?;
        }
        found.frames.push(measured);
        run.context.progress.advance(1);
    }
    writer.finish()?;
    for tally in found.frames.iter().filter_map(|frame| frame.tally) {
        crate::clusters::warn(tally, &found.image, run);
    }
    Ok(found)
}

impl Found {
    /// What the report calls one of `count` frames.
    pub fn title(&self, frame: usize, count: usize) -> String {
        if count == 1 { self.image.clone() } else { format!("{}, frame {frame}", self.image) }
    }
}
