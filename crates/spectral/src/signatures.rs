//! The agar's spectrum, the cosine-distance map and the weighted mean spectra.

use bactolens_core::{Features, Mask};
use bactolens_imaging::simd;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use crate::dish::Dish;
use crate::overview::{Overview, State};
use crate::reader::Reader;
use crate::spread;

/// The mean spectrum of a few thousand pixels of agar, from all over the dish.
pub(crate) fn agar(reader: &Reader<'_>, overview: &Overview, dish: &Dish, mask: &Mask) -> Features {
    let rows: Vec<usize> =
        (0..mask.0.nrows()).filter(|&row| !dish.inside.spans[row].is_empty()).collect();
    let rows: Vec<usize> = spread(rows.len(), 24).map(|place| rows[place]).collect();
    let parts = rows.par_iter().map(|&row| {
        let span = &dish.inside.spans[row];
        let is_agar =
            |&col: &usize| !mask.0[[row, col]] && overview.states[[row, col]] == State::Usable;
        let cols: Vec<usize> =
            spread(span.len(), 96).map(|at| span.start + at).filter(is_agar).collect();
        let spectra = reader.spectra(row, &cols);
        weighted(spectra.view(), Array1::ones(cols.len()))
    });
    mean(reader.kept.len(), parts.collect::<Vec<_>>())
}

/// For each pixel of the mask, one less the cosine between its spectrum and the agar's; else 0.
pub(crate) fn cosine_distances(reader: &Reader<'_>, mask: &Mask, agar: &Features) -> Array2<f32> {
    let (mut map, length) = (Array2::zeros(mask.0.dim()), agar.dot(agar).sqrt());
    map.axis_iter_mut(Axis(0)).into_par_iter().enumerate().for_each(|(row, mut line)| {
        let cols: Vec<usize> =
            (0..).zip(mask.0.row(row)).filter(|(_, on)| **on).map(|(col, _)| col).collect();
        let spectra = reader.spectra(row, &cols);
        let (mut along, mut squares) = (vec![0.0; cols.len()], vec![0.0; cols.len()]);
        simd(
            #[inline(always)]
            || {
                let bands = spectra.as_slice().unwrap_or_default().chunks(cols.len().max(1));
                for (values, agar) in bands.zip(agar) {
                    for ((along, square), value) in along.iter_mut().zip(&mut squares).zip(values) {
                        (*along, *square) = (*along + value * agar, *square + value * value);
                    }
                }
            },
        );
        for ((col, along), square) in cols.into_iter().zip(along).zip(squares) {
            // `max` also turns the NaN of a black or missing pixel into 0.
            line[col] = f32::max(1.0 - along / (f32::sqrt(square) * length), 0.0);
        }
    });
    map
}

/// For each list of pixels, their mean spectrum, with weights in proportion to `unlikeness`.
pub(crate) fn signatures(
    reader: &Reader<'_>,
    colonies: &[Vec<[usize; 2]>],
    unlikeness: &Array2<f32>,
) -> Vec<Features> {
    /// Gives even weights to a colony that is only brighter or darker than the agar.
    const LEAST: f32 = 1e-6;
    // The cube is read by rows, which is how it lies in memory.
    let mut rows = vec![Vec::new(); unlikeness.nrows()];
    for (colony, pixels) in colonies.iter().enumerate() {
        pixels.chunk_by(|a, b| a[0] == b[0]).for_each(|line| rows[line[0][0]].push((colony, line)));
    }
    let parts = rows.par_iter().enumerate().flat_map_iter(|(row, lines)| {
        let cols: Vec<usize> = lines.iter().flat_map(|(_, line)| *line).map(|at| at[1]).collect();
        let (spectra, mut end) = (reader.spectra(row, &cols), 0);
        lines.iter().map(move |&(colony, line)| {
            end += line.len();
            let weights = line.iter().map(|&at| unlikeness[at] + LEAST).collect();
            (colony, weighted(spectra.slice(s![.., end - line.len()..end]), weights))
        })
    });
    let mut by_colony = vec![Vec::new(); colonies.len()];
    parts.collect::<Vec<_>>().into_iter().for_each(|(colony, part)| by_colony[colony].push(part));
    by_colony.into_iter().map(|parts| mean(reader.kept.len(), parts)).collect()
}

/// The weighted sum of those spectra (band, pixel) that are finite, and the sum of their weights.
fn weighted(spectra: ArrayView2<'_, f32>, weights: Array1<f32>) -> (Array1<f32>, f32) {
    let sums = spectra.dot(&weights);
    if sums.sum().is_finite() {
        return (sums, weights.sum());
    }
    let finite: Vec<usize> =
        (0..weights.len()).filter(|&at| spectra.column(at).sum().is_finite()).collect();
    let weights = weights.select(Axis(0), &finite);
    (spectra.select(Axis(1), &finite).dot(&weights), weights.sum())
}

/// Zeros if there is no weight at all.
fn mean(bands: usize, parts: impl IntoIterator<Item = (Array1<f32>, f32)>) -> Features {
    let add = |(sums, total): (Array1<f32>, f32), (part, weight)| (sums + part, total + weight);
    let (sums, total) = parts.into_iter().fold((Array1::zeros(bands), 0.0), add);
    sums / total.max(f32::MIN_POSITIVE)
}
