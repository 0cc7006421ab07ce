//! Where in a trap a training clip is cut.

use std::ops::Range;

use bactolens_core::TrapMovie;
use ndarray::{Array3, s};
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

use super::Clips;

/// A random clip (time, row, column) of a trap that is a tile wide and at least a tile long. It
/// has the share of occupied frames that `clips` asks for, or as many as any clip of the trap has.
/// A movie that is too short holds its last frame.
pub(super) fn random_clip(trap: &TrapMovie, clips: Clips, rng: &mut impl Rng) -> Array3<f32> {
    let (frames, length, cols) = trap.frames.dim();
    let (span, rows) = (clips.frames.min(frames), clips.tile.rows);
    let needed = ((clips.occupied * span as f64).ceil() as usize).max(1);
    let mut starts: Vec<usize> = (0..=frames - span).collect();
    starts.shuffle(rng);

    let (mut most, mut first, mut top) = (0, 0, 0);
    for start in starts {
        let mut occupied = vec![0; length - rows + 1];
        for cells in &trap.cells[start..start + span] {
            occupied[tops_showing(cells, rows, length)].iter_mut().for_each(|count| *count += 1);
        }
        let enough = occupied.iter().fold(0, |most, &count| most.max(count)).min(needed);
        if enough > most {
            let tops: Vec<usize> = (0..occupied.len()).filter(|&t| occupied[t] >= enough).collect();
            (most, first, top) = (enough, start, tops.choose(rng).copied().unwrap_or(0));
        }
        if most == needed {
            break;
        }
    }

    let mut clip = Array3::zeros((clips.frames, rows, cols));
    for (frame, mut place) in (first..).zip(clip.outer_iter_mut()) {
        place.assign(&trap.frames.slice(s![frame.min(frames - 1), top..top + rows, ..]));
    }
    clip
}

/// The first rows of the tiles that show these cells: those that they fill by half, or that hold
/// all of them.
fn tops_showing(cells: &Range<usize>, rows: usize, length: usize) -> Range<usize> {
    if cells.is_empty() {
        return 0..0;
    }
    let overlap = cells.len().min(rows.div_ceil(2));
    (cells.start + overlap).saturating_sub(rows)..(cells.end - overlap).min(length - rows) + 1
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use bactolens_core::{Calibration, TileSize};
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::clips::{Combine, Input};

    const CLIPS: Clips = Clips {
        frames: 10,
        occupied: 0.75,
        window: 10,
        input: Input::Image,
        combine: Combine::Logits,
        segment: 0.0,
        tile: TileSize { cols: 1, rows: 20 },
    };

    /// Clips of a trap whose pixels are 1000 × frame + row within the cells, and -1 elsewhere.
    fn clips(cells: Vec<Range<usize>>) -> Vec<Array3<f32>> {
        let pixel = |(frame, row, _): (usize, usize, usize)| {
            if cells[frame].contains(&row) { (1000 * frame + row) as f32 } else { -1.0 }
        };
        let frames = Array3::from_shape_fn((cells.len(), 200, 1), pixel);
        let trap = TrapMovie { frames, cells, calibration: Calibration::default() };
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        (0..300).map(|_| random_clip(&trap, CLIPS, &mut rng)).collect()
    }

    fn occupied(clip: &Array3<f32>) -> usize {
        clip.outer_iter().filter(|frame| frame.iter().any(|&value| value >= 0.0)).count()
    }

    #[test]
    fn clips_are_three_quarters_occupied_and_reach_all_over_the_growth() {
        let late_growth = (0..36usize).map(|frame| 5..5 + 8 * frame.saturating_sub(12)).collect();
        let clips = clips(late_growth);
        assert_eq!(clips.iter().map(occupied).min(), Some(8));
        let seen: BTreeSet<usize> = clips.iter().flatten().map(|&value| value as usize).collect();
        assert!(seen.contains(&13_005) && seen.contains(&35_120));
    }

    #[test]
    fn a_trap_with_few_occupied_frames_gives_all_of_them() {
        let brief = (0..36).map(|frame| if (30..33).contains(&frame) { 190..196 } else { 0..0 });
        assert!(clips(brief.collect()).iter().all(|clip| occupied(clip) == 3));
    }

    #[test]
    fn a_short_movie_holds_its_last_frame() {
        let clip = &clips(vec![0..200; 3])[0];
        let frames = clip.outer_iter().map(|frame| frame[[0, 0]] as usize / 1000);
        assert!(frames.eq([0, 1, 2, 2, 2, 2, 2, 2, 2, 2]));
    }
}
