//! Using a segmenter on raw inputs.

use std::collections::BTreeSet;
use std::path::Path;

use bactolens_core::{PlaneIndex, Result, Stack};
use bactolens_io::{OmeTiffWriter, TableWriter};
use bactolens_models::masks::{MaskSegmenter, Subject};
use bactolens_report::{Block, Width};
use bactolens_segment::{Connectivity, components};

use super::MASKS;
use super::dataset::{channels, stem};
use super::figures::{SHOWN, outlined};
use super::view::{View, mask_plane, to_mask};
use crate::learning::PREDICTIONS;
use crate::mother_machine::is_one_trap;
use crate::run::{Run, counted};

/// Writes a stack of masks for each position, and a row for each frame.
pub(super) fn predict(segmenter: &MaskSegmenter, inputs: &[&Path], run: &mut Run) -> Result<()> {
    let (input, recipe) = (run.context.open(inputs)?, segmenter.recipe());
    let header = ["input", "position", "frame", "regions", "area_px", "mask"];
    let mut table = TableWriter::create(run.path(PREDICTIONS), &header)?;
    let (mut files, mut pictures, mut frames) = (BTreeSet::new(), Vec::new(), 0);
    run.each_position(&input, |run, position| {
        let stack = &*position.stack;
        if recipe.subject != Subject::Images && !is_one_trap(stack) {
            return Err("the segmenter takes single traps; for a chip, use `traps --model`".into());
        }
        let scales = (stack.info().calibration.pixel_size_um, segmenter.pixel_size_um());
        if recipe.subject == Subject::Images && !matches!(scales, (Some(_), Some(_))) {
            run.warn(
                "The pixel size of the images or of the model's training data is unknown, so it is \
                 taken to be the same.",
            );
        }
        let images = View::grey(stack, channels(stack, recipe)?);
        let masks = View::segmented(&images, segmenter);
        let mut file = format!("{MASKS}/{}.ome.tif", stem(position.path));
        while !files.insert(file.to_lowercase()) {
            file = format!("{MASKS}/{}_pos{:03}.ome.tif", stem(Path::new(&file)), position.index);
        }

        let writer = OmeTiffWriter::create(run.path(&file), masks.info())?;
        let (name, count) = (position.path.display().to_string(), masks.info().shape.frames);
        run.context.progress.start(&position.task("Segmenting"), count as u64);
        let mut rows = Vec::new();
        for frame in 0..count {
            let mask = to_mask(&masks.frame(frame)?);
            writer.write(PlaneIndex::new(frame, 0), &mask_plane(&mask))?;
            let regions = components(&mask, Connectivity::Four).0.fold(0, |most, &it| it.max(most));
            let area = mask.0.iter().filter(|&&object| object).count();
            rows.push((&name, position.index, frame, regions, area, &file));
            if frame + 1 == count && pictures.len() < SHOWN {
                pictures.push(outlined(&name, images.frame(frame)?.view(), &mask).into());
            }
            run.context.progress.advance(1);
        }
        writer.finish()?;
        frames += count;
        Ok(table.extend(rows)?)
    });
    table.finish()?;
    run.say(format!("Segmented {}.", counted(frames, "image")));
    let width = if recipe.subject == Subject::Images { Width::Half } else { Width::Sixth };
    run.section("Masks", [Block::grid(width, pictures)]);
    Ok(())
}
