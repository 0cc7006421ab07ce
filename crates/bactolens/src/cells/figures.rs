//! The report of `cells`.

use std::collections::BTreeMap;

use bactolens_core::Region;
use bactolens_imaging::profile::median;
use bactolens_morphology::Patch;
use bactolens_report::{Block, Colour, Headline, Mark, Picture, Table, Width, bar_chart};
use ndarray::ArrayView2;

use super::frames::Found;
use super::tables::{FILES, flag, size_counts};
use crate::run::{Run, counted};

/// The longest side and the most cells of an image that is shown whole, and the side of the piece
/// that is shown of any other.
const LONGEST: usize = 2600;
const MOST_OUTLINES: usize = 4000;
const PIECE: usize = 768;
/// The largest cluster of each bar but the last.
const BARS: [usize; 9] = [1, 2, 3, 4, 6, 10, 30, 100, 1000];

/// An image, or a piece of a large one, with the outline of each cell.
pub(super) fn outlined(name: &str, image: ArrayView2<'_, f32>, cells: &[Patch]) -> Picture {
    let (mut title, (rows, cols)) =
        (format!("{name}: {}", counted(cells.len(), "cell")), image.dim());
    let mut shown = Region::whole(rows, cols);
    if let Some(middle) = cells.get(cells.len() / 2).map(Patch::bounds)
        && (rows.max(cols) > LONGEST || cells.len() > MOST_OUTLINES)
    {
        let start = |at: usize, length: usize| {
            at.saturating_sub(PIECE / 2).min(length.saturating_sub(PIECE))
        };
        let (top, left) = (start(middle.top, rows), start(middle.left, cols));
        shown = Region { top, left, rows: rows.min(PIECE), cols: cols.min(PIECE) };
        title += &format!("; the piece from x = {left}, y = {top}");
    }
    let Region { top, left, rows, cols } = shown;
    let shows = |cell: &&Patch| {
        let own = cell.bounds();
        own.top < top + rows
            && top < own.top + own.rows
            && own.left < left + cols
            && left < own.left + own.cols
    };
    let outlines = cells.iter().filter(shows).flat_map(Patch::outlines).flat_map(|corners| {
        let closed = corners.iter().chain(corners.first());
        let points = closed.map(|corner| [corner.x - left as f64, corner.y - top as f64]);
        points.chain([[f64::NAN; 2]]).collect::<Vec<_>>()
    });
    Picture::new(&title, shown.of(image)).mark(Mark::line(outlines, Colour::Orange))
}

/// What the report keeps of all positions.
#[derive(Default)]
pub(super) struct Summary {
    /// Each frame's name, count, clusters, median length and width, and flag.
    rows: Vec<[String; 6]>,
    sizes: BTreeMap<usize, usize>,
    empty: Vec<String>,
    doubtful: Vec<String>,
    pictures: Vec<Block>,
}

impl Summary {
    pub fn add(&mut self, found: Found) {
        for (number, frame) in found.frames.iter().enumerate() {
            let title = found.title(number, found.frames.len());
            let [length, width] = [0, 1].map(|axis| {
                let pixels =
                    median(frame.cells.iter().map(|cell| [cell.length, cell.width][axis] as f32));
                match found.pixel_size_um {
                    _ if frame.cells.is_empty() => String::new(),
                    Some(size) => format!("{:.2} µm", f64::from(pixels) * size),
                    None => format!("{pixels:.1} px"),
                }
            });
            self.empty.extend(frame.cells.is_empty().then(|| title.clone()));
            self.doubtful.extend(frame.is_doubtful().then(|| title.clone()));
            let [count, clusters] =
                [frame.cells.len(), frame.clusters.len()].map(|it| it.to_string());
            self.rows.push([title, count, clusters, length, width, flag(frame).to_owned()]);
            size_counts(frame)
                .into_iter()
                .for_each(|(size, count)| *self.sizes.entry(size).or_default() += count);
        }
        self.pictures.extend(found.picture);
    }

    pub fn report(self, run: &mut Run) {
        if self.rows.is_empty() {
            return;
        }
        let cells: usize = self.sizes.iter().map(|(size, count)| size * count).sum();
        let (clusters, images) = (self.sizes.values().sum(), self.rows.len());
        let [of_cells, of_clusters, of_images] =
            [(cells, "cell"), (clusters, "cluster"), (images, "image")]
                .map(|(count, noun)| counted(count, noun));
        run.say(format!("Found {of_cells} in {of_clusters}, in {of_images}."));
        let advice = "Check the outlines; `train --masks` adapts the segmenter.";
        for (names, what, advice) in [
            (&self.empty, "No cells were found", "If there are some, give --cell-width."),
            (&self.doubtful, "The cells are doubtful", advice),
        ] {
            if let Some(first) = names.first() {
                let more = if names.len() > 1 {
                    format!(" and {} more", names.len() - 1)
                } else {
                    String::new()
                };
                run.warn(format!("{what} in {first}{more}. {advice}"));
            }
        }

        let totals = [("cells", cells), ("clusters", clusters), ("images", images)];
        let headings = ["Image", "Cells", "Clusters", "Median length", "Median width", "Flag"];
        let table = Table::new(headings, self.rows).also_in(FILES[0]);
        run.section(
            "Counts",
            [
                Block::headlines(totals.map(|(name, count)| Headline::new(name, count))),
                table.into(),
            ],
        );
        match self.pictures[..] {
            [_] => run.section("Outlines", self.pictures),
            _ => run.section("Outlines", [Block::grid(Width::Half, self.pictures)]),
        }
        if let Some((&largest, _)) = self.sizes.last_key_value() {
            let lows = std::iter::once(1).chain(BARS.map(|high| high + 1));
            let bars =
                lows.zip(BARS.into_iter().chain([largest])).take_while(|&(low, _)| low <= largest);
            let bars = bars.map(|(low, high)| {
                let name = if low == high {
                    counted(low, "cell")
                } else {
                    format!("{low} to {high} cells")
                };
                (name, self.sizes.range(low..=high).map(|(_, &count)| count as f64).sum())
            });
            run.section("Cluster sizes", [bar_chart("Clusters of each size", bars)]);
        }
    }
}
