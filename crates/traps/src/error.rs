//! Why a position could not be analysed.

use bactolens_core::Shape;

/// Why a position could not be analysed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("the image is blank: every pixel has the same value")]
    Blank,
    #[error(
        "no traps were found: expected at least 3 parallel traps, evenly spaced at least 5 px \
         apart and within 12° of vertical or horizontal"
    )]
    NoTraps,
    #[error("there is no channel {channel}: the movie has {channels}, counted from 0")]
    NoSuchChannel { channel: usize, channels: usize },
    #[error("frame {frame}, channel {channel} holds samples that are infinite or not a number")]
    NotFinite { frame: usize, channel: usize },
    #[error(
        "the chip of frame {reference} was found again in only {found} of the other {others} \
         frames: they are dark, out of focus, or show other fields"
    )]
    NotAMovie { reference: usize, found: usize, others: usize },
    #[error(
        "the frame has {} rows by {} columns in {} channels and {} slices; expected the first \
         frame's {} by {} in {} and {}",
        found.rows, found.cols, found.channels, found.slices,
        first.rows, first.cols, first.channels, first.slices
    )]
    OtherShape { found: Shape, first: Shape },
    /// The stack could not be read, or a cut could not be stored.
    #[error(transparent)]
    Stack(#[from] bactolens_core::Error),
}
