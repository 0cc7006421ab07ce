//! Labelled spectra, from a table of them or from cubes of known species.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bactolens_core::{Bands, Result, Spectrum};
use bactolens_io::{
    Labelling, SpectraTable, Table, envi_header_of, find_cubes, lists_files, read_listing,
};
use bactolens_learn::Origin;
use bactolens_spectral::{Colony, Plate};

use super::kind::{colony_place, row_places};
use super::scan::{Scan, failure};
use crate::learning::{Claim, Gathered, Labelled, read_claims, settle_claims};
use crate::{Context, Data};

/// The table as a list of files, if it is one.
fn listing(path: &Path) -> Option<Table> {
    Table::read(path, &["path", "label"]).ok()
}

/// Whether the data are cubes or a table of spectra, and not images.
pub(crate) fn holds_spectra(data: &Data) -> Result<bool> {
    if data.path.is_dir() {
        return Ok(!find_cubes(&data.path)?.is_empty());
    }
    if Table::read(&data.path, &["path"]).is_err() {
        // A list of photos may have a number or two beside them, such as the replicate.
        let columns = &data.reading.columns;
        let has_features = || {
            let table = SpectraTable::read(&data.path, columns);
            columns.features.is_some() || table.is_ok_and(|table| table.bands().count() > 2)
        };
        return Ok(!lists_files(&data.path) || has_features());
    }
    let first = read_listing(&data.path)?.swap_remove(0).path;
    Ok(envi_header_of(&first).is_some() || (first.is_dir() && !find_cubes(&first)?.is_empty()))
}

pub(super) fn labelled_spectra(data: &Data, context: &Context) -> Result<Labelled<Spectrum>> {
    let gathered = match listing(&data.path) {
        None if !data.path.is_dir() => from_table(data, context)?,
        table => from_cubes(data, table.as_ref(), context)?,
    };
    gathered.finish(data, ["sample", "colony"], |spectra| spectra, context)
}

fn from_table(data: &Data, context: &Context) -> Result<Gathered<Spectrum>> {
    let table = SpectraTable::read(&data.path, &data.reading.columns)?;
    let Labelling { labels, groups, source } = table.labelling()?;
    let features = match table.bands() {
        Bands::Named(names) if names.len() <= 20 => format!("the features {}", names.join(", ")),
        bands => bands.to_string(),
    };
    context
        .progress
        .note(&format!("The table has {} samples of {features}. {source}", labels.len()));
    let origin =
        |row: usize| Origin { group: groups.as_ref().map(|g| g[row].clone()), ..Origin::default() };
    let (origins, places) =
        ((0..labels.len()).map(origin).collect(), row_places(&data.path, &table));
    Ok(Gathered { samples: table.spectra, labels, origins, places, ..Gathered::default() })
}

/// Each cube, with the rows that are about it.
fn claims(data: &Data, table: Option<&Table>) -> Result<BTreeMap<PathBuf, Vec<Claim>>> {
    // A class's folder also holds references and previews.
    let in_folder = if table.is_none() { Some(find_cubes(&data.path)?) } else { None };
    let mut claims = BTreeMap::<_, Vec<_>>::new();
    for (entry, place) in read_claims(data, table)? {
        let cubes = match &in_folder {
            _ if entry.path.is_dir() => find_cubes(&entry.path)?,
            Some(cubes) if !cubes.contains(&entry.path) => continue,
            _ => vec![entry.path.clone()],
        };
        for cube in cubes {
            claims.entry(cube).or_default().push((entry.clone(), place));
        }
    }
    Ok(claims)
}

fn from_cubes(data: &Data, table: Option<&Table>, context: &Context) -> Result<Gathered<Spectrum>> {
    data.reading.cubes.signatures.check()?;
    let (claims, mut gathered) = (claims(data, table)?, Gathered::default());
    let mut bands: Option<Arc<Bands>> = None;
    context.progress.start("Reading cubes", claims.len() as u64);
    for (path, claims) in claims {
        let read = Scan::open(&path, &data.reading.cubes)
            .and_then(|scan| Ok((scan.plate(bands.as_deref())?.0, scan.is_simulated())));
        match read {
            Ok((plate, simulated)) => {
                bands.get_or_insert_with(|| plate.agar.bands.clone());
                gathered.simulated |= simulated;
                let missed = add(&mut gathered, &path, &plate, &claims);
                for note in plate.notes.iter().chain(&missed) {
                    context.progress.note(&format!("{}: {note}", path.display()));
                }
            }
            Err(cause) => gathered.failures.push(failure(&path, cause)),
        }
        context.progress.advance(1);
    }
    Ok(gathered)
}

/// Adds each colony that has one label. Returns a sentence on the places that gave no sample.
fn add(
    to: &mut Gathered<Spectrum>,
    path: &Path,
    plate: &Plate,
    claims: &[Claim],
) -> Option<String> {
    let circle = |it: &Colony| [it.x, it.y, (it.area as f64 / std::f64::consts::PI).sqrt()];
    let (entries, missed) =
        settle_claims(&Vec::from_iter(plate.colonies.iter().map(circle)), claims);
    for (number, (colony, entry)) in plate.colonies.iter().zip(entries).enumerate() {
        if let Some(entry) = entry {
            let (place, file) = (colony_place(path, number, colony), path.display().to_string());
            to.push(colony.signature.clone(), entry, place, Some(file));
        }
    }
    missed
}
