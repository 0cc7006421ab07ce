//! Bringing any trap to a model's pixel size, frame interval and intensity.

use std::ops::Range;

use bactolens_core::{Calibration, TileSize, TrapMovie};
use bactolens_imaging::resize::{Area, resize_frames};
use ndarray::{Array3, ArrayViewMut2, CowArray, Ix3, s};

use super::TrapProblem;
use crate::intensity::standardise;

/// The most that a trap is enlarged, in space or in time. More would be all interpolation.
const MOST_STRETCH: f64 = 20.0;
/// Frame intervals this close differ by a clock's jitter, which is not worth blending frames for.
const SAME_INTERVAL: f64 = 0.05;

/// How one trap is brought to a model's scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resampling {
    /// The model's pixels for each of the trap's.
    pub zoom: f64,
    /// The trap's frames for each of the model's.
    pub frame_step: f64,
    /// The trap or the model has no pixel size, so the trap's width was matched to a tile's.
    pub by_width: bool,
    /// The trap or the model has no frame interval, so `frame_step` is 1.
    pub frames_as_they_are: bool,
}

impl Resampling {
    /// A sentence for the user about each thing that had to be assumed.
    pub fn notes(&self) -> Vec<String> {
        let width = "The pixel size of the traps or of the model's training data is unknown, so \
                     the traps are taken to be as wide as those it was trained on.";
        let frames = "The frame interval of the traps or of the model's training data is \
                      unknown, so it is taken to be the same.";
        let notes = [(self.by_width, width), (self.frames_as_they_are, frames)];
        notes.into_iter().filter(|(assumed, _)| *assumed).map(|(_, text)| text.into()).collect()
    }
}

/// The size and physical scale of a network's input.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    pub(super) tile: TileSize,
    pub(super) calibration: Calibration,
    /// An image network has no use for the frame interval.
    pub(super) video: bool,
}

impl Scale {
    pub(super) fn resampling(&self, movie: &TrapMovie) -> Resampling {
        let (own, model) = (movie.calibration, self.calibration);
        let zoom = own.pixel_size_um.zip(model.pixel_size_um).map(|(own, model)| own / model);
        let timed = self.video && movie.frames.dim().0 > 1;
        let step = own.frame_interval_s.zip(model.frame_interval_s).map(|(own, model)| model / own);
        let same = |step: f64| (step - 1.0).abs() < SAME_INTERVAL;
        Resampling {
            zoom: zoom.unwrap_or(self.tile.cols as f64 / movie.frames.dim().2 as f64),
            frame_step: step.filter(|&step| timed && !same(step)).unwrap_or(1.0),
            by_width: zoom.is_none(),
            frames_as_they_are: timed && step.is_none(),
        }
    }

    /// The length in the model's frames of a movie of which the first `dropped` frames are gone.
    pub(super) fn frames(&self, movie: &TrapMovie, dropped: usize) -> usize {
        let Some(last) = (dropped + movie.cells.len()).checked_sub(1) else { return 0 };
        ((last as f64 / self.resampling(movie).frame_step + 1e-9) as usize).saturating_add(1)
    }

    /// The first of the trap's frames that one of the model's is made from.
    pub(super) fn own_frame(&self, movie: &TrapMovie, frame: usize) -> usize {
        (frame as f64 * self.resampling(movie).frame_step) as usize
    }

    /// Checks a trap, and returns the means to resample it; `None` if it has no cells.
    pub(super) fn view<'a>(&self, movie: &'a TrapMovie) -> Result<Option<View<'a>>, TrapProblem> {
        let (frames, rows, cols) = movie.frames.dim();
        if movie.cells.len() != frames {
            return Err(TrapProblem::Extents { frames, extents: movie.cells.len() });
        }
        let occupied = movie.occupied_rows();
        if occupied.is_empty() || occupied.start >= rows || cols == 0 {
            return Ok(None);
        }
        let Resampling { zoom, frame_step, .. } = self.resampling(movie);
        let least = self.tile.cols as f64 / cols as f64 / 4.0;
        if !(least..=MOST_STRETCH).contains(&zoom) {
            return Err(TrapProblem::Zoom { cols, zoom, most: MOST_STRETCH });
        }
        if !(1.0 / MOST_STRETCH..f64::INFINITY).contains(&frame_step) {
            let [own, model] = [movie.calibration, self.calibration]
                .map(|calibration| calibration.frame_interval_s.unwrap_or_default());
            return Err(TrapProblem::Interval { own, model, most: MOST_STRETCH });
        }
        Ok(Some(View { movie, scale: *self, zoom, frame_step, dropped: 0 }))
    }
}

