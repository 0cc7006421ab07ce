//! Running a network over the tiles of traps.

use std::ops::Range;
use std::sync::mpsc::{SyncSender, sync_channel};

use bactolens_core::{Progress, Result, Samples, TrapMovie};
use ndarray::{Array1, ArrayView3};

use super::appearance::appearance;
use super::input::Shown;
use super::scale::{Scale, View};
use super::{ClipError, Combine, Input, TrapProblem};
use crate::Network;
use crate::intensity::network_input;
use crate::masks::MaskSegmenter;
use crate::training::{Shaped, download, features};

/// The pixels in a batch of tiles: 32 of the paper's clips.
const BATCH_PIXELS: usize = 32 * 10 * 114 * 52;
/// The most tiles in a batch, so that small ones stay in the processor's cache.
const BATCH_TILES: usize = 64;

/// What the tiles of one trap add up to.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    /// Summed over the tiles of a window, and averaged over the windows that show cells.
    pub(super) logits: Array1<f32>,
    /// The mean of the tiles' pooled features.
    pub(super) features: Array1<f32>,
    /// The mean of the tiles' [`appearance`].
    pub(super) appearance: Array1<f32>,
}

/// A trained network, and how traps are cut up for it.
#[derive(Clone, Debug)]
pub(super) struct Reader {
    pub(super) network: Network,
    pub(super) scale: Scale,
    pub(super) input: Input,
    /// There if masks are the input.
    pub(super) segmenter: Option<MaskSegmenter>,
    pub(super) combine: Combine,
    pub(super) window: usize,
}

/// Tiles of one shape, from any number of traps.
#[derive(Default)]
struct Batch {
    shape: Vec<usize>,
    pixels: Vec<f32>,
    tiles: Vec<Tile>,
}

struct Tile {
    /// The sum that it goes to.
    slot: usize,
    /// Whether it is the first of its window.
    leads: bool,
    appearance: Array1<f32>,
}

/// A [`Reading`] that is being summed.
#[derive(Clone, Debug)]
pub(super) struct Sum {
    reading: Reading,
    tiles: usize,
    windows: usize,
}

impl Sum {
    pub(super) fn total(sums: [Option<Self>; 2]) -> Option<Self> {
        sums.into_iter().flatten().reduce(|mut sum, other| {
            sum.reading.logits += &other.reading.logits;
            sum.reading.features += &other.reading.features;
            sum.reading.appearance += &other.reading.appearance;
            Self { tiles: sum.tiles + other.tiles, windows: sum.windows + other.windows, ..sum }
        })
    }

    pub(super) fn mean(self) -> Reading {
        let Self { reading, tiles, windows } = self;
        Reading {
            logits: reading.logits / windows as f32,
            features: reading.features / tiles as f32,
            appearance: reading.appearance / tiles as f32,
        }
    }
}

/// Cuts windows into tiles, and sends them to the network in batches.
pub(super) struct Batcher<'a> {
    reader: &'a Reader,
    batch: Batch,
    sender: SyncSender<Result<(Shaped, Vec<Tile>)>>,
}

impl Batcher<'_> {
    /// Adds a window at the model's scale to one of the sums.
    pub(super) fn add(&mut self, slot: usize, window: &TrapMovie) -> Result<()> {
        for (place, tile) in self.reader.occupied_tiles(window).enumerate() {
            let input = network_input(tile.to_owned(), self.reader.network.spec().architecture);
            let Batch { shape, pixels, tiles } = &self.batch;
            if tiles.len() == BATCH_TILES || pixels.len() >= BATCH_PIXELS || shape != input.shape()
            {
                self.send()?;
                self.batch.shape = input.shape().to_vec();
            }
            self.batch.pixels.extend(&input);
            self.batch.tiles.push(Tile { slot, leads: place == 0, appearance: appearance(tile) });
        }
        Ok(())
    }

    fn send(&mut self) -> Result<()> {
        match std::mem::take(&mut self.batch) {
            batch if batch.tiles.is_empty() => Ok(()),
            Batch { shape, pixels, tiles } => {
                let device = self.reader.network.device();
                let inputs = Shaped::upload(pixels, tiles.len(), &shape, &device);
                Ok(self.sender.send(Ok((inputs, tiles))).map_err(|_| "the network has stopped")?)
            }
        }
    }
}

