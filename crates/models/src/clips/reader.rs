//! Running a network over the tiles of traps.

use std::ops::Range;
use std::sync::mpsc::{SyncSender, sync_channel};

use bactolens_core::{Progress, Result, Samples, TrapMovie};
use ndarray::{Array1, ArrayView1, ArrayView3};

use super::appearance::appearance;
use super::scale::Scale;
use super::{ClipError, network_input};
use crate::Network;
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
    trap: usize,
    /// Whether it is the first of its window.
    leads: bool,
    appearance: Array1<f32>,
}

/// A [`Reading`] that is being summed.
#[derive(Clone)]
struct Sum {
    reading: Reading,
    tiles: usize,
    windows: usize,
}

impl Reader {
    /// One reading per trap; `None` for a trap without cells. Another thread loads and cuts the
    /// traps, one at a time, while this one runs the network.
    pub(super) fn read(
        &self,
        traps: &dyn Samples<TrapMovie>,
        progress: &dyn Progress,
    ) -> Result<Vec<Option<Reading>>> {
        let mut sums = vec![None; traps.count()];
        std::thread::scope(|scope| {
            let (sender, receiver) = sync_channel(2);
            scope.spawn(move || {
                if let Err(error) = self.cut(traps, &sender, progress) {
                    // This fails only if the other thread has an error of its own.
                    let _ = sender.send(Err(error));
                }
            });
            receiver.into_iter().try_for_each(|batch| self.add(batch?, &mut sums))
        })?;
        let mean = |Sum { reading, tiles, windows }| Reading {
            logits: reading.logits / windows as f32,
            features: reading.features / tiles as f32,
            appearance: reading.appearance / tiles as f32,
        };
        Ok(sums.into_iter().map(|sum| sum.map(mean)).collect())
    }

    fn cut(
        &self,
        traps: &dyn Samples<TrapMovie>,
        sender: &SyncSender<Result<Batch>>,
        progress: &dyn Progress,
    ) -> Result<()> {
        let mut batch = Batch::default();
        let send = |batch: &mut Batch| match std::mem::take(batch) {
            batch if batch.tiles.is_empty() => Ok(()),
            batch => sender.send(Ok(batch)).map_err(|_| "the network has stopped"),
        };
        for trap in 0..traps.count() {
            progress.advance(1);
            let named = |problem| ClipError::Trap { index: trap, count: traps.count(), problem };
            let movie = traps.load(trap)?;
            let Some(view) = self.scale.view(&movie).map_err(named)? else { continue };
            for frames in windows(view.frames(), self.window) {
                let window = view.cut(frames).map_err(named)?;
                for (place, tile) in self.occupied_tiles(&window).enumerate() {
                    let input = network_input(tile.to_owned(), self.network.spec().architecture);
                    let full =
                        batch.tiles.len() == BATCH_TILES || batch.pixels.len() >= BATCH_PIXELS;
                    if full || batch.shape != input.shape() {
                        send(&mut batch)?;
                        batch.shape = input.shape().to_vec();
                    }
                    batch.pixels.extend(&input);
                    batch.tiles.push(Tile {
                        trap,
                        leads: place == 0,
                        appearance: appearance(tile),
                    });
                }
            }
        }
        Ok(send(&mut batch)?)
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

    fn add(&self, Batch { shape, pixels, tiles }: Batch, sums: &mut [Option<Sum>]) -> Result<()> {
        let inputs = Shaped::upload(pixels, tiles.len(), &shape, &self.network.device());
        let features = features(&self.network, &inputs)?;
        let logits = download(self.network.head::<2>(features.clone())?);
        let features = download(features);
        let [logits, features] =
            [&logits, &features].map(|all| all.chunks(all.len() / tiles.len()));
        for (Tile { trap, leads, appearance }, rows) in tiles.into_iter().zip(logits.zip(features))
        {
            let [logits, features] = [rows.0, rows.1].map(ArrayView1::from);
            let Some(sum) = &mut sums[trap] else {
                let (logits, features) = (logits.to_owned(), features.to_owned());
                let reading = Reading { logits, features, appearance };
                sums[trap] = Some(Sum { reading, tiles: 1, windows: 1 });
                continue;
            };
            sum.reading.logits += &logits;
            sum.reading.features += &features;
            sum.reading.appearance += &appearance;
            sum.tiles += 1;
            sum.windows += usize::from(leads);
        }
        Ok(())
    }
}

/// The fewest runs of `window` frames that cover a movie, evenly spaced; or all of a shorter one.
fn windows(frames: usize, window: usize) -> impl Iterator<Item = Range<usize>> {
    let (count, window) = (frames.div_ceil(window), window.min(frames));
    let start = move |place: usize| place * (frames - window) / (count - 1).max(1);
    (0..count).map(move |place| start(place)..start(place) + window)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_are_equally_long_and_cover_the_movie() {
        assert!(windows(36, 10).eq([0..10, 8..18, 17..27, 26..36]));
        assert!(windows(3, 1).eq([0..1, 1..2, 2..3]));
        assert!(windows(4, 10).eq(std::iter::once(0..4)));
    }
}
