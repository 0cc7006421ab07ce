//! Telling whether a run's inputs have changed, without reading them.

use std::path::{Path, PathBuf};

use toml::Value;
use walkdir::{DirEntry, WalkDir};

use super::{SETTINGS, digest};

/// A digest of the names, sizes and times of all files in `inputs`.
pub(super) fn stamp(inputs: &[PathBuf]) -> String {
    let entries = inputs.iter().flat_map(|input| {
        let walk = WalkDir::new(input).follow_links(true).sort_by_file_name();
        walk.into_iter().filter_entry(|entry| entry.depth() == 0 || is_data(entry)).flatten()
    });
    let stamps = entries.filter(|entry| entry.file_type().is_file()).map(|entry| {
        let state = entry.metadata().ok().map(|it| (it.len(), it.modified().ok()));
        format!("{:?} {state:?}\n", entry.path())
    });
    digest(String::from_iter(stamps))
}

/// Results and logs often lie among the inputs, and change while a batch runs.
fn is_data(entry: &DirEntry) -> bool {
    let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
    let is_results = entry.file_type().is_dir() && path.join(SETTINGS).exists();
    let is_log = [".log", ".out", ".err"].iter().any(|end| name.ends_with(end));
    !name.starts_with('.') && !is_results && !is_log
}

/// The files that settings name, such as a model.
pub(super) fn named_files(settings: &Value) -> Vec<PathBuf> {
    match settings {
        Value::String(text) if Path::new(text).is_file() => vec![text.into()],
        Value::Table(table) => table.values().flat_map(named_files).collect(),
        _ => Vec::new(),
    }
}