impl Reader {
    /// One reading per trap; `None` for a trap without cells. Traps are loaded one at a time.
    pub(super) fn read(
        &self,
        traps: &dyn Samples<TrapMovie>,
        progress: &dyn Progress,
    ) -> Result<Vec<Option<Reading>>> {
        let count = traps.count();
        let sums = self.sum(count, |batcher| {
            for index in 0..count {
                progress.advance(1);
                let named = |problem| ClipError::Trap { index, count, problem };
                let movie = traps.load(index)?;
                let Some(view) = self.scale.view(&movie).map_err(named)? else { continue };
                let runs = windows(view.frames(), self.window);
                let shown = self.show(view).map_err(named)?;
                for frames in runs {
                    batcher.add(index, &shown.cut(frames).map_err(named)?)?;
                }
            }
            Ok(())
        })?;
        Ok(sums.into_iter().map(|sum| sum.map(Sum::mean)).collect())
    }

    pub(super) fn show<'a>(&self, view: View<'a>) -> Result<Shown<'a>, TrapProblem> {
        Shown::new(view, self.input, self.segmenter.as_ref())
    }

    /// Runs the network over the windows that `cut` adds to `count` sums, on another thread.
    pub(super) fn sum(
        &self,
        count: usize,
        cut: impl FnOnce(&mut Batcher) -> Result<()> + Send,
    ) -> Result<Vec<Option<Sum>>> {
        let mut sums = vec![None; count];
        std::thread::scope(|scope| {
            let (sender, receiver) = sync_channel(2);
            scope.spawn(move || {
                let mut batcher = Batcher { reader: self, batch: Batch::default(), sender };
                if let Err(error) = cut(&mut batcher).and_then(|()| batcher.send()) {
                    // This fails only if the other thread has an error of its own.
                    let _ = batcher.sender.send(Err(error));
                }
            });
            receiver.into_iter().try_for_each(|batch| self.add(batch?, &mut sums))
        })?;
        Ok(sums)
    }

    /// The window's tiles, but for those that lie between the cells of different frames.
    fn occupied_tiles<'a>(
        &self,
        window: &'a TrapMovie,
    ) -> impl Iterator<Item = ArrayView3<'a, f32>> {
        let size = self.scale.tile;
        let tops = size.starts(window.occupied_rows(), window.frames.dim().1);
        let shows =
            move |top| window.cells.iter().any(|c| c.start < top + size.rows && top < c.end);
        tops.zip(window.tiles(size)).filter_map(move |(top, tile)| shows(top).then_some(tile))
    }

    fn add(&self, (inputs, tiles): (Shaped, Vec<Tile>), sums: &mut [Option<Sum>]) -> Result<()> {
        let features = features(&self.network, &inputs)?;
        let logits = download(self.network.head::<2>(features.clone())?);
        let features = download(features);
        let [logits, features] =
            [&logits, &features].map(|all| all.chunks(all.len() / tiles.len()));
        for (Tile { slot, leads, appearance }, rows) in tiles.into_iter().zip(logits.zip(features))
        {
            let [logits, features] = [rows.0, rows.1].map(|row| Array1::from(row.to_vec()));
            let reading = Reading { logits: self.combine.share(logits), features, appearance };
            let tile = Sum { reading, tiles: 1, windows: usize::from(leads) };
            sums[slot] = Sum::total([sums[slot].take(), Some(tile)]);
        }
        Ok(())
    }
}

/// Runs of `window` frames, end to end, of which the last moves back to end with the movie; or all
/// of a shorter one. So only the last run changes when the movie grows.
pub(super) fn windows(frames: usize, window: usize) -> impl Iterator<Item = Range<usize>> {
    (0..frames.div_ceil(window)).map(move |place| {
        let end = ((place + 1) * window).min(frames);
        end.saturating_sub(window)..end
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_are_equally_long_and_cover_the_movie() {
        assert!(windows(36, 10).eq([0..10, 10..20, 20..30, 26..36]));
        assert!(windows(3, 1).eq([0..1, 1..2, 2..3]));
        assert!(windows(4, 10).eq(std::iter::once(0..4)));
    }
}
