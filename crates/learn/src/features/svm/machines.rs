//! Fitted support vector machines.

use bactolens_core::Result;
use bactolens_store::ModelFile;
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::kernel::{LANES, Lanes, distances, interleave, radial, vectorised};
use super::{Kernel, Machine, Scheme, Svm};
use crate::features::axes::moments;
use crate::features::labelled::Labelled;
use crate::features::linear::Linear;
use crate::features::tensors::{index, matrix, put, vector};

/// The machines of an [`Svm`], which together score every class.
#[derive(Clone, Debug)]
pub(in crate::features) struct Machines {
    scheme: Scheme,
    classes: usize,
    margins: Margins,
}

#[derive(Clone, Debug)]
enum Margins {
    Linear(Linear),
    Radial(Radial),
}

/// Machines that share their support vectors.
#[derive(Clone, Debug)]
struct Radial {
    /// (vector, feature)
    vectors: Array2<f32>,
    /// In the order of the vectors.
    terms: Vec<Term>,
    gammas: Array1<f32>,
    biases: Array1<f32>,
}

/// What one support vector adds to one machine.
#[derive(Clone, Copy, Debug)]
struct Term {
    vector: usize,
    machine: usize,
    coefficient: f32,
}

impl Machines {
    pub(super) fn new(settings: &Svm, data: &Labelled<'_>, machines: &[Machine]) -> Self {
        let margins = match settings.kernel {
            Kernel::Linear => Margins::Linear(collapse(data.rows.view(), machines)),
            Kernel::Rbf => Margins::Radial(Radial::new(data.rows.view(), machines)),
        };
        Self { scheme: settings.scheme, classes: data.classes.len(), margins }
    }

    /// (sample, feature) to (sample, class).
    pub(in crate::features) fn scores(&self, rows: ArrayView2<'_, f32>) -> Array2<f32> {
        let sides = self.scheme.sides(self.classes);
        let mut scores = Array2::from_elem((rows.nrows(), self.classes), f32::INFINITY);
        let batches = scores.axis_chunks_iter_mut(Axis(0), LANES).into_par_iter();
        batches.zip(rows.axis_chunks_iter(Axis(0), LANES)).for_each(|(mut scores, rows)| {
            let margins = match &self.margins {
                Margins::Linear(linear) => linear.apply(rows),
                Margins::Radial(radial) => radial.margins(rows),
            };
            for (mut scores, margins) in scores.rows_mut().into_iter().zip(margins.rows()) {
                for (&(class, other), &margin) in sides.iter().zip(margins) {
                    scores[class] = scores[class].min(margin);
                    if let Some(other) = other {
                        scores[other] = scores[other].min(-margin);
                    }
                }
            }
        });
        scores
    }

    pub(in crate::features) fn save(&self, file: &mut ModelFile, part: &str) -> Result<()> {
        match &self.margins {
            Margins::Linear(linear) => linear.save(file, part),
            Margins::Radial(Radial { vectors, terms, gammas, biases }) => {
                let row = |term: &Term| [term.vector as f32, term.machine as f32, term.coefficient];
                put(file, part, "terms", &Array2::from(terms.iter().map(row).collect::<Vec<_>>()))?;
                put(file, part, "vectors", vectors)?;
                put(file, part, "gammas", gammas)?;
                put(file, part, "biases", biases)
            }
        }
    }

    pub(in crate::features) fn load(
        file: &ModelFile,
        part: &str,
        settings: &Svm,
        features: usize,
        classes: usize,
    ) -> Result<Self> {
        let count = settings.scheme.sides(classes).len();
        let margins = match settings.kernel {
            Kernel::Linear => Margins::Linear(Linear::load(file, part, features, Some(count))?),
            Kernel::Rbf => {
                let (vectors, terms) =
                    (matrix(file, part, "vectors", features)?, matrix(file, part, "terms", 3)?);
                let terms = terms.rows().into_iter().map(|row| {
                    let vector = index(row[0], vectors.nrows(), part)?;
                    Ok(Term { vector, machine: index(row[1], count, part)?, coefficient: row[2] })
                });
                Margins::Radial(Radial {
                    terms: terms.collect::<Result<_>>()?,
                    vectors,
                    gammas: vector(file, part, "gammas", count)?,
                    biases: vector(file, part, "biases", count)?,
                })
            }
        };
        Ok(Self { scheme: settings.scheme, classes, margins })
    }
}

/// Each linear machine as one vector of weights.
fn collapse(rows: ArrayView2<'_, f32>, machines: &[Machine]) -> Linear {
    let (centre, _) = moments(rows);
    let mut weights = Array2::<f64>::zeros((machines.len(), rows.ncols()));
    let mut biases = Array1::from_iter(machines.iter().map(|machine| machine.bias));
    for (number, machine) in machines.iter().enumerate() {
        for &(member, coefficient) in &machine.terms {
            let vector = rows.row(member).mapv(f64::from) - &centre;
            weights.row_mut(number).scaled_add(coefficient, &vector);
            // What the solver's kernel has beyond the dot product.
            biases[number] -= coefficient * vector.dot(&vector) / 2.0;
        }
    }
    Linear::new(&centre, weights.t(), &biases)
}

impl Radial {
    fn new(rows: ArrayView2<'_, f32>, machines: &[Machine]) -> Self {
        let mut terms = Vec::new();
        for (machine, Machine { terms: own, .. }) in machines.iter().enumerate() {
            terms.extend(own.iter().map(|&(vector, c)| Term {
                vector,
                machine,
                coefficient: c as f32,
            }));
        }
        terms.sort_by_key(|term| term.vector);
        let mut members = Vec::new();
        for shared in terms.chunk_by_mut(|a, b| a.vector == b.vector) {
            members.push(shared[0].vector);
            shared.iter_mut().for_each(|term| term.vector = members.len() - 1);
        }
        Self {
            vectors: rows.select(Axis(0), &members).as_standard_layout().into_owned(),
            terms,
            gammas: machines.iter().filter_map(|machine| machine.gamma).collect(),
            biases: machines.iter().map(|machine| machine.bias as f32).collect(),
        }
    }

    /// (sample, machine) for at most [`LANES`] samples.
    fn margins(&self, rows: ArrayView2<'_, f32>) -> Array2<f32> {
        let block = interleave(rows, &Vec::from_iter(0..rows.nrows()));
        let mut sums: Vec<Lanes> = self.biases.iter().map(|&bias| [bias; LANES]).collect();
        vectorised(
            #[inline(always)]
            || {
                for shared in self.terms.chunk_by(|a, b| a.vector == b.vector) {
                    let vector = self.vectors.row(shared[0].vector);
                    let distances =
                        distances(&block, vector.as_slice().expect("rows are contiguous"));
                    for alike in
                        shared.chunk_by(|a, b| self.gammas[a.machine] == self.gammas[b.machine])
                    {
                        let kernel = radial(&distances, self.gammas[alike[0].machine]);
                        for term in alike {
                            let sums = &mut sums[term.machine];
                            for lane in 0..LANES {
                                sums[lane] += term.coefficient * kernel[lane];
                            }
                        }
                    }
                }
            },
        );
        Array2::from_shape_fn((rows.nrows(), sums.len()), |(lane, machine)| sums[machine][lane])
    }
}
