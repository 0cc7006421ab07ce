//! From cubes to a table of signatures.

use std::path::Path;
use std::sync::Arc;

use bactolens_core::{Bands, Result, SampleType};
use bactolens_io::{Interleave, TableWriter, write_envi};
use serde::Serialize;

use super::figures::show_plate;
use super::scan::{CubeOptions, Scan, failure, files_among};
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
    let mut table: Option<(TableWriter, Arc<Bands>)> = None;
    let (mut colonies, mut plates) = (0, 0);
    context.progress.start("Reading cubes", cubes.len() as u64);
    for (number, path) in cubes.iter().enumerate() {
        let mut analyse = || -> Result<()> {
            let scan = Scan::open(path, options)?;
            let (plate, source) = scan.plate(table.as_ref().map(|(_, bands)| &**bands))?;
            if keep_reflectance {
                let stem = path.file_stem().unwrap_or_default().to_string_lossy();
                // Cubes in different folders often have one name.
                let prefix = if cubes.len() > 1 { format!("{number:03}_") } else { String::new() };
                let file = run.path(REFLECTANCE).join(format!("{prefix}{stem}.hdr"));
                write_envi(&scan.reflectance()?.0, file, SampleType::F32, Interleave::Bil)?;
            }
            let (writer, _) = match &mut table {
                Some(table) => table,
                none => none.insert((create(&run, &plate.agar.bands)?, plate.agar.bands.clone())),
            };
            let input = path.display().to_string();
            writer.extend(plate.colonies.iter().enumerate().map(|(number, colony)| {
                let values = colony.signature.values.iter().map(|&value| rounded(value.into(), 5));
                (&input, number, rounded(colony.x, 2), rounded(colony.y, 2), Vec::from_iter(values))
            }))?;
            (colonies, plates) = (colonies + plate.colonies.len(), plates + 1);
            run.analysed(scan.is_simulated());
            show_plate(&mut run, path, &plate, &source, None);
            Ok(())
        };
        if let Err(cause) = analyse() {
            run.fail(failure(path, cause));
        }
        context.progress.advance(1);
    }
    if let Some((writer, bands)) = table {
        writer.finish()?;
        let noun = if colonies == 1 { "colony" } else { "colonies" };
        run.say(format!(
            "Found {colonies} {noun} on {}, with {bands} nm.",
            counted(plates, "plate")
        ));
    }
    run.finish()
}

fn create(run: &Run, bands: &Bands) -> Result<TableWriter> {
    let mut header = Vec::from(["input", "colony", "x", "y"].map(str::to_owned));
    if let Bands::At(wavelengths) = bands {
        header.extend(wavelengths.iter().map(f64::to_string));
    }
    Ok(TableWriter::create(run.path(SIGNATURES), &header)?)
}
