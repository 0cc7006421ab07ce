//! Support vector machines.

mod kernel;
mod machines;
mod solver;

use bactolens_core::Progress;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::kernel::{Lanes, Rows, interleave};
pub(super) use self::machines::Machines;
use self::solver::Solver;
use super::FeatureError;
use super::axes::moments;
use super::error::{require, require_positive};
use super::labelled::Labelled;
use crate::Split;
use crate::inner_folds::inner_folds;

/// A support vector machine for each pair of classes, or for each class.
///
/// Given several values of `c` or `gamma`, each machine takes those that do best in
/// cross-validation on its own training samples, with groups kept together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Svm {
    /// How samples are compared.
    pub kernel: Kernel,
    /// How two-class machines make a classifier of many.
    pub scheme: Scheme,
    /// The penalties for a sample inside the margin to choose from; 1 by default, as in LIBSVM.
    pub c: Vec<f64>,
    /// The widths of the radial kernel to choose from, as multiples of 1 over the number of
    /// features times the variance of all values. The default, 1, is scikit-learn's `scale`.
    pub gamma: Vec<f64>,
    /// The folds for choosing among several values; 3 keeps that affordable.
    pub folds: usize,
    /// The memory for kernel values that all threads share, in MiB. It changes only the speed.
    pub cache_mib: usize,
}

/// How an [`Svm`] compares two samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kernel {
    /// By their dot product.
    Linear,
    /// By exp(−gamma × their squared distance).
    Rbf,
}

/// How the machines of an [`Svm`] score many classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scheme {
    /// A class scores its worst margin against any other, so one that wins every vote is best.
    OneAgainstOne,
    /// A class scores its margin against all others together.
    OneAgainstRest,
}

impl Default for Svm {
    fn default() -> Self {
        let (kernel, scheme) = (Kernel::Rbf, Scheme::OneAgainstOne);
        Self { kernel, scheme, c: vec![1.0], gamma: vec![1.0], folds: 3, cache_mib: 512 }
    }
}

impl Scheme {
    /// For each machine, the class on its positive side, and the other unless that is all the rest.
    fn sides(self, classes: usize) -> Vec<(usize, Option<usize>)> {
        let pairs = |first| (first + 1..classes).map(move |second| (first, Some(second)));
        match self {
            Self::OneAgainstOne => (0..classes).flat_map(pairs).collect(),
            Self::OneAgainstRest => (0..classes).map(|class| (class, None)).collect(),
        }
    }
}

/// One solved two-class problem.
struct Machine {
    /// The index and the coefficient of each support vector.
    terms: Vec<(usize, f64)>,
    bias: f64,
    /// `None` for the linear kernel.
    gamma: Option<f32>,
    converged: bool,
}

/// The samples of one two-class problem.
struct Problem {
    members: Vec<usize>,
    signs: Vec<f64>,
    blocks: Vec<Lanes>,
    features: usize,
    cache_bytes: usize,
}

impl Svm {
    pub(super) fn check(&self) -> Result<(), FeatureError> {
        for (key, values) in [("svm.c", &self.c), ("svm.gamma", &self.gamma)] {
            require(!values.is_empty(), key, values, "at least one number")?;
            values.iter().try_for_each(|&value| require_positive(key, value))?;
        }
        require(self.folds >= 2, "svm.folds", self.folds, "at least 2")
    }

    pub(super) fn solve(&self, data: &Labelled<'_>, progress: &dyn Progress) -> Machines {
        let gammas = match self.kernel {
            Kernel::Linear => vec![None],
            Kernel::Rbf => {
                let (means, spreads) = moments(data.rows.view());
                let variance = spreads.dot(&spreads) + means.var(0.0) * means.len() as f64;
                let unit = if variance > 0.0 { 1.0 / variance } else { 1.0 };
                self.gamma.iter().map(|gamma| Some((gamma * unit) as f32)).collect()
            }
        };
        let mut penalties = self.c.clone();
        penalties.sort_by(f64::total_cmp);
        let choice = gammas.len() * penalties.len() > 1;
        let folds = if choice { inner_folds(&data.data, self.folds, 0).splits } else { Vec::new() };

        let sides = self.scheme.sides(data.classes.len());
        progress.start("Fitting support vector machines", sides.len() as u64);
        let fit = |&(class, other): &(usize, Option<usize>)| {
            let takes = |label| label == class || other.is_none_or(|other| label == other);
            let members: Vec<usize> =
                (0..data.labels.len()).filter(|&i| takes(data.labels[i])).collect();
            let sign = |&member: &usize| if data.labels[member] == class { 1.0 } else { -1.0 };
            let problem = Problem {
                signs: members.iter().map(sign).collect(),
                blocks: interleave(data.rows.view(), &members),
                members,
                features: data.rows.ncols(),
                cache_bytes: self.cache_mib.saturating_mul(1 << 20) / rayon::current_num_threads(),
            };
            let (gamma, c) = problem.choose(&gammas, &penalties, &folds);
            let machine = problem.solve(gamma, c);
            progress.advance(1);
            machine
        };
        let machines: Vec<Machine> = sides.par_iter().with_max_len(1).map(fit).collect();
        if machines.iter().any(|machine| !machine.converged) {
            progress.note("The SVM stopped short of its optimum; scale the features or lower `c`.");
        }
        Machines::new(self, data, &machines)
    }
}

impl Problem {
    fn rows(&self, gamma: Option<f32>) -> Rows<'_> {
        Rows::new(&self.blocks, self.features, gamma, self.cache_bytes)
    }

    /// The gamma and the penalty with the least loss on held-out samples. The loss is the hinge,
    /// cut off so that it counts errors, but less coarsely.
    fn choose(
        &self,
        gammas: &[Option<f32>],
        penalties: &[f64],
        folds: &[Split],
    ) -> (Option<f32>, f64) {
        if folds.is_empty() {
            return (gammas[gammas.len() / 2], penalties[penalties.len() / 2]);
        }
        let losses = |&gamma: &Option<f32>| {
            // One cache serves every fold and penalty.
            let (mut rows, mut losses) = (self.rows(gamma), vec![0.0; penalties.len()]);
            for fold in folds {
                let among =
                    |part: &[usize], at: usize| part.binary_search(&self.members[at]).is_ok();
                let mut solver = Solver::new(&self.signs);
                for (loss, &c) in losses.iter_mut().zip(penalties) {
                    solver.solve(&mut rows, c, |at| among(&fold.train, at));
                    let bias = solver.bias();
                    let held_out = (0..self.members.len()).filter(|&at| among(&fold.test, at));
                    *loss += held_out
                        .map(|at| (1.0 - solver.margin(at, bias)).clamp(0.0, 2.0))
                        .sum::<f64>();
                }
            }
            losses.into_iter().zip(penalties).map(move |(loss, &c)| (loss, (gamma, c)))
        };
        let all: Vec<_> = gammas.par_iter().flat_map_iter(losses).collect();
        all.iter().fold(all[0], |best, &other| if other.0 < best.0 { other } else { best }).1
    }

    fn solve(&self, gamma: Option<f32>, c: f64) -> Machine {
        let mut solver = Solver::new(&self.signs);
        let converged = solver.solve(&mut self.rows(gamma), c, |_| true);
        let terms = self.members.iter().copied().zip(solver.coefficients.iter().copied());
        let terms = terms.filter(|&(_, coefficient)| coefficient != 0.0).collect();
        Machine { terms, bias: solver.bias(), gamma, converged }
    }
}
