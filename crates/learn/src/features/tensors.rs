//! The tensors of one part of a model file, whose sizes only the file knows.

use bactolens_core::Result;
use bactolens_store::{Cause, ModelFile};
use ndarray::{Array, Array1, Array2, Dimension};

pub(super) fn put<D: Dimension>(
    file: &mut ModelFile,
    part: &str,
    name: &str,
    values: &Array<f32, D>,
) -> Result<()> {
    Ok(file.put_tensor(part, name, values.clone().into_dyn())?)
}

pub(super) fn vector(
    file: &ModelFile,
    part: &str,
    name: &str,
    length: usize,
) -> Result<Array1<f32>> {
    Ok(file.tensor(part, name, &[length])?.into_dimensionality()?.to_owned())
}

/// A matrix of any number of rows.
pub(super) fn matrix(file: &ModelFile, part: &str, name: &str, cols: usize) -> Result<Array2<f32>> {
    let found = file.tensors(part).find(|(own, _)| *own == name);
    let rows = found.and_then(|(_, values)| values.shape().first().copied()).unwrap_or(0);
    Ok(file.tensor(part, name, &[rows, cols])?.into_dimensionality()?.to_owned())
}

/// A stored index, which must be below `count`.
pub(super) fn index(value: f32, count: usize, part: &str) -> Result<usize> {
    if value >= 0.0 && (value as usize) < count {
        return Ok(value as usize);
    }
    Err(Cause::Damaged(format!("{part} holds the index {value}, of {count}")).into())
}
