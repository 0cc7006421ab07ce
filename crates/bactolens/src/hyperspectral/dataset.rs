//! Labelled spectra, from a table of them or from cubes of known species.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bactolens_core::{Bands, Dataset, Result, Spectrum};
use bactolens_io::{
    Correction, DISCARD, Entry, Labelling, SpectraTable, Table, corrections_in, envi_header_of,
    find_cubes, read_listing,
};
use bactolens_learn::{Groups, Origin};
use bactolens_spectral::{Colony, Plate};

use super::kind::{colony_place, row_places};
use super::scan::{Scan, failure};
use crate::learning::{Labelled, Place};
use crate::run::counted;
use crate::{Context, Data, Error, Failure};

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
        return Ok(true);
    }
    let first = read_listing(&data.path)?.swap_remove(0).path;
    Ok(envi_header_of(&first).is_some() || (first.is_dir() && !find_cubes(&first)?.is_empty()))
}

#[derive(Default)]
struct Gathered {
    spectra: Vec<Spectrum>,
    labels: Vec<String>,
    origins: Vec<Origin>,
    places: Vec<Place>,
    simulated: bool,
    failures: Vec<Failure>,
}

pub(super) fn labelled_spectra(data: &Data, context: &Context) -> Result<Labelled<Spectrum>> {
    let mut gathered = match listing(&data.path) {
        None if !data.path.is_dir() => from_table(data, context)?,
        table => from_cubes(data, table.as_ref(), context)?,
    };
    if let Some(table) = &data.corrections {
        let changed = gathered.correct(table)?;
        context.progress.note(&format!("Corrected {}.", counted(changed, "label")));
    }
    let Gathered { spectra, labels, origins, places, simulated, failures } = gathered;
    if spectra.is_empty() {
        let reasons = failures.iter().take(3).map(|failure| format!("; {failure}")).collect();
        return Err(Error::NoSamples { data: data.path.clone(), reasons }.into());
    }
    let Groups { by: grouping, names } = Groups::choose(&origins);
    Ok(Labelled {
        dataset: Dataset::new(spectra, &labels, &names)?,
        grouping,
        places,
        simulated,
        failures,
    })
}

fn from_table(data: &Data, context: &Context) -> Result<Gathered> {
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
    Ok(Gathered { spectra: table.spectra, labels, origins, places, ..Gathered::default() })
}

/// One row of a listing: all colonies of a cube, or the one at `[x, y]`.
type Claim = (Entry, Option<[f64; 2]>);

/// Each cube, with the rows that are about it.
fn claims(data: &Data, table: Option<&Table>) -> Result<BTreeMap<PathBuf, Vec<Claim>>> {
    let places = table
        .into_iter()
        .flat_map(Table::rows)
        .map(|row| Ok(row.number("x")?.zip(row.number("y")?).map(<[f64; 2]>::from)));
    let places: Vec<_> = places.collect::<Result<_>>()?;
    // A class's folder also holds references and previews.
    let in_folder = if table.is_none() { Some(find_cubes(&data.path)?) } else { None };
    let mut claims = BTreeMap::<_, Vec<_>>::new();
    for (row, entry) in read_listing(&data.path)?.into_iter().enumerate() {
        let cubes = match &in_folder {
            _ if entry.path.is_dir() => find_cubes(&entry.path)?,
            Some(cubes) if !cubes.contains(&entry.path) => continue,
            _ => vec![entry.path.clone()],
        };
        for cube in cubes {
            claims
                .entry(cube)
                .or_default()
                .push((entry.clone(), places.get(row).copied().flatten()));
        }
    }
    Ok(claims)
}

fn from_cubes(data: &Data, table: Option<&Table>, context: &Context) -> Result<Gathered> {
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
                let missed = gathered.add(&path, &plate, &claims);
                let missed = (missed > 0)
                    .then(|| format!("{missed} listed place(s) hold no colony of their own."));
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

impl Gathered {
    /// Applies a table such as `mislabels.csv`, whose rows each name one sample or colony.
    fn correct(&mut self, path: &Path) -> Result<usize> {
        let table = Table::read(path, &["path", "sample", "colony", "correction"])?;
        let (mut files, mut by_place) = (HashMap::new(), HashMap::new());
        for (at, Place { input, cells }) in self.places.iter().enumerate() {
            let file = files.entry(input).or_insert_with(|| input.canonicalize().ok());
            by_place.entry((file.clone(), &*cells[0], &*cells[1])).or_insert(at);
        }
        let (labels, mut new) = (self.labels.iter().map(String::as_str), HashMap::new());
        for Correction { row, file, label } in corrections_in(&table, path, labels)? {
            let [sample, colony] = ["sample", "colony"].map(|it| row.text(it).unwrap_or_default());
            let at = by_place.get(&(file, sample, colony));
            let at = *at.ok_or_else(|| row.error("the sample is not in the data set"))?;
            if let Some(old) = new.insert(at, label.clone()).filter(|old| *old != label) {
                return Err(row.error(format!("the sample was already corrected to {old}")).into());
            }
        }
        new.retain(|&at, label| self.labels[at] != *label);
        new.iter().for_each(|(&at, label)| self.labels[at].clone_from(label));

        fn keep<T>(items: &mut Vec<T>, labels: &[String]) {
            let mut labels = labels.iter();
            items.retain(|_| labels.next().is_some_and(|label| label != DISCARD));
        }
        keep(&mut self.spectra, &self.labels);
        keep(&mut self.origins, &self.labels);
        keep(&mut self.places, &self.labels);
        self.labels.retain(|label| label != DISCARD);
        Ok(new.len())
    }

    /// Adds each colony that has one label. Returns the number of places that gave no sample.
    fn add(&mut self, path: &Path, plate: &Plate, claims: &[Claim]) -> usize {
        let apart = |colony: &Colony, [x, y]: [f64; 2]| (colony.x - x).hypot(colony.y - y);
        let mut entries = vec![Vec::new(); plate.colonies.len()];
        for (entry, place) in claims {
            let Some(place) = *place else {
                entries.iter_mut().for_each(|own| own.push((entry, false)));
                continue;
            };
            let colonies = plate.colonies.iter().enumerate();
            let nearest = colonies.min_by(|a, b| apart(a.1, place).total_cmp(&apart(b.1, place)));
            let reach = |colony: &Colony| (colony.area as f64 / std::f64::consts::PI).sqrt() + 2.0;
            if let Some((number, _)) =
                nearest.filter(|(_, colony)| apart(colony, place) <= reach(colony))
            {
                entries[number].push((entry, true));
            }
        }
        let mut missed = claims.iter().filter(|(_, place)| place.is_some()).count();
        for (number, (colony, own)) in plate.colonies.iter().zip(entries).enumerate() {
            let Some(&(entry, _)) = own.first() else { continue };
            if own.iter().all(|(other, _)| other.label == entry.label) {
                missed -= usize::from(own.iter().any(|&(_, is_placed)| is_placed));
                self.spectra.push(colony.signature.clone());
                self.labels.push(entry.label.clone());
                self.places.push(colony_place(path, number, colony));
                self.origins.push(Origin {
                    group: entry.group.clone(),
                    experiment: entry.experiment.clone(),
                    source_file: Some(path.display().to_string()),
                    ..Origin::default()
                });
            }
        }
        missed
    }
}
