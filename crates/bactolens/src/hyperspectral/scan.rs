//! A cube on disk, with whatever makes reflectance of it.

use std::path::{Path, PathBuf};

use bactolens_core::{Bands, Cube, Result, Spectrum};
use bactolens_io::{Envi, Reference, envi_header_of, find_cubes, find_reference, is_reference};
use bactolens_spectral::{Plate, Reflectance, Settings, SpectralError, White};
use serde::{Deserialize, Serialize};

use crate::{Error, Failure};

/// How cubes become signatures. By default the references are looked for beside each cube.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CubeOptions {
    /// The scan of a white standard.
    pub white: Option<PathBuf>,
    /// The first and last row of a white bar in the cube itself.
    pub white_rows: Option<[usize; 2]>,
    /// The scan with the shutter closed.
    pub dark: Option<PathBuf>,
    /// Whether the camera has subtracted the dark counts already.
    pub no_dark: bool,
    /// Says that the cube is calibrated, and which value stands for a reflectance of 1.
    pub reflectance_scale: Option<f64>,
    /// How signatures are made.
    pub signatures: Settings,
}

/// An opened cube and its references.
pub struct Scan<'a> {
    cube: Envi,
    white: Option<(PathBuf, Envi)>,
    dark: Option<(PathBuf, Envi)>,
    options: &'a CubeOptions,
}

impl<'a> Scan<'a> {
    /// Opens a cube by its header or its data file, and the references that it needs.
    pub fn open(path: &Path, options: &'a CubeOptions) -> Result<Self> {
        let cube = Envi::open(path)?;
        if cube.header().spectra_names.is_some() {
            return Err(Error::at(path, "it is a spectral library, not a cube").into());
        }
        let is_calibrated = options.reflectance_scale.is_some()
            || (cube.info().reflectance_scale.is_some()
                && options.white.is_none()
                && options.white_rows.is_none());
        let reference = |given: &Option<PathBuf>, kind, unneeded: bool| -> Result<_> {
            let path = match given {
                _ if unneeded || is_calibrated => None,
                Some(given) => Some(given.clone()),
                None => find_reference(path, kind)?,
            };
            Ok(path.map(|path| Envi::open(&path).map(|scan| (path, scan))).transpose()?)
        };
        let white = reference(&options.white, Reference::White, options.white_rows.is_some())?;
        let dark = reference(&options.dark, Reference::Dark, options.no_dark)?;
        Ok(Self { cube, white, dark, options })
    }

    /// Whether the header says that the cube was simulated.
    pub fn is_simulated(&self) -> bool {
        self.cube.info().description.as_deref() == Some(bactolens_sim::cube::DESCRIPTION)
    }

    /// The cube as reflectance, and a sentence on how that was reached. Fails for raw counts that
    /// lack a reference.
    pub fn reflectance(&self) -> Result<(Reflectance<'_>, String)> {
        let Self { cube, options, .. } = self;
        let dark = self.dark.as_ref().map(|(_, scan)| scan as &dyn Cube);
        let calibrated = || {
            let reflectance = Reflectance::calibrated(cube, options.reflectance_scale)?;
            Ok((reflectance, "The cube was taken to hold reflectance already.".to_owned()))
        };
        let bar = |rows: std::ops::Range<usize>| {
            let name = format!("the bar in rows {} to {}", rows.start, rows.end.saturating_sub(1));
            (White::Bar(rows), name)
        };
        let (white, white_name) = match (&self.white, options.white_rows) {
            (Some((path, scan)), _) => (White::Scan(scan), path.display().to_string()),
            (None, Some([first, last])) => bar(first..last.saturating_add(1)),
            (None, None) => match calibrated() {
                Err(raw @ SpectralError::RawCounts { .. }) => {
                    bar(dark.and_then(|dark| Reflectance::find_bar(cube, dark)).ok_or(format!(
                        "{raw}, and no white reference was found. Give --white and --dark, or \
                         --white-rows for a white bar; if it is reflectance times a number, give \
                         --reflectance-scale"
                    ))?)
                }
                other => return Ok(other?),
            },
        };
        let corrected = Reflectance::new(cube, white, dark);
        // Cameras keep the raw references beside a cube that they have calibrated.
        let is_found = options.white.is_none() && options.white_rows.is_none();
        if is_found
            && matches!(corrected, Err(SpectralError::Implausible(_)))
            && let Ok(own) = calibrated()
        {
            return Ok(own);
        }
        let dark_name = match &self.dark {
            Some((path, _)) => path.display().to_string(),
            None if options.no_dark => "zero".to_owned(),
            None => {
                return Err(
                    "no dark reference was found; give --dark, or --no-dark if the camera \
                            has subtracted it"
                        .into(),
                );
            }
        };
        let source = format!("White is {white_name}, and dark is {dark_name}.");
        Ok((corrected.map_err(|error| format!("{error}. {source}"))?, source))
    }

