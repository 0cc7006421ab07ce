//! Plots, pictures with overlays, and the one-file HTML report that holds them.
//!
//! A [`Report`] is a list of [`Block`]s. A figure is drawn when it becomes a block, on whatever
//! thread that happens. All text is escaped, and the page needs neither scripts nor a network.
//!
//! ```
//! use bactolens_report::{Block, Colour, Mark, Picture, Plot, Report, Series, Width};
//!
//! let frame = ndarray::Array2::from_shape_fn((60, 80), |(row, col)| (row * col) as f32);
//! let trap = Mark::polygon([[10.0, 5.0], [20.0, 5.0], [20.0, 50.0], [10.0, 50.0]], Colour::Orange);
//! let picture = Picture::new("Frame 0", frame.view()).mark(trap.label("0"));
//! let dx = Series::new("dx", [[0.0, 0.0], [1.0, 0.4], [2.0, 1.1]]);
//! let drift = Plot::new("Drift", "Frame", "Pixels").series(dx);
//!
//! let mut report = Report::new("Traps", "movie.tif");
//! report.section("Position 0", [Block::grid(Width::Half, [picture.into(), drift.into()])]);
//! assert!(report.to_string().starts_with("<!DOCTYPE html>"));
//! ```

mod axis;
mod bars;
mod block;
mod colour;
mod confusion;
mod encoded;
mod html;
mod page;
mod picture;
mod plot;
mod scores;
mod strips;
mod table;

pub use bars::bar_chart;
pub use block::{Block, Headline, Width};
pub use colour::Colour;
pub use confusion::{confusion_matrix, correlation_matrix};
pub use page::Report;
pub use picture::{Mark, Picture};
pub use plot::{Plot, Series};
pub use scores::{reliability_plot, roc_plot};
pub use strips::{Strip, box_plot, strip_plot};
pub use table::Table;
