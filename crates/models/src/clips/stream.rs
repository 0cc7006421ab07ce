//! Classifying traps while their movies grow.

use bactolens_core::{Prediction, Result, TrapMovie};
use ndarray::{Axis, concatenate, s};

use super::reader::{Sum, windows};
use super::{ClipClassifier, ClipError, Resampling};

/// What a [`ClipClassifier`] keeps of one trap's movie so far: the sum over its whole windows, and
/// the frames of the last. It starts empty, and its size does not grow with the movie.
#[derive(Clone, Debug, Default)]
pub struct TrapStream {
    recent: Option<TrapMovie>,
    /// The trap's frames before `recent`.
    dropped: usize,
    /// The movie's length in the model's frames.
    frames: usize,
    resampling: Option<Resampling>,
    whole: Option<Sum>,
}

impl TrapStream {
    /// The length of the movie so far, at the model's frame interval.
    pub fn frames(&self) -> usize {
        self.frames
    }

    /// The frames that it has been given.
    pub fn own_frames(&self) -> usize {
        self.dropped + self.recent.as_ref().map_or(0, |movie| movie.cells.len())
    }

    /// How it is brought to the model's scale, once it has a frame.
    pub fn resampling(&self) -> Option<Resampling> {
        self.resampling
    }

    /// The recent frames with new ones behind them.
    fn joined(&self, new: TrapMovie) -> Result<TrapMovie> {
        let Some(old) = &self.recent else { return Ok(new) };
        let frames = concatenate(Axis(0), &[old.frames.view(), new.frames.view()]).map_err(|_| {
            let [old, new] = [old, &new].map(|movie| &movie.frames.shape()[1..]);
            format!("a trap's new frames have {new:?} rows and columns; expected its earlier {old:?}")
        })?;
        Ok(TrapMovie { frames, cells: [&old.cells[..], &new.cells].concat(), ..*old })
    }
}

impl ClipClassifier {
    /// Adds new frames to each trap's stream, and returns what
    /// [`predict`](bactolens_core::Classifier::predict) would for its whole movie so far.
    ///
    /// One new frame costs one window of the network. After an error the streams are of no use.
    pub fn extend(
        &self,
        streams: &mut [TrapStream],
        new: Vec<TrapMovie>,
    ) -> Result<Vec<Prediction>> {
        let (count, scale, window) = (streams.len(), self.reader.scale, self.reader.window);
        if new.len() != count {
            return Err(
                format!("{count} traps need as many new movies, but have {}", new.len()).into()
            );
        }
        // Each trap has two sums: of its new whole windows, and of the part of one that follows.
        let sums = self.reader.sum(2 * count, |batcher| {
            for (index, (stream, new)) in streams.iter_mut().zip(new).enumerate() {
                let named = |problem| ClipError::Trap { index, count, problem };
                let mut movie = stream.joined(new)?;
                let frames = scale.frames(&movie, stream.dropped);
                if let Some(view) = scale.view(&movie).map_err(named)? {
                    let view = self.reader.show(view.after(stream.dropped)).map_err(named)?;
                    let runs = windows(frames, window).enumerate().skip(stream.frames / window);
                    for (place, run) in runs {
                        let is_part = (place + 1) * window > frames;
                        batcher.add(
                            2 * index + usize::from(is_part),
                            &view.cut(run).map_err(named)?,
                        )?;
                    }
                }
                stream.resampling = Some(scale.resampling(&movie));
                // Two frames always stay, since one alone has no interval.
                let needed = scale.own_frame(&movie, frames.saturating_sub(window));
                let spare =
                    needed.saturating_sub(stream.dropped).min(movie.cells.len().saturating_sub(2));
                movie.frames.slice_collapse(s![spare.., .., ..]);
                movie.cells.drain(..spare);
                (stream.recent, stream.frames) = (Some(movie), frames);
                stream.dropped += spare;
            }
            Ok(())
        })?;
        let predictions = streams.iter_mut().zip(sums.chunks(2)).map(|(stream, sums)| {
            stream.whole = Sum::total([stream.whole.take(), sums[0].clone()]);
            self.prediction(Sum::total([stream.whole.clone(), sums[1].clone()]).map(Sum::mean))
        });
        Ok(predictions.collect())
    }
}
