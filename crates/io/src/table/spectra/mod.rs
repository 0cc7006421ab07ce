//! Tables of spectra or other features, as laboratories save them.

mod axis;
mod grid;
mod roles;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bactolens_core::{Bands, Cube, Features, Spectrum};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::grid::Grid;
pub use self::roles::Labelling;
use crate::error::{At, Cause, Result};
use crate::{Envi, envi_header_of};

/// What a table's columns hold, where that is not plain. A column is named by its heading or by its
/// number from 1. Where the spectra are in columns, these name rows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Columns {
    /// The column of classes.
    pub label: Option<String>,
    /// The column of groups.
    pub group: Option<String>,
    /// The columns of values: a list of headings, of headings with one `*`, of spans `first..last`
    /// and of stretches of the axis, such as `430..780`.
    pub features: Option<String>,
    /// A regular expression whose parts `(?<label>…)` and `(?<group>…)` are cut from one cell.
    pub pattern: Option<String>,
}

/// The spectra of a table, in rows or in columns, or of an ENVI spectral library.
#[derive(Debug)]
pub struct SpectraTable {
    /// The spectra, which share their bands. An axis is put in rising order.
    pub spectra: Vec<Spectrum>,
    path: PathBuf,
    columns: Columns,
    grid: Grid,
    /// The grid's columns that hold no features.
    others: Vec<usize>,
}

impl SpectraTable {
    /// Reads at least one spectrum. Every value must be a number.
    pub fn read(path: impl AsRef<Path>, columns: &Columns) -> Result<Self> {
        let path = path.as_ref();
        let named = [&columns.label, &columns.group].into_iter().flatten();
        let grid = match envi_header_of(path) {
            Some(_) => library(&Envi::open(path)?).at(path)?,
            None => {
                let names = named.clone().map(String::as_str).chain(roles::LABELS);
                Grid::read(path, &names.collect::<Vec<_>>())?
            }
        };
        // A table to predict need not have the columns that were named for training.
        let taken: Vec<_> = named.filter_map(|name| roles::find_column(&grid, name).ok()).collect();
        let (features, bands) =
            axis::features(&grid, columns.features.as_deref(), &taken).at(path)?;
        let bands = Arc::new(bands);
        let spectrum = |row: usize| {
            let values = features.iter().map(|&column| value(&grid, row, column));
            Ok(Spectrum { values: values.collect::<Result<Features, _>>()?, bands: bands.clone() })
        };
        let spectra: Vec<Result<_, Cause>> =
            (0..grid.rows.len()).into_par_iter().map(spectrum).collect();
        let spectra = spectra.into_iter().collect::<Result<Vec<_>, _>>().at(path)?;
        if spectra.is_empty() {
            return Err(Cause::Missing("the table has an axis but no spectrum".into()).at(path));
        }
        let mut is_other = vec![true; grid.header.len()];
        features.iter().for_each(|&column| is_other[column] = false);
        let others = (0..is_other.len()).filter(|&column| is_other[column]).collect();
        Ok(Self { spectra, path: path.to_owned(), columns: columns.clone(), grid, others })
    }

    /// What the values stand for.
    pub fn bands(&self) -> &Bands {
        &self.spectra[0].bands
    }

    /// The name of each spectrum, if the table has names that tell them apart.
    pub fn names(&self) -> Option<Vec<&str>> {
        Some(self.grid.column(roles::name_column(&self.grid)?).collect())
    }

    /// Each spectrum's cell under a heading in lower case, if that column holds no feature.
    pub fn cells(&self, heading: &str) -> Option<Vec<&str>> {
        let column = roles::headed(&self.grid, heading).filter(|at| self.others.contains(at))?;
        Some(self.grid.column(column).collect())
    }

    /// The label and group of each spectrum. Fails if it is not clear which column holds the label.
    pub fn labelling(&self) -> Result<Labelling> {
        roles::labelling(&self.grid, &self.columns, &self.others).at(&self.path)
    }
}

fn value(grid: &Grid, row: usize, column: usize) -> Result<f32, Cause> {
    let number = match grid.rows[row][column].as_str() {
        "" => Err("a value is missing; fill it in, or leave the spectrum out".to_owned()),
        text => grid.marks.number(text).and_then(|number| match number as f32 {
            narrow if narrow.is_finite() => Ok(narrow),
            _ => Err(format!("{text} is too large")),
        }),
    };
    number.map_err(|problem| grid.fault(row, column, &problem))
}

/// A spectral library as the table that it would be exported to.
fn library(file: &Envi) -> Result<Grid, Cause> {
    let (info, Some(names)) = (file.info(), &file.header().spectra_names) else {
        return Err(Cause::Mismatch("it is a cube, not a spectral library".into()));
    };
    let place = |band: usize| info.wavelengths_nm.as_ref().map_or(band as f64, |nm| nm[band]);
    let bands = || (0..info.bands).filter(|band| !info.bad_bands.contains(band));
    let header = ["name".to_owned()].into_iter().chain(bands().map(|band| place(band).to_string()));
    let row = |row: usize| {
        let values = bands().map(|band| {
            let mut value = [0.0];
            file.read(row, band, &mut value);
            (f64::from(value[0]) / info.reflectance_scale.unwrap_or(1.0)).to_string()
        });
        let name = names.get(row).filter(|_| names.len() == info.rows);
        [name.cloned().unwrap_or_else(|| row.to_string())].into_iter().chain(values).collect()
    };
    Ok(Grid::of(header.collect(), (0..info.rows).map(row).collect()))
}
