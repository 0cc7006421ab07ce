//! Reads and writes microscope files, photos and tables.
//!
//! [`open`] takes a file or a folder and reads pixels only when a plane is asked for. Every file
//! that this crate writes appears whole or not at all.
//!
//! ```
//! use bactolens_core::{MemoryStack, PlaneIndex, Source};
//!
//! let folder = tempfile::tempdir()?;
//! for frame in 0..3 {
//!     let image = MemoryStack::new(ndarray::Array5::<u16>::from_elem((1, 1, 1, 8, 6), frame));
//!     bactolens_io::write_stack(&image, folder.path().join(format!("pos1_t{frame}.tif")))?;
//! }
//! let input = bactolens_io::open(folder.path())?;
//! let movie = input.position(0)?;
//! assert_eq!(movie.info().shape.frames, 3);
//! assert_eq!(movie.plane(PlaneIndex::new(2, 0))?.to_f32()[[0, 0]], 2.0);
//! bactolens_io::convert(&input, folder.path().join("movie.npy"))?;
//! # Ok::<(), bactolens_core::Error>(())
//! ```

mod corrections;
#[cfg(feature = "czi")]
mod czi;
mod envi;
mod error;
mod folder;
mod format;
mod input;
mod interleaved;
mod jpeg;
mod limits;
mod listing;
mod mask_listing;
mod memory;
#[cfg(feature = "nd2")]
mod nd2;
mod page;
mod photo;
mod positioned;
mod table;
mod tiff;
mod units;
mod write;
#[cfg(feature = "zarr")]
mod zarr;

pub use corrections::{Correction, DISCARD, correct_listing, corrections_in};
pub use envi::{
    DataType, Envi, EnviHeader, Interleave, Reference, envi_header_of, find_cubes, find_reference,
    is_reference, write_envi,
};
pub use error::{Cause, Error, Result};
pub use folder::{Arrival, Watch, Watched};
pub use input::{Input, is_image_folder, open, open_all, open_each};
pub use listing::{Entry, listing_table, lists_files, read_listing};
pub use mask_listing::{MaskEntry, MaskListing, read_mask_listing};
pub use table::{Columns, Labelling, Row, SpectraTable, Table, TableWriter, write_table};
pub use write::{
    OmeTiffWriter, PendingFile, ZarrVersion, convert, convert_to_zarr, write_stack, write_whole,
};
