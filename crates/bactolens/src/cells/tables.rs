//! The tables of `cells`.

use std::collections::BTreeMap;

use bactolens_core::Result;
use bactolens_io::TableWriter;

use super::frames::{Found, Frame};
use crate::run::{Run, rounded};

pub(super) const FILES: [&str; 4] =
    ["counts.csv", "cells.csv", "cluster_sizes.csv", "intensities.csv"];
#[rustfmt::skip]
const HEADERS: [&[&str]; 4] = [
    &[
        "image", "count", "position", "frame", "channel", "slice", "clusters", "confidence", "flag", "mask",
        "low", "high", "split", "too_large", "unfamiliar",
    ],
    &[
        "image", "position", "frame", "cell", "x", "y", "length", "width", "area", "intensity",
        "cluster", "at_edge", "length_um", "width_um", "area_um2",
    ],
    &["image", "position", "frame", "size", "clusters"],
    &["image", "position", "frame", "cell", "channel", "name", "intensity"],
];

/// The open tables. The last is kept only if an image has several channels.
pub(super) struct Tables {
    counts: TableWriter,
    cells: TableWriter,
    sizes: TableWriter,
    intensities: TableWriter,
    has_channels: bool,
}

/// How many clusters there are of each size.
pub(super) fn size_counts(frame: &Frame) -> BTreeMap<usize, usize> {
    let mut counts = BTreeMap::new();
    frame.clusters.iter().for_each(|&size| *counts.entry(size).or_default() += 1);
    counts
}

/// What a user should know of a frame's count.
pub(super) fn flag(frame: &Frame) -> &'static str {
    match frame.cells[..] {
        _ if frame.tally.is_some_and(|tally| tally.too_large > 0) => "too large",
        [] => "no cells",
        _ if frame.is_doubtful() => "doubtful",
        _ => "",
    }
}

impl Tables {
    pub fn create(run: &Run) -> Result<Self> {
        let create = |index: usize| TableWriter::create(run.path(FILES[index]), HEADERS[index]);
        let (counts, cells, sizes, intensities) = (create(0)?, create(1)?, create(2)?, create(3)?);
        Ok(Self { counts, cells, sizes, intensities, has_channels: false })
    }

    pub fn add(&mut self, found: &Found) -> Result<()> {
        let Found { image, position, channel, mask, .. } = found;
        let um = |pixels: f64, power| {
            found.pixel_size_um.map(|size| rounded(pixels * size.powi(power), 4))
        };
        // Sample values may be far below 1.
        let level = |mean: f64| mean as f32;
        for (number, frame) in found.frames.iter().enumerate() {
            let (place, cells) = ((image, position, number), || (1_usize..).zip(&frame.cells));
            let confidence = frame.confidence.map(|it| rounded(it.into(), 3));
            let rest = (
                frame.slice,
                frame.clusters.len(),
                confidence,
                flag(frame),
                mask,
                crate::clusters::columns(frame.tally),
            );
            self.counts.extend([(image, frame.cells.len(), position, number, channel, rest)])?;
            self.cells.extend(cells().map(|(label, cell)| {
                let shape = [cell.x, cell.y, cell.length, cell.width].map(|it| rounded(it, 2));
                let scaled = [um(cell.length, 1), um(cell.width, 1), um(cell.area as f64, 2)];
                (
                    place,
                    label,
                    shape,
                    cell.area,
                    level(cell.intensity),
                    cell.cluster,
                    cell.at_edge,
                    scaled,
                )
            }))?;
            self.sizes.extend(size_counts(frame).into_iter().map(|counts| (place, counts)))?;
            self.has_channels |= frame.cells.iter().any(|cell| !cell.intensities.is_empty());
            self.intensities.extend(cells().flat_map(|(label, cell)| {
                let name = |channel| found.channel_names.get(channel);
                let each = cell.intensities.iter().enumerate();
                each.map(move |(channel, &mean)| {
                    (place, label, channel, name(channel), level(mean))
                })
            }))?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        let tables = [self.counts, self.cells, self.sizes].into_iter();
        let mut tables = tables.chain(self.has_channels.then_some(self.intensities));
        Ok(tables.try_for_each(TableWriter::finish)?)
    }
}
