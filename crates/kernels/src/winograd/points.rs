//! Blocks of transformed tiles, and their way from and to a map.
//!
//! A run of tiles is transformed across its strip first and along it second, or the reverse, so
//! that neighbours share the work on the columns where they overlap.

use std::ops::Range;

use super::plan::Plan;
use super::scheme::Stage;
use super::tiling::{Piece, Tiling};
use super::transform::{Grid, Transform};
use crate::finish::Finish;
use crate::memory::{LINE, with_scratch};
use crate::pointer::Ptr;
use crate::threads::{self, parallel, part};

/// The floats of a half-transformed run that stay in the first cache.
const STRIP_LEN: usize = 10 << 10;

/// Some tiles of a map: for each point, a matrix (tile, channel).
pub(super) struct Points {
    plan: Plan,
    tiles: Range<usize>,
    start: Ptr,
    point_step: usize,
    pub tile_step: usize,
}

impl Points {
    /// Lends `work` room for `tiles` of `channels`.
    pub fn with(plan: &Plan, tiles: Range<usize>, channels: usize, work: impl FnOnce(&Self)) {
        // An odd number of cache lines between points spreads them over the cache's sets, and
        // leaves room for a vector that reaches past the last channel.
        let point_step = (tiles.len() * channels + LINE).next_multiple_of(LINE) | LINE;
        with_scratch(plan.points() * point_step, |scratch| {
            let start = Ptr::writing(scratch);
            work(&Self { plan: *plan, tiles, start, point_step, tile_step: channels });
        });
    }

    pub fn matrix(&self, point: usize, channel: usize) -> Ptr {
        self.start.add(point * self.point_step + channel)
    }

    /// Transforms its tiles of a map into the block, from the `first` channel on.
    ///
    /// # Safety
    /// The tiling must be one of this plan, on a live map that has those channels.
    pub unsafe fn fill(&self, stage: Stage, tiling: &Tiling, first: usize) {
        // SAFETY: the caller's promise; each run has its own tiles of the block.
        self.for_each_run(stage, tiling, self.tile_step, &|run| unsafe { run.fill(first) });
    }

    /// Transforms the block back, to these `channels` of a map.
    ///
    /// # Safety
    /// The tiling must be one of this plan, on a map that may be written and that `finish` fits.
    pub unsafe fn drain(&self, tiling: &Tiling, channels: Range<usize>, finish: Option<Finish>) {
        self.for_each_run(Stage::Output, tiling, channels.len(), &|run| {
            // SAFETY: the caller's promise; the tiles of an output lie apart.
            unsafe { run.drain(channels.start, finish) }
        });
    }

    fn for_each_run(
        &self,
        stage: Stage,
        tiling: &Tiling,
        channels: usize,
        task: &(dyn Fn(&Run<'_>) + Sync),
    ) {
        let transform = Transform { plan: self.plan, stage, isa: tiling.form.isa };
        let schemes = self.plan.schemes();
        let size = [0, 1].map(|axis| schemes[axis].points.max(tiling.extent[axis]));
        let across: &[usize] = match [schemes[0].taps, schemes[1].taps] {
            [1, _] => &[1],
            [_, 1] => &[0],
            _ => &[0, 1],
        };
        // A single pass goes straight between the map and the block.
        let is_single = schemes[2].taps == 1 && across.len() == 1;
        let [longest, chunk] = run_size(tiling, size[0] * size[1], channels);
        let columns = tiling.columns(longest);
        // An odd number of cache lines between elements spreads them over the cache's sets.
        let step = chunk | LINE;
        let len = size[0] * size[1] * columns * step;
        let [longest, chunk] = if is_single { [usize::MAX, channels] } else { [longest, chunk] };
        let total = self.tiles.len();
        let shares = if threads::count() == 1 { 1 } else { (2 * threads::count()).min(total) };
        parallel(shares, &|share| {
            with_scratch(2 * len, |scratch| {
                let scratch = Ptr::writing(scratch);
                let between = Grid::full(scratch, [size[0], size[1], columns], step);
                let points = [schemes[0].points, schemes[1].points, columns];
                let strip = Grid::full(scratch.add(len), points, step);
                let (tiles, pieces) = (0..0, Vec::new());
                let mut run = Run {
                    block: self,
                    tiling,
                    transform,
                    across,
                    between,
                    strip,
                    channels,
                    chunk,
                    tiles,
                    pieces,
                };
                let own = part(total, shares, share);
                for tiles in
                    tiling.runs(self.tiles.start + own.start..self.tiles.start + own.end, longest)
                {
                    run.pieces.clear();
                    run.pieces.extend(tiling.pieces(&tiles));
                    run.tiles = tiles;
                    task(&run);
                }
            });
        });
    }
}

/// The most tiles and channels to take at a time, of a strip with this many elements `across`.
///
/// Long runs share more of their work, and wide chunks of channels have longer inner loops.
fn run_size(tiling: &Tiling, across: usize, channels: usize) -> [usize; 2] {
    let room = STRIP_LEN / across;
    let columns = room / channels.min(4 * LINE);
    let tiles = columns.saturating_sub(tiling.extent[2]) / tiling.spacing[2] + 1;
    let tiles = tiles.min(tiling.layout.tiles_per_line);
    let chunks = channels.div_ceil((room / tiling.columns(tiles)).max(2 * LINE));
    [tiles, channels.div_ceil(chunks).next_multiple_of(LINE)]
}

/// Consecutive tiles of one line.
struct Run<'a> {
    block: &'a Points,
    tiling: &'a Tiling,
    transform: Transform,
    /// The axes of the transform across a strip.
    across: &'a [usize],
    /// Room for the strip between two such axes, and for the strip after them.
    between: Grid,
    strip: Grid,
    channels: usize,
    /// The channels taken at a time.
    chunk: usize,
    tiles: Range<usize>,
    pieces: Vec<Piece>,
}

impl Run<'_> {
    /// The block's first channel is `first` of the map, here and in [`Run::drain`].
    unsafe fn fill(&self, first: usize) {
        let between = std::slice::from_ref(&self.between);
        for (channel, len) in self.chunks() {
            let strip = self.strip(channel);
            // SAFETY: the caller's promise; the scratch was sized for this run.
            unsafe {
                let mut filled = 0;
                for piece in &self.pieces {
                    self.clear(filled..piece.column, len);
                    let ends = [
                        &piece.grid.add(first + channel),
                        &strip.add(piece.column * strip.steps[2]),
                    ];
                    self.transform.along_each(self.across, ends, between, len, None);
                    filled = piece.column + piece.grid.present[2].len();
                }
                self.clear(filled..self.tiling.columns(self.tiles.len()), len);
                if let Some([strip, points]) = self.by_tiles(channel) {
                    self.transform.along(2, [&strip, &points], len, None);
                }
            }
        }
    }

