//! A user's tables of stains, and of the species at each position.

use std::collections::BTreeMap;
use std::path::Path;

use bactolens_core::Result;
use bactolens_io::{Row, Table};
use bactolens_traps::StainTable;

use crate::Error;

/// The names in a cell such as `Cy3 + Cy5`.
fn names(cell: Option<&str>) -> Vec<&str> {
    let names = cell.unwrap_or_default().split(['+', ',', ';']).map(str::trim);
    names.filter(|name| !name.is_empty()).collect()
}

pub(super) fn read_stains(path: &Path) -> Result<StainTable> {
    let table = Table::read(path, &["species", "channels"])?;
    let rows = table.rows().map(|row| {
        let species = row.text("species").ok_or_else(|| row.error("the species is empty"))?;
        Ok((species, names(row.text("channels"))))
    });
    let rows = rows.collect::<Result<Vec<_>>>()?;
    Ok(StainTable::new(rows).map_err(|cause| Error::at(path, cause))?)
}

/// A row's `position`, which must be one of the input's.
pub(super) fn position_in(row: Row, positions: usize) -> bactolens_io::Result<usize> {
    match row.index("position")? {
        Some(position) if position < positions => Ok(position),
        Some(position) => Err(row.error(format!(
            "there is no position {position}: the input has {positions}, counted from 0"
        ))),
        None => Err(row.error("the position is empty")),
    }
}

/// The stain table for each position that is listed, in one row or in several.
pub(super) fn read_expected(
    path: &Path,
    stains: &StainTable,
    positions: usize,
) -> Result<BTreeMap<usize, StainTable>> {
    let table = Table::read(path, &["position", "species"])?;
    let (mut loaded, mut tables) = (BTreeMap::<usize, Vec<&str>>::new(), BTreeMap::new());
    for row in table.rows().filter(|row| row.text("species").is_some()) {
        let position = position_in(row, positions)?;
        let species = loaded.entry(position).or_default();
        species.extend(names(row.text("species")));
        tables.insert(position, stains.expecting(species).map_err(|it| row.error(it.to_string()))?);
    }
    Ok(tables)
}
