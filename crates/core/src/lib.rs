//! Calibrated stacks and the traits that the Bactolens crates share.
//!
//! Axes are always time, channel, z, row, column; x is the column and y the row.
//!
//! ```
//! use bactolens_core::{Calibration, MemoryStack, PlaneIndex, Stack};
//! use ndarray::Array5;
//!
//! let samples = Array5::<u16>::from_elem((10, 2, 1, 64, 48), 7);
//! let calibration = Calibration { pixel_size_um: Some(0.065), frame_interval_s: Some(120.0) };
//! let movie = MemoryStack::new(samples).with_calibration(calibration);
//! let plane = movie.plane(PlaneIndex::new(3, 1))?;
//! assert_eq!(plane.to_f32()[[0, 0]], 7.0);
//! # Ok::<(), bactolens_core::Error>(())
//! ```

mod cube;
mod dataset;
mod learning;
mod memo;
mod memory;
mod photo;
mod plane;
mod progress;
mod savitzky_golay;
mod segmentation;
mod spectrum;
mod stack;
mod trap_movie;

pub use cube::{Cube, CubeInfo, MemoryCube};
pub use dataset::{Dataset, DatasetError, Samples};
pub use learning::{Classifier, Described, Describer, Features, Learner, Prediction};
pub use memo::Topic;
pub use memory::MemoryStack;
pub use photo::Photo;
pub use plane::{Plane, Region, Sample, SampleType};
pub use progress::{Progress, Silent};
pub use savitzky_golay::SavitzkyGolay;
pub use segmentation::{Labels, Mask, Segmenter};
pub use spectrum::{Bands, BandsError, Spectrum};
pub use stack::{
    Acquisition, Calibration, PlaneIndex, Shape, Source, Stack, StackError, StackInfo,
};
pub use trap_movie::{TileSize, TrapMovie};

/// What a trait method fails with: the implementing crate's own error, which `downcast` recovers.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// The result of a trait method.
pub type Result<T, E = Error> = std::result::Result<T, E>;