    unsafe fn drain(&self, first: usize, finish: Option<Finish>) {
        let between = std::slice::from_ref(&self.between);
        for (channel, len) in self.chunks() {
            // SAFETY: the caller's promise; the scratch was sized for this run.
            unsafe {
                if let Some([strip, points]) = self.by_tiles(channel) {
                    self.transform.along(2, [&points, &strip], len, None);
                }
                let strip = self.strip(channel);
                for piece in &self.pieces {
                    let mut source = strip.add(piece.column * strip.steps[2]);
                    source.present[2] = piece.grid.present[2].clone();
                    let ends = [&source, &piece.grid.add(first + channel)];
                    let finish = finish.map(|finish| finish.at(piece.offset, first + channel));
                    self.transform.along_each(self.across, ends, between, len, finish);
                }
            }
        }
    }

    /// The start and the length of each chunk of channels.
    fn chunks(&self) -> impl Iterator<Item = (usize, usize)> {
        let starts = (0..self.channels).step_by(self.chunk);
        starts.map(|channel| (channel, self.chunk.min(self.channels - channel)))
    }

    fn has_column_taps(&self) -> bool {
        self.block.plan.schemes()[2].taps > 1
    }

    /// Where the run starts in the block.
    fn points(&self, channel: usize) -> Ptr {
        let Points { start, ref tiles, tile_step, .. } = *self.block;
        start.add((self.tiles.start - tiles.start) * tile_step + channel)
    }

    /// The run when it is transformed across its strip: the block itself, if that is all there is
    /// to do.
    fn strip(&self, channel: usize) -> Grid {
        if self.has_column_taps() {
            return self.strip.clone();
        }
        let Points { point_step, tile_step, .. } = *self.block;
        let steps = [self.strip.present[1].len() * point_step, point_step, tile_step];
        Grid { start: self.points(channel), steps, ..self.strip.clone() }
    }

    /// The strip and the block as (point across the strip, tile, element along it), if they differ.
    fn by_tiles(&self, channel: usize) -> Option<[Grid; 2]> {
        let Points { plan, point_step, tile_step, .. } = *self.block;
        let [across @ .., along] = plan.schemes().map(|scheme| scheme.points);
        let present = |elements| [0..across[0] * across[1], 0..self.tiles.len(), 0..elements];
        let [_, row_step, step] = self.strip.steps;
        let steps = [row_step, self.tiling.spacing[2] * step, step];
        let strip =
            Grid { start: self.strip.start, steps, present: present(self.tiling.extent[2]) };
        let steps = [along * point_step, tile_step, point_step];
        let points = Grid { start: self.points(channel), steps, present: present(along) };
        self.has_column_taps().then_some([strip, points])
    }

    /// Writes the zeros of padding to these `columns` of the strip.
    unsafe fn clear(&self, columns: Range<usize>, len: usize) {
        if !columns.is_empty() {
            let Grid { start, steps: [_, row_step, step], ref present } = self.strip;
            for row in 0..present[0].len() * present[1].len() {
                let first = start.add(row * row_step + columns.start * step);
                // SAFETY: the scratch was sized for this run.
                unsafe { first.slice((columns.len() - 1) * step + len).fill(0.0) };
            }
        }
    }
}
