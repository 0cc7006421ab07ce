//! Using a segmenter on raw inputs.

use std::path::Path;

use bactolens_core::{PlaneIndex, Result, Stack};
use bactolens_io::{OmeTiffWriter, write_table};
use bactolens_models::masks::{MaskSegmenter, Subject};
use bactolens_report::{Block, Width};
use bactolens_segment::{Connectivity, components};

use super::MASKS;
use super::dataset::channels;
use super::figures::{SHOWN, outlined};
use super::view::{View, mask_plane, to_mask};
use crate::learning::PREDICTIONS;
use crate::mother_machine::is_one_trap;
use crate::run::{Run, counted, unique_stems};

/// The columns of a segmenter's predictions.
pub(crate) const PREDICTED: [&str; 6] =
    ["input", "position", "frame", "regions", "area_px", "mask"];

/// Writes a stack of masks for each position, and a row for each frame.
pub(super) fn predict(segmenter: &MaskSegmenter, inputs: &[&Path], run: &mut Run) -> Result<()> {
    let (input, recipe) = (run.context.open(inputs)?, segmenter.recipe());
    let stems = unique_stems(&input);
    let segmented = run.each_position(&input, |run, position| {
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
        let file = format!("{MASKS}/{}.ome.tif", stems[position.index]);

        let writer = OmeTiffWriter::create(run.path(&file), masks.info())?;
        let (name, count) = (position.path.display().to_string(), masks.info().shape.frames);
        run.context.progress.start(&position.task("Segmenting"), count as u64);
        let (mut rows, mut picture) = (Vec::new(), None::<Block>);
        for frame in 0..count {
            let mask = to_mask(&masks.frame(frame)?);
            writer.write(PlaneIndex::new(frame, 0), &mask_plane(&mask))?;
            let regions = components(&mask, Connectivity::Four).0.fold(0, |most, &it| it.max(most));
            let area = mask.0.iter().filter(|&&object| object).count();
            rows.push((name.clone(), position.index, frame, regions, area, file.clone()));
            if frame + 1 == count && run.rank() < SHOWN {
                picture = Some(outlined(&name, images.frame(frame)?.view(), &mask).into());
            }
            run.context.progress.advance(1);
        }
        writer.finish()?;
        Ok((rows, picture))
    })?;
    let rows = || segmented.iter().flat_map(|(rows, _)| rows);
    write_table(run.path(PREDICTIONS), &PREDICTED, rows())?;
    run.say(format!("Segmented {}.", counted(rows().count(), "image")));
    let pictures = segmented.into_iter().filter_map(|(_, picture)| picture);
    let width = if recipe.subject == Subject::Images { Width::Half } else { Width::Sixth };
    run.section("Masks", [Block::grid(width, pictures)]);
    Ok(())
}
