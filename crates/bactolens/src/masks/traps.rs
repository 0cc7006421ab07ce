//! The masks of a chip's traps.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use bactolens_core::{
    Mask, PlaneIndex, Progress, Result, Segmenter, Shape, Silent, Stack, StackInfo,
};
use bactolens_imaging::profile::runs;
use bactolens_io::OmeTiffWriter;
use bactolens_models::masks::{MaskSegmenter, MaskedImage, Subject};
use bactolens_report::Block;
use bactolens_traps::{Contrast, Growth, Survey, column};
use ndarray::Array2;

use super::MASKS;
use super::figures::side_by_side;
use super::view::{View, mask_info, mask_plane, to_mask};
use crate::mother_machine::{TrapName, trap_file};
use crate::run::{Position, Run};

/// How the cells of a subject's traps show; `None` if it is not traps.
pub(super) fn contrast(subject: Subject) -> Option<Contrast> {
    match subject {
        Subject::Images => None,
        Subject::PhaseTraps => Some(Contrast::Phase),
        Subject::FluorescentTraps => Some(Contrast::Fluorescence),
    }
}

/// Fails if the traps were found in another kind of channel than `subject` is for.
pub(crate) fn check_contrast(survey: &Survey, subject: Subject, option: &str) -> Result<()> {
    match contrast(subject).filter(|&wanted| wanted != survey.contrast) {
        None => Ok(()),
        Some(wanted) => Err(format!(
            "the traps were found in channel {}, as {}, but the segmenter is for {}; choose \
             another channel with {option}",
            survey.channel,
            survey.contrast.name(),
            wanted.name(),
        )
        .into()),
    }
}

/// What `make` gives for each crop of a stack of one channel, by trap and then by frame.
fn cut<T: Send>(
    survey: &Survey,
    stack: &View,
    progress: &dyn Progress,
    make: impl Fn(usize, usize, Array2<f32>) -> Result<T> + Sync,
) -> Result<Vec<Vec<T>>> {
    let made = Mutex::new(Vec::new());
    Survey { channel: 0, ..survey.clone() }.cut(stack, progress, |cut| {
        let value = make(cut.trap, cut.index.frame, cut.plane.to_f32())?;
        made.lock().unwrap_or_else(PoisonError::into_inner).push((
            cut.trap,
            cut.index.frame,
            value,
        ));
        Ok(())
    })?;
    let mut made = made.into_inner().unwrap_or_else(PoisonError::into_inner);
    made.sort_by_key(|&(_, frame, _)| frame);
    let mut traps = Vec::from_iter(survey.traps.iter().map(|_| Vec::new()));
    made.into_iter().for_each(|(trap, _, value)| traps[trap].push(value));
    Ok(traps)
}

/// Cuts the traps of a surveyed `movie` out of it, and out of the `masks` or labels that lie over
/// its raw frames. Each trap has an image for each frame in which it can be seen.
pub fn masked_traps(
    name: &str,
    movie: &dyn Stack,
    masks: &dyn Stack,
    survey: &Survey,
) -> Result<Vec<Vec<MaskedImage>>> {
    crate::run::check_sizes(movie, masks)?;
    let images = cut(survey, &View::grey(movie, vec![survey.channel]), &Silent, |_, _, it| Ok(it))?;
    let masks = cut(survey, &View::masks(masks), &Silent, |_, _, plane| Ok(to_mask(&plane)))?;
    let pixel_size_um = movie.info().calibration.pixel_size_um;
    let frames = |(trap, (images, masks)): (usize, (Vec<Array2<f32>>, Vec<Mask>))| {
        let frames = images.into_iter().zip(masks).enumerate().map(|(frame, (image, mask))| {
            let name = format!("{name}, trap {trap}, frame {frame}");
            (survey.frames[frame].usable, MaskedImage { name, image, mask, pixel_size_um })
        });
        let seen =
            frames.filter(|(usable, it)| *usable && it.image.iter().any(|&value| value != 0.0));
        seen.map(|(_, masked)| masked).collect()
    };
    Ok(images.into_iter().zip(masks).enumerate().map(frames).collect())
}

