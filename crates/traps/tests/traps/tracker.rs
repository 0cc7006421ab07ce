//! Following a chip frame by frame.

use bactolens_core::{Result, Source};
use bactolens_traps::{Error, Growth, Tracker};
use ndarray::{Array2, Axis};

use crate::{analyse, frames, movie, small_chip};

#[test]
fn frame_by_frame_gives_what_the_whole_movie_does() -> Result<()> {
    let mut film = frames(&*small_chip(4).position(0)?, 0);
    film[5].fill(100.0);
    let stack = movie(&film);
    let (survey, growth) = analyse(&stack)?;
    let whole = survey.movies(&stack, 0..survey.traps.len())?;

    let (mut tracker, mut latest) = Tracker::start(&stack, 0, &Default::default())?;
    for frame in 0..film.len() {
        if frame > 0 {
            latest = tracker.advance(&stack, frame)?;
        }
        assert_eq!(tracker.survey().frames[0].usable, frame != 5);
        for ((live, whole), growth) in latest.iter().zip(&whole).zip(&growth) {
            let apart = &live.frames - &whole.frames.index_axis(Axis(0), frame);
            assert!(apart.iter().all(|counts| counts.abs() < 1e-3), "frame {frame}");
            assert_eq!(live.cells, [growth.cells[frame].clone().unwrap_or(0..0)]);
        }
    }
    assert!(tracker.occupied().eq(growth.iter().map(Growth::is_occupied)));
    let other = tracker.advance(&movie(&[Array2::zeros((9, 9))]), 0);
    assert!(matches!(other, Err(Error::OtherShape { .. })));
    Ok(())
}
