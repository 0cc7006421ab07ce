//! Why a cube could not be turned into reflectance or signatures.

/// Why a cube could not be turned into reflectance or signatures.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum SpectralError {
    #[error("the cube has no pixels or no bands")]
    Empty,
    #[error(
        "the {which} reference has {} samples of {} bands, but the cube has {} of {}; expected the same",
        has.0, has.1, needs.0, needs.1
    )]
    ReferenceSize { which: &'static str, has: (usize, usize), needs: (usize, usize) },
    #[error("band {band} of the {which} reference lies at {has} nm, but the cube's at {needs} nm")]
    ReferenceBands { which: &'static str, band: usize, has: f64, needs: f64 },
    #[error("the white bar is to be rows {first} to {last}, but the cube has rows 0 to {}", rows - 1)]
    BarRows { first: usize, last: usize, rows: usize },
    #[error(
        "the white reference (mean {white:.1}) is not brighter than the dark one (mean {dark:.1}); \
         are they swapped?"
    )]
    NoLight { white: f32, dark: f32 },
    #[error(
        "the cube holds raw counts, not reflectance: its values reach {high}, where at most \
         {most} was expected"
    )]
    RawCounts { high: f32, most: f32 },
    #[error(
        "the typical reflectance comes out as {0:.3}, where 0 to 1 was expected; the references \
         do not belong to this cube, or it is calibrated already"
    )]
    Implausible(f32),
    #[error("the cube's header gives no wavelengths")]
    NoWavelengths,
    #[error("the cube has {wavelengths} wavelengths for {bands} bands")]
    WavelengthCount { wavelengths: usize, bands: usize },
    #[error("two bands of the cube lie at {0} nm; each must have its own wavelength")]
    RepeatedWavelength(f64),
    #[error("the cube covers {} to {} nm, which leaves out threshold_nm, {needs}", has.0, has.1)]
    NoThreshold { has: (f64, f64), needs: f64 },
    #[error(
        "the cube covers {} to {} nm, with {usable} usable bands from {} to {}; expected at least {needs}",
        has.0, has.1, range.0, range.1
    )]
    TooFewBands { has: (f64, f64), range: (f64, f64), usable: usize, needs: usize },
    #[error(
        "{0}% of the pixels are saturated, missing or as bright as the white reference; check the \
         exposure and the references"
    )]
    Unusable(usize),
    #[error("{key} is {value}: expected {expected}")]
    Setting { key: &'static str, value: String, expected: &'static str },
}