    /// The colonies, and the sentence of [`reflectance`](Self::reflectance).
    ///
    /// Given `bands`, the signatures are resampled to those, which the cube must cover.
    pub fn plate(&self, bands: Option<&Bands>) -> Result<(Plate, String)> {
        let mut settings = self.options.signatures.clone();
        if let Some((bands, own)) = bands.zip(self.cube.info().wavelengths_nm.as_ref()) {
            let mut own = own.clone();
            own.sort_by(f64::total_cmp);
            let blank = Spectrum {
                values: vec![0.0; own.len()].into(),
                bands: Bands::At(own.clone()).into(),
            };
            blank.on(bands)?;
            if let Bands::At(needed) = bands {
                let below = own.iter().rfind(|&nm| Some(nm) <= needed.first());
                let above = own.iter().find(|&nm| Some(nm) >= needed.last());
                settings.range_nm =
                    [*below.unwrap_or(&own[0]), *above.unwrap_or(&own[own.len() - 1])];
            }
        }
        let (reflectance, source) = self.reflectance()?;
        let mut plate = Plate::new(&reflectance, &settings)?;
        if let Some(bands) = bands {
            let shared = std::sync::Arc::new(bands.clone());
            let signatures = plate.colonies.iter_mut().map(|colony| &mut colony.signature);
            for spectrum in signatures.chain([&mut plate.agar]) {
                *spectrum = Spectrum { values: spectrum.on(bands)?, bands: shared.clone() };
            }
        }
        Ok((plate, source))
    }
}

pub(super) fn failure(input: &Path, cause: impl ToString) -> Failure {
    Failure { input: input.to_owned(), position: None, cause: cause.to_string() }
}

/// The files among the inputs and the cubes in their folders, each once. Of several inputs, the
/// references are passed over, since a shell's `*.hdr` names those too.
pub(super) fn files_among(inputs: &[&Path]) -> Result<Vec<PathBuf>> {
    let (mut files, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for &input in inputs {
        let found = if input.is_dir() { find_cubes(input)? } else { vec![input.to_owned()] };
        if found.is_empty() {
            return Err(Error::at(input, "the folder holds no ENVI cube").into());
        }
        for file in found {
            let header = envi_header_of(&file);
            let is_aside = inputs.len() > 1 && header.as_deref().is_some_and(is_reference);
            if !is_aside && seen.insert(header.unwrap_or_else(|| file.clone())) {
                files.push(file);
            }
        }
    }
    if files.is_empty() {
        return Err("every input is named as a white or dark reference; name a cube".into());
    }
    Ok(files)
}

/// Whether a file is read as a cube, and not as a table or a library of spectra.
pub(super) fn is_cube(path: &Path) -> bool {
    let header = envi_header_of(path).map(bactolens_io::EnviHeader::read);
    header.is_some_and(|header| !header.is_ok_and(|header| header.spectra_names.is_some()))
}
