//! Which files belong together: a header and its data, a cube and its references.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{At, Cause, Result};
use crate::folder::{is_clutter, natural_key};
use crate::format::extension;
use crate::limits;

/// What cameras and programs call their data files.
const DATA: [&str; 14] = [
    "raw", "img", "dat", "bil", "bip", "bsq", "bin", "sli", "cube", "float", "hyspex", "envi",
    "ref", "spe",
];

fn lower_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The files in the folder of `path` that are not hidden, spelt as `path` is.
fn beside(path: &Path) -> Vec<PathBuf> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries.map(|entry| path.with_file_name(entry.file_name()));
    let mut files: Vec<_> = files.filter(|file| !is_clutter(file) && file.is_file()).collect();
    files.sort();
    files
}

/// The header of an ENVI file, given either of its two files; `None` for any other file.
pub fn envi_header_of(path: &Path) -> Option<PathBuf> {
    if extension(path) == "hdr" {
        return Some(path.to_owned());
    }
    let is_data = path.extension().is_none() || DATA.contains(&&*extension(path));
    let appended = ["hdr", "HDR"].map(|ending| path.with_added_extension(ending));
    let replaced = ["hdr", "HDR"].map(|ending| path.with_extension(ending));
    let candidates = appended.into_iter().chain(replaced.into_iter().filter(|_| is_data));
    candidates.into_iter().find(|header| header.is_file() && !path.is_dir())
}

/// The data file of a header that announces this many bytes.
pub(super) fn data_of(header: &Path, bytes: u64) -> Result<PathBuf> {
    let stem = lower_name(&header.with_extension(""));
    let mut found = beside(header);
    found.retain(|file| {
        let replaced = DATA.contains(&&*extension(file))
            && lower_name(&file.with_extension("")) == stem
            && !file.with_added_extension("hdr").is_file();
        replaced || lower_name(file) == stem
    });
    let fits = |file: &PathBuf| file.metadata().is_ok_and(|about| about.len() == bytes);
    if found.iter().any(fits) {
        found.retain(fits);
    }
    let cause = match &found[..] {
        [data] => return Ok(data.clone()),
        [] => Cause::Missing(format!(
            "the header is valid, but its data file of {bytes} bytes is missing; expected the same \
             name with no extension or one of {}",
            DATA.join(", ")
        )),
        _ => Cause::Ambiguous(format!("it fits {}; name the data file", listed(&found))),
    };
    Err(cause.at(header))
}

fn listed(files: &[PathBuf]) -> String {
    let names = files.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy());
    names.collect::<Vec<_>>().join(" and ")
}

/// A scan that a cube is calibrated against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    /// Of a white standard.
    White,
    /// With the shutter closed.
    Dark,
}

/// The letters and digits of a header's name, without its extensions.
fn letters(header: &Path) -> String {
    let mut stem = header.with_extension("");
    if DATA.contains(&&*extension(&stem)) {
        stem.set_extension("");
    }
    lower_name(&stem).chars().filter(|letter| letter.is_alphanumeric()).collect()
}

/// What a header's name says it is, and the rest of the name. `cubes` are the names beside it.
fn role(name: &str, cubes: &[String]) -> Option<(Option<Reference>, String)> {
    // Specim's dark scan at the white one's exposure is neither.
    let kinds = [
        ("whitedark", None),
        ("white", Some(Reference::White)),
        ("dark", Some(Reference::Dark)),
        ("black", Some(Reference::Dark)),
    ];
    let marks = ["reference", "ref", "calibration", "cal", "current", "frame", ""];
    let places = kinds.into_iter().flat_map(|(word, kind)| {
        marks.into_iter().flat_map(move |mark| {
            let forms = [format!("{word}{mark}"), format!("{mark}{word}")];
            forms.map(|form| (form, mark, kind))
        })
    });
    let roles = places.filter_map(|(form, mark, kind)| {
        let cuts = [name.split_once(&form)?, name.rsplit_once(&form)?];
        let [first, last] = cuts.map(|(before, after)| format!("{before}{after}"));
        let rest = if cubes.contains(&last) { last } else { first };
        let names_cube = cubes.contains(&rest);
        // A plate may well be called `white_colonies`.
        let is_plain = rest.chars().all(|letter| letter.is_numeric());
        (names_cube || is_plain || !mark.is_empty()).then_some((names_cube, kind, rest))
    });
    let best = roles.min_by_key(|(names_cube, _, rest)| (!names_cube, rest.len()));
    best.map(|(_, kind, rest)| (kind, rest))
}

/// The header of a cube's reference, by the names that cameras give: `WHITEREF_plate`,
/// `plate_white`, `whiteReference`, `dark_ref_2` and the like, in the cube's folder.
///
/// One that is named after the cube comes first, and one named after another cube never counts.
/// Fails if several are left.
pub fn find_reference(cube: &Path, wanted: Reference) -> Result<Option<PathBuf>> {
    let own = letters(&envi_header_of(cube).unwrap_or_else(|| cube.to_owned()));
    let mut headers = beside(cube);
    headers.retain(|file| extension(file) == "hdr");
    let names: Vec<String> = headers.iter().map(|header| letters(header)).collect();
    let (mut named, mut general) = (Vec::new(), Vec::new());
    for (header, name) in headers.into_iter().zip(&names).filter(|(_, name)| **name != own) {
        match role(name, &names).filter(|(kind, _)| *kind == Some(wanted)) {
            Some((_, rest)) if rest == own => named.push(header),
            Some((_, rest)) if !names.contains(&rest) => general.push(header),
            _ => {}
        }
    }
    let mut found = if named.is_empty() { general } else { named };
    if found.len() > 1 {
        let flag = format!("{wanted:?}").to_lowercase();
        let text = format!("{} could be its {flag} reference; give --{flag}", listed(&found));
        return Err(Cause::Ambiguous(text).at(cube));
    }
    Ok(found.pop())
}

/// Whether a header is named as a white or a dark reference is.
pub fn is_reference(header: &Path) -> bool {
    let names: Vec<String> = beside(header).iter().map(|file| letters(file)).collect();
    role(&letters(header), &names).is_some()
}

/// The headers in a folder and below it that are not named as references, in natural order.
pub fn find_cubes(folder: &Path) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(folder).follow_links(true).min_depth(1).max_depth(limits::FOLDER_DEPTH);
    let mut headers = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !is_clutter(entry.path())) {
        match entry.map_err(walkdir::Error::into_io_error) {
            Ok(entry) if extension(entry.path()) == "hdr" => headers.push(entry.into_path()),
            Err(Some(error)) => return Err(error).at(folder),
            _ => {}
        }
    }
    let names: Vec<String> = headers.iter().map(|header| letters(header)).collect();
    headers.retain(|header| role(&letters(header), &names).is_none());
    headers.sort_by_cached_key(|header| natural_key(header));
    Ok(headers)
}
