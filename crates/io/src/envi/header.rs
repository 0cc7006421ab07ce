//! What an ENVI header says.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use bactolens_core::{CubeInfo, SampleType};

use super::fields::{Fields, decimal};
use crate::error::{At, Cause, Result, fail};
use crate::limits;

/// The longest header, in bytes.
const LONGEST: u64 = 1 << 24;

/// The order of a cube's samples in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interleave {
    /// Row, band, column.
    Bil,
    /// Row, column, band.
    Bip,
    /// Band, row, column.
    Bsq,
}

/// The type of the numbers in an ENVI file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataType {
    /// One that a [`Plane`](bactolens_core::Plane) can hold.
    Plain(SampleType),
    /// Signed integers of 64 bits, which planes hold as `f64`.
    I64,
    /// Unsigned integers of 64 bits, which planes hold as `f64`.
    U64,
}

impl DataType {
    /// Each with its number in a header.
    pub(super) const CODES: [(usize, Self); 9] = [
        (1, Self::Plain(SampleType::U8)),
        (2, Self::Plain(SampleType::I16)),
        (3, Self::Plain(SampleType::I32)),
        (4, Self::Plain(SampleType::F32)),
        (5, Self::Plain(SampleType::F64)),
        (12, Self::Plain(SampleType::U16)),
        (13, Self::Plain(SampleType::U32)),
        (14, Self::I64),
        (15, Self::U64),
    ];

    /// The type of the planes that it is read into, which has the same size.
    pub(super) fn in_planes(self) -> SampleType {
        if let Self::Plain(own) = self { own } else { SampleType::F64 }
    }
}

/// The header of an ENVI cube or spectral library.
#[derive(Clone, Debug, PartialEq)]
pub struct EnviHeader {
    /// Size and wavelengths. A library has one column, and a row for each spectrum.
    pub info: CubeInfo,
    /// The order of the samples.
    pub interleave: Interleave,
    /// The type of the samples.
    pub data_type: DataType,
    /// Whether the highest byte of a sample comes first. Without `byte order` it does not.
    pub big_endian: bool,
    /// The bytes before the first sample.
    pub offset: usize,
    /// The value that marks a missing sample.
    pub missing: Option<f64>,
    /// For a spectral library, the names of its spectra; it may have none.
    pub spectra_names: Option<Vec<String>>,
}

impl EnviHeader {
    /// Reads a header file, without looking for its data.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        File::open(path)
            .and_then(|file| file.take(LONGEST + 1).read_to_end(&mut bytes))
            .at(path)?;
        if bytes.len() as u64 > LONGEST {
            return Err(Cause::TooLarge(format!("a header of over {LONGEST} bytes")).at(path));
        }
        // Only free text, such as a description, is ever in another encoding.
        Fields::parse(&String::from_utf8_lossy(&bytes)).and_then(|f| Self::of(&f)).at(path)
    }

    fn of(fields: &Fields) -> Result<Self, Cause> {
        let rows = fields.required("lines")?;
        let (mut cols, mut bands) = (fields.required("samples")?, fields.required("bands")?);
        let data_type = data_type(fields.required("data type")?)?;
        let mut interleave = match fields.text("interleave").map(str::to_lowercase).as_deref() {
            Some("bil") => Interleave::Bil,
            Some("bip") => Interleave::Bip,
            Some("bsq") => Interleave::Bsq,
            Some(other) => fail!(Damaged, "`interleave` is {other:?}; expected bil, bip or bsq"),
            None if bands == 1 => Interleave::Bsq,
            None => fail!(Missing, "the header has no `interleave`; expected bil, bip or bsq"),
        };
        let kind = fields.text("file type").unwrap_or_default().to_lowercase();
        let is_library = kind.contains("spectral library") && bands == 1;
        if is_library {
            (cols, bands, interleave) = (1, cols, Interleave::Bip);
        }
        limits::check_image(rows, cols, data_type.in_planes().bytes())?;
        limits::count_planes(&[bands])?;
        for key in ["file compression", "major frame offsets", "minor frame offsets"] {
            if fields.items(key).iter().any(|item| decimal(item) != Some(0.0)) {
                fail!(Unsupported, "ENVI data with `{key}`; save the cube again without");
            }
        }
        let big_endian = match fields.whole("byte order")? {
            None | Some(0) => false,
            Some(1) => true,
            Some(other) => fail!(Damaged, "`byte order` is {other}; expected 0 or 1"),
        };

        let positive = |key: &str| fields.number(key).filter(|&number| number > 0.0);
        let good = fields.per_band("bbl", bands)?.unwrap_or_default();
        let info = CubeInfo {
            description: fields.text("description").map(str::to_owned),
            rows,
            cols,
            bands,
            wavelengths_nm: wavelengths(fields, bands)?,
            bad_bands: (0..good.len()).filter(|&band| good[band] == 0.0).collect(),
            reflectance_scale: positive("reflectance scale factor")
                .filter(|&f| !is_sensor_limit(f)),
            exposure: ["tint", "exposure time", "shutter"].into_iter().find_map(positive),
        };
        let names = || fields.items("spectra names").into_iter().map(str::to_owned).collect();
        Ok(Self {
            info,
            interleave,
            data_type,
            big_endian,
            offset: fields.whole("header offset")?.unwrap_or(0),
            missing: fields.number("data ignore value"),
            spectra_names: is_library.then(names),
        })
    }

    /// The least length of the data file.
    pub(super) fn file_bytes(&self) -> u64 {
        let CubeInfo { rows, cols, bands, .. } = self.info;
        // The limits on a plane and on the number of planes keep this product small enough.
        let plane = (rows * cols * self.data_type.in_planes().bytes()) as u64;
        (plane * bands as u64).saturating_add(self.offset as u64)
    }

    /// The samples from one row, band and column to the next.
    pub(super) fn strides(&self) -> [usize; 3] {
        let CubeInfo { rows, cols, bands, .. } = self.info;
        match self.interleave {
            Interleave::Bil => [bands * cols, cols, 1],
            Interleave::Bip => [bands * cols, 1, bands],
            Interleave::Bsq => [cols, rows * cols, 1],
        }
    }
}