/// Writes the masks of a position's traps, and puts their extents in place of those in `growth`.
/// Returns a picture of the frame `shown`.
pub(crate) fn measure_traps(
    segmenter: &MaskSegmenter,
    position: &Position,
    survey: &Survey,
    growth: &mut [Growth],
    shown: usize,
    run: &Run,
) -> Result<Block> {
    let (stack, subject) = (&*position.stack, segmenter.recipe().subject);
    let create = |trap| {
        let name = Some(TrapName::new(position, trap).to_string());
        let info = StackInfo { name, ..mask_info(&survey.stack_info(trap, stack.info())) };
        OmeTiffWriter::create(run.path(trap_file(MASKS, position.index, trap)), &info)
    };
    let writers = (0..survey.traps.len()).map(create).collect::<Result<Vec<_>, _>>()?;
    let keep = |trap: usize, frame: usize, mask: Mask| {
        writers[trap].write(PlaneIndex::new(frame, 0), &mask_plane(&mask))?;
        Ok((cell_rows(&mask), (frame == shown).then_some(mask)))
    };

    let (images, progress) = (View::grey(stack, vec![survey.channel]), run.context.progress);
    let Shape { frames, .. } = stack.info().shape;
    progress.start(&position.task("Segmenting traps"), frames as u64);
    // Each segmenter sees what it was trained on: whole frames, or one trap at a time.
    let found = if subject == Subject::Images {
        let masks = View::segmented(&images, segmenter);
        cut(survey, &masks, progress, |trap, frame, crop| keep(trap, frame, to_mask(&crop)))?
    } else {
        cut(survey, &images, progress, |trap, frame, crop| {
            keep(trap, frame, segmenter.segment(crop.view())?)
        })?
    };
    writers.into_iter().try_for_each(OmeTiffWriter::finish)?;

    let mut masks = Vec::new();
    for (growth, found) in growth.iter_mut().zip(found) {
        for (cells, (rows, mask)) in growth.cells.iter_mut().zip(found) {
            *cells = cells.take().and(Some(rows));
            masks.extend(mask);
        }
    }
    let crops =
        cut(survey, &images, &Silent, |_, frame, crop| Ok((frame == shown).then_some(crop)))?;
    let crops: Vec<_> = crops.into_iter().flatten().flatten().collect();
    Ok(side_by_side(&format!("The masks of frame {shown}"), &crops, &masks))
}

/// The rows of a trap's mask that its column of cells covers, without those that have left it.
fn cell_rows(mask: &Mask) -> Range<usize> {
    let (length, width) = mask.0.dim();
    let marked = mask.0.rows().into_iter().map(|row| row.iter().any(|&object| object));
    let mut stretches = runs(marked, width / 4);
    // What lies alone in the mouth is on its way out, or is the edge of the main channel.
    stretches.retain(|rows| rows.start < length.saturating_sub(3 * width / 2).max(length / 2));
    column(stretches, length, width)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows_of(cells: &[Range<usize>]) -> Range<usize> {
        let inside =
            |(row, col)| (8..16).contains(&col) && cells.iter().any(|it| it.contains(&row));
        cell_rows(&Mask(Array2::from_shape_fn((400, 24), inside)))
    }

    #[test]
    fn a_cell_that_has_left_the_column_does_not_count() {
        assert_eq!(rows_of(&[]), 0..0);
        assert_eq!(rows_of(&[370..380, 390..400]), 0..0);
        assert_eq!(rows_of(&[4..368, 370..400]), 0..400);
        assert_eq!(rows_of(&[4..40, 42..80, 95..130]), 0..130);
        assert_eq!(rows_of(&[4..40, 42..80, 250..290]), 0..80);
        assert_eq!(rows_of(&[4..170, 172..330, 365..395]), 0..330);
    }
}
