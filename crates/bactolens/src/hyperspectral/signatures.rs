//! From cubes to a table of signatures.

use std::path::{Path, PathBuf};

use bactolens_core::{Bands, Result, SampleType};
use bactolens_io::{Interleave, write_envi, write_table};
use serde::{Deserialize, Serialize};

use super::figures::show_plate;
use super::scan::{CubeOptions, Scan, files_among};
use crate::run::{Plan, Run, counted, rounded};
use crate::{Context, Outcome};

const SIGNATURES: &str = "signatures.csv";
const REFLECTANCE: &str = "reflectance";

/// Finds the colonies in cubes, and writes `signatures.csv` and a report. All cubes are given on
/// the first one's bands.
///
/// With `keep_reflectance`, each cube is also written under `reflectance/`, corrected but neither
/// smoothed nor cut.
pub fn find_signatures(
    inputs: &[impl AsRef<Path>],
    options: &CubeOptions,
    keep_reflectance: bool,
    out: &Path,
    context: &Context,
) -> Result<Outcome> {
    #[derive(Serialize)]
    struct Settings<'a> {
        keep_reflectance: bool,
        cubes: &'a CubeOptions,
    }
    options.signatures.check()?;
    let inputs: Vec<&Path> = inputs.iter().map(AsRef::as_ref).collect();
    let cubes = files_among(&inputs)?;
    let plan = Plan {
        command: "signatures",
        title: "Spectral signatures",
        inputs,
        settings: Settings { keep_reflectance, cubes: options },
        outputs: &[SIGNATURES, REFLECTANCE],
    };
    let mut run = Run::start(plan, out, context)?;
    // The first cube that can be read decides the bands, even in a job that does not have it.
    let own_bands =
        |path: &PathBuf| Some(Scan::open(path, options).ok()?.plate(None).ok()?.0.agar.bands);
    let (mut bands, mut tried) = (None, 0);
    context.progress.start("Reading cubes", cubes.len() as u64);
    let plates = run.each(&cubes, |run, number| {
        context.progress.advance(1);
        let earlier = &cubes[std::mem::replace(&mut tried, number + 1)..number];
        bands = bands.take().or_else(|| earlier.iter().find_map(own_bands));
        let path = &cubes[number];
        let scan = Scan::open(path, options)?;
        let (plate, source) = scan.plate(bands.as_deref())?;
        let bands = Bands::clone(bands.get_or_insert_with(|| plate.agar.bands.clone()));
        if keep_reflectance {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            // Cubes in different folders often have one name.
            let prefix = if cubes.len() > 1 { format!("{number:03}_") } else { String::new() };
            let file = run.path(REFLECTANCE).join(format!("{prefix}{stem}.hdr"));
            write_envi(&scan.reflectance()?.0, file, SampleType::F32, Interleave::Bil)?;
        }
        run.analysed(scan.is_simulated());
        show_plate(run, path, &plate, &source, None);
        let colonies = plate.colonies.iter().map(|it| (it.x, it.y, it.signature.values.to_vec()));
        Ok(Found { input: path.display().to_string(), bands, colonies: colonies.collect() })
    })?;
    if let Some(Found { bands, .. }) = plates.first() {
        write_table(run.path(SIGNATURES), &header(bands), plates.iter().flat_map(Found::rows))?;
        let colonies: usize = plates.iter().map(|plate| plate.colonies.len()).sum();
        let noun = if colonies == 1 { "colony" } else { "colonies" };
        let plates = counted(plates.len(), "plate");
        run.say(format!("Found {colonies} {noun} on {plates}, with {bands} nm."));
    }
    run.finish()
}

/// One cube's colonies, each with its x, y and reflectance.
#[derive(Serialize, Deserialize)]
struct Found {
    input: String,
    bands: Bands,
    colonies: Vec<(f64, f64, Vec<f32>)>,
}

impl Found {
    fn rows(&self) -> impl Iterator<Item: Serialize> {
        self.colonies.iter().enumerate().map(|(number, (x, y, values))| {
            let values = Vec::from_iter(values.iter().map(|&value| rounded(value.into(), 5)));
            (&self.input, number, rounded(*x, 2), rounded(*y, 2), values)
        })
    }
}

fn header(bands: &Bands) -> Vec<String> {
    let mut header = Vec::from(["input", "colony", "x", "y"].map(str::to_owned));
    if let Bands::At(wavelengths) = bands {
        header.extend(wavelengths.iter().map(f64::to_string));
    }
    header
}