/// A trap at a model's scale, resampled a few frames at a time.
pub(super) struct View<'a> {
    pub(super) movie: &'a TrapMovie,
    scale: Scale,
    zoom: f64,
    frame_step: f64,
    dropped: usize,
}

impl View<'_> {
    /// Says that the movie lacks its first frames, which the model's frames still count from.
    pub(super) fn after(self, dropped: usize) -> Self {
        Self { dropped, ..self }
    }

    /// The length in the model's frames.
    pub(super) fn frames(&self) -> usize {
        self.scale.frames(self.movie, self.dropped)
    }

    /// These of the model's frames: a tile wide, at least a tile long, and ending with the cells.
    /// Each frame is [standardised](standardise).
    pub(super) fn cut(&self, frames: Range<usize>) -> Result<TrapMovie, TrapProblem> {
        self.resample(&self.movie.frames, frames, standardise)
    }

    /// The same of `own`, which lies over the trap's frames. Each frame goes through `finish` at
    /// the trap's whole length, which fails if a pixel is not finite.
    pub(super) fn resample(
        &self,
        own: &Array3<f32>,
        frames: Range<usize>,
        finish: fn(ArrayViewMut2<'_, f32>) -> Option<()>,
    ) -> Result<TrapMovie, TrapProblem> {
        let Self { scale, zoom, .. } = *self;
        let (_, length, width) = own.dim();
        let rows = ((length as f64 * zoom + 1e-9) as usize).max(scale.tile.rows);
        let (height, breadth) = (rows as f64 / zoom, scale.tile.cols as f64 / zoom);

        // A trap that is shorter or narrower than a tile repeats its outermost pixels.
        let lacking = |needed: f64, held: usize| (needed - held as f64 - 1e-6).ceil() as usize;
        let (below, beside) = (lacking(height, length), lacking(breadth, width).div_ceil(2));
        let mut source = self.in_time(own, frames.clone());
        let (length, width, unpadded) = (length + below, width + 2 * beside, (length, width));
        if below + beside > 0 {
            let pixel = |(frame, row, col): (usize, usize, usize)| {
                let col = col.saturating_sub(beside).min(unpadded.1 - 1);
                source[[frame, row.min(unpadded.0 - 1), col]]
            };
            source = Array3::from_shape_fn((frames.len(), length, width), pixel).into();
        }
        let (height, breadth) = (height.min(length as f64), breadth.min(width as f64));
        let left = (width as f64 - breadth) / 2.0;
        let area = Area { top: 0.0, left, rows: height, cols: breadth };
        let mut resized = resize_frames(source.view(), area, rows, scale.tile.cols)?;
        resized.outer_iter_mut().try_for_each(finish).ok_or(TrapProblem::NotFinite)?;

        let cells: Vec<_> = frames.map(|frame| self.cells(frame, rows)).collect();
        let end = cells.iter().map(|rows| rows.end).fold(scale.tile.rows, usize::max);
        let frames = resized.slice(s![.., ..end, ..]).to_owned();
        Ok(TrapMovie { frames, cells, calibration: scale.calibration })
    }

    /// The model's frames at the trap's own pixel size, each a blend of the two around it.
    fn in_time<'b>(&self, own: &'b Array3<f32>, frames: Range<usize>) -> CowArray<'b, f32, Ix3> {
        if self.frame_step == 1.0 {
            return own
                .slice(s![frames.start - self.dropped..frames.end - self.dropped, .., ..])
                .into();
        }
        let (count, rows, cols) = own.dim();
        let mut blends = Array3::zeros((frames.len(), rows, cols));
        for (frame, mut blend) in frames.zip(blends.outer_iter_mut()) {
            let time = frame as f64 * self.frame_step;
            let (before, late) = (time as usize - self.dropped, time.fract() as f32);
            for (neighbour, weight) in [(before, 1.0 - late), (before + 1, late)] {
                blend.scaled_add(weight, &own.slice(s![neighbour.min(count - 1), .., ..]));
            }
        }
        blends.into()
    }

    /// The nearest frame's cells, in the model's `rows`.
    fn cells(&self, frame: usize, rows: usize) -> Range<usize> {
        let nearest = (frame as f64 * self.frame_step).round() as usize - self.dropped;
        let own = &self.movie.cells[nearest.min(self.movie.cells.len() - 1)];
        let start = ((own.start as f64 * self.zoom + 1e-9) as usize).min(rows - 1);
        let end = ((own.end as f64 * self.zoom - 1e-9).ceil() as usize).min(rows);
        if own.is_empty() { 0..0 } else { start..end }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCALE: Scale = Scale {
        tile: TileSize { cols: 12, rows: 24 },
        calibration: Calibration { pixel_size_um: Some(0.15), frame_interval_s: Some(120.0) },
        video: true,
    };

    /// Twenty minutes of a wave that creeps down a trap of 18 µm by `width`, with cells to 9 µm.
    fn filmed(pixel: f64, interval: f64, width: f64) -> TrapMovie {
        let [rows, cols] = [18.0, width].map(|side| (side / pixel).round() as usize);
        let frames = (1200.0 / interval) as usize + 1;
        let light = |(frame, row, col): (usize, usize, usize)| {
            let (y, x) = ((row as f64 + 0.5) * pixel, (col as f64 + 0.5) * pixel - width / 2.0);
            ((y - frame as f64 * interval / 600.0).sin() * (-4.0 * x * x).exp()) as f32
        };
        TrapMovie {
            frames: Array3::from_shape_fn((frames, rows, cols), light),
            cells: vec![0..rows / 2; frames],
            calibration: Calibration {
                pixel_size_um: Some(pixel),
                frame_interval_s: Some(interval),
            },
        }
    }

    fn whole(movie: &TrapMovie) -> Result<TrapMovie, TrapProblem> {
        let view = SCALE.view(movie)?.expect("it has cells");
        view.cut(0..view.frames())
    }

    #[test]
    fn one_scene_looks_the_same_through_any_camera() -> Result<(), TrapProblem> {
        let expected = whole(&filmed(0.15, 120.0, 1.8))?;
        assert_eq!((expected.frames.dim(), &expected.cells[10]), ((11, 60, 12), &(0..60)));
        for (pixel, interval, width) in [(0.05, 60.0, 3.0), (0.2, 300.0, 2.4), (0.1, 120.0, 1.7)] {
            let mut movie = filmed(pixel, interval, width);
            movie.frames.mapv_inplace(|value| 3000.0 + 900.0 * value);
            let found = whole(&movie)?;
            assert_eq!(found.cells, expected.cells);
            let worst = (found.frames - &expected.frames).fold(0.0f32, |m, v| m.max(v.abs()));
            assert!(worst < 0.015, "{worst} at {pixel} µm");
        }
        Ok(())
    }

    #[test]
    fn an_unknown_scale_goes_by_the_width_and_says_so() {
        let known = filmed(0.05, 60.0, 1.8);
        assert!(SCALE.resampling(&known).notes().is_empty());
        let unknown = SCALE.resampling(&TrapMovie { calibration: Calibration::default(), ..known });
        assert_eq!((unknown.zoom, unknown.frame_step, unknown.notes().len()), (1.0 / 3.0, 1.0, 2));
    }

    #[test]
    fn scales_that_cannot_be_right_and_bad_pixels_are_refused() {
        let with = |pixel, interval| {
            let calibration =
                Calibration { pixel_size_um: Some(pixel), frame_interval_s: Some(interval) };
            whole(&TrapMovie { calibration, ..filmed(0.15, 120.0, 1.8) })
        };
        for pixel in [352.8, 1e-3, 0.0, f64::NAN] {
            assert!(matches!(with(pixel, 120.0), Err(TrapProblem::Zoom { .. })));
        }
        for interval in [86_400.0, 0.0, -1.0] {
            assert!(matches!(with(0.15, interval), Err(TrapProblem::Interval { .. })));
        }
        let mut movie = filmed(0.15, 120.0, 1.8);
        movie.frames[[3, 4, 5]] = f32::NAN;
        assert!(matches!(whole(&movie), Err(TrapProblem::NotFinite)));
    }
}