/// Some cameras give raw counts a scale factor, which is then their highest count.
fn is_sensor_limit(factor: f64) -> bool {
    factor > 1.0 && (factor as u64).saturating_add(1).is_power_of_two()
}

fn data_type(code: usize) -> Result<DataType, Cause> {
    match DataType::CODES.iter().find(|(own, _)| *own == code) {
        Some(&(_, data_type)) => Ok(data_type),
        None if code == 6 || code == 9 => fail!(Unsupported, "complex samples (data type {code})"),
        None => fail!(Damaged, "`data type` is {code}; expected 1 to 5 or 12 to 15"),
    }
}

fn wavelengths(fields: &Fields, bands: usize) -> Result<Option<Vec<f64>>, Cause> {
    if let Some(values) = fields.per_band("wavelength", bands)? {
        let unit = fields.text("wavelength units").unwrap_or("unknown");
        return Ok(in_nm(values, unit));
    }
    // GDAL keeps them only in names such as `430.5 Nanometers`.
    let names = fields.items("band names");
    let named = names.iter().map(|name| {
        let (value, unit) = name.split_once(' ')?;
        Some(decimal(value)? * nm_per(unit)?)
    });
    Ok(named.collect::<Option<Vec<f64>>>().filter(|values| values.len() == bands))
}

fn nm_per(unit: &str) -> Option<f64> {
    Some(match unit.trim().to_lowercase().replace("metre", "meter").trim_end_matches('s') {
        "angstrom" => 0.1,
        "nm" | "nanometer" => 1.0,
        "um" | "µm" | "μm" | "micron" | "micrometer" => 1e3,
        "mm" | "millimeter" => 1e6,
        "cm" | "centimeter" => 1e7,
        "m" | "meter" => 1e9,
        _ => return None,
    })
}

/// `None` for values that only number the bands.
fn in_nm(values: Vec<f64>, unit: &str) -> Option<Vec<f64>> {
    const LIGHT_M_PER_S: f64 = 299_792_458.0;
    let counts = values[0] <= 1.0
        && values.iter().zip(0..).all(|(&v, n)| v == values[0].floor() + f64::from(n));
    let (factor, power) = match (nm_per(unit), unit.to_lowercase().as_str()) {
        _ if values.iter().any(|&value| value <= 0.0) => return None,
        (Some(factor), _) => (factor, 1),
        (_, "wavenumber" | "wavenumbers" | "cm-1" | "1/cm") => (1e7, -1),
        (_, "ghz") => (LIGHT_M_PER_S, -1),
        (_, "mhz") => (LIGHT_M_PER_S * 1e3, -1),
        (_, "index") => return None,
        _ if counts => return None,
        // No camera sees light below 100 nm, nor above 100 µm.
        _ if values.iter().all(|&value| value < 100.0) => (1e3, 1),
        _ => (1.0, 1),
    };
    // Rounded, so that 0.46 µm is 460 nm and not a hair more.
    Some(values.iter().map(|value| (factor * value.powi(power) * 1e6).round() / 1e6).collect())
}
