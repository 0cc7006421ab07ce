//! Why stains could not be read.

/// Why a stain table cannot be used, or does not fit the images.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum StainError {
    #[error("the stain table names no species")]
    NoSpecies,
    #[error("the stain table gives {0} no dye")]
    NoDye(String),
    #[error("the stain table names {0} twice")]
    RepeatedSpecies(String),
    #[error("the stain table has a species called `{0}`, which is a label of its own; rename it")]
    ReservedName(String),
    #[error("{first} and {second} have the same stain code, {code}, and cannot be told apart")]
    SharedCode { first: String, second: String, code: String },
    #[error("{species} is expected, but the stain table has only {}", known.join(", "))]
    UnknownSpecies { species: String, known: Vec<String> },
    #[error(
        "no stain images were found: expected files named by position and dye, such as \
         pos0_{}.tif, beside the movie or in a subfolder, or channels of the movie named {}",
        dyes[0], dyes.join(", ")
    )]
    NoStains { dyes: Vec<String> },
    #[error(
        "the stain channel {} is missing: the stain table names it, but the images have only {}",
        dyes.join(" and "), found.join(", ")
    )]
    Missing { dyes: Vec<String>, found: Vec<String> },
    #[error(
        "the stain channel {name} is unknown: expected one of the stain table's, {}",
        dyes.join(", ")
    )]
    UnknownChannel { name: String, dyes: Vec<String> },
    #[error(
        "the channels {first} and {second} could both be {dye}; expected one image of each dye"
    )]
    RepeatedChannel { dye: String, first: String, second: String },
    #[error(
        "the {dye} image has {} rows by {} columns; expected the movie's {} by {}",
        found.0, found.1, movie.0, movie.1
    )]
    Size { dye: String, found: (usize, usize), movie: (usize, usize) },
    #[error("the {0} image holds samples that are infinite or not a number")]
    NotFinite(String),
    /// An image could not be read or segmented.
    #[error(transparent)]
    Stack(#[from] bactolens_core::Error),
}
