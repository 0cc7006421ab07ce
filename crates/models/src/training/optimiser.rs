//! Adam and SGD, each one formula that runs on whole tensors on a GPU and in one pass over memory
//! on the CPU, where Burn's own optimisers make a dozen.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Add, Div, Mul, Sub};

use burn::module::{Module, ModuleMapper, Param, ParamId};
use burn::tensor::{Gradients, Tensor};

use super::model::Model;
use super::{Base, Optimiser, Training};

/// What an optimiser remembers of one parameter.
#[derive(Clone)]
pub(super) struct Memory {
    /// The steps that it has taken.
    pub(super) steps: i32,
    /// Flat running averages: Adam's two, or SGD's momentum.
    pub(super) moments: Vec<Tensor<1>>,
}

/// Each parameter's [`Memory`], by the parameter's place in the network.
pub(super) type Memories = BTreeMap<usize, Memory>;

/// Moves every parameter that has a gradient.
pub(super) struct Step<'a> {
    pub(super) training: &'a Training,
    /// The head's learning rate.
    pub(super) rate: f64,
    pub(super) head: &'a BTreeSet<ParamId>,
    pub(super) memories: &'a mut Memories,
    pub(super) gradients: Gradients,
}

impl Step<'_> {
    pub(super) fn take(self, model: Model) -> Model {
        model.map(&mut Walk { step: self, place: 0 })
    }
}

struct Walk<'a> {
    step: Step<'a>,
    place: usize,
}

impl ModuleMapper for Walk<'_> {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let Step { training, rate, head, memories, gradients } = &mut self.step;
        self.place += 1;
        let gradient = param.is_require_grad().then(|| param.grad_remove(gradients));
        let Some(gradient) = gradient.flatten() else { return param };
        let rate = match training.base {
            Base::FineTuned { rate: share, .. } if !head.contains(&param.id) => *rate * share,
            _ => *rate,
        } as f32;
        let decay = if D > 1 { training.weight_decay as f32 } else { 0.0 };
        let memory = memories.entry(self.place).or_insert(Memory { steps: 0, moments: Vec::new() });
        memory.steps += 1;
        param.map(|weights| {
            let shape = weights.dims();
            let [weights, gradient] =
                [weights, gradient].map(|values| values.without_autodiff().flatten(0, D - 1));
            let moved = match training.optimiser {
                Optimiser::Adam => {
                    Adam::new(rate, decay, memory.steps).update(weights, gradient, memory)
                }
                Optimiser::Sgd { momentum } => {
                    Sgd { rate, decay, momentum: momentum as f32 }.update(weights, gradient, memory)
                }
            };
            moved.reshape(shape).autodiff().require_grad()
        })
    }
}

/// One number or a tensor of them.
trait Values:
    Clone
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f32, Output = Self>
    + Mul<f32, Output = Self>
{
    fn root(self) -> Self;
}

impl Values for f32 {
    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }
}

impl Values for Tensor<1> {
    fn root(self) -> Self {
        self.sqrt()
    }
}

/// An update rule with `N` moments.
trait Rule<const N: usize>: Copy + Sync {
    /// The new weight and moments.
    fn apply<T: Values>(self, weight: T, gradient: T, moments: [T; N]) -> (T, [T; N]);

    fn update(self, weights: Tensor<1>, gradient: Tensor<1>, memory: &mut Memory) -> Tensor<1> {
        let moments = std::mem::take(&mut memory.moments).try_into();
        let moments = moments.unwrap_or_else(|_| std::array::from_fn(|_| weights.zeros_like()));
        let (weights, moments) = self.in_one_pass(weights, gradient, moments);
        memory.moments = moments.into();
        weights
    }

    /// On the CPU; elsewhere as [`Rule::apply`].
    fn in_one_pass(
        self,
        weights: Tensor<1>,
        gradient: Tensor<1>,
        moments: [Tensor<1>; N],
    ) -> (Tensor<1>, [Tensor<1>; N]) {
        bactolens_kernels::update(
            weights,
            (gradient, moments),
            #[inline(always)]
            move |weight, gradient, moments| self.apply(weight, gradient, moments),
            |weights, gradient, moments| self.apply(weights, gradient, moments),
        )
    }
}

#[derive(Clone, Copy)]
struct Adam {
    /// What weight decay leaves of a weight.
    kept: f32,
    /// The learning rate and ε, with both bias corrections folded in.
    rate: f32,
    epsilon: f32,
}

impl Adam {
    const BETAS: [f32; 2] = [0.9, 0.999];

    fn new(rate: f32, decay: f32, steps: i32) -> Self {
        let [first, second] = Self::BETAS.map(|beta| 1.0 - beta.powi(steps));
        let root = second.sqrt();
        Self { kept: 1.0 - rate * decay, rate: rate * root / first, epsilon: 1e-8 * root }
    }
}

impl Rule<2> for Adam {
    #[inline(always)]
    fn apply<T: Values>(self, weight: T, gradient: T, [mean, square]: [T; 2]) -> (T, [T; 2]) {
        let [first, second] = Self::BETAS;
        let mean = mean * first + gradient.clone() * (1.0 - first);
        let square = square * second + gradient.clone() * gradient * (1.0 - second);
        let change = mean.clone() * self.rate / (square.clone().root() + self.epsilon);
        (weight * self.kept - change, [mean, square])
    }
}

#[derive(Clone, Copy)]
struct Sgd {
    rate: f32,
    decay: f32,
    momentum: f32,
}

impl Rule<1> for Sgd {
    #[inline(always)]
    fn apply<T: Values>(self, weight: T, gradient: T, [velocity]: [T; 1]) -> (T, [T; 1]) {
        let velocity = velocity * self.momentum + gradient + weight.clone() * self.decay;
        (weight - velocity.clone() * self.rate, [velocity])
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;

    use super::*;

    /// Three steps down the slope of Σw³/3, on tensors and in one pass.
    fn assert_steps<const N: usize, R: Rule<N>>(rule: impl Fn(i32) -> R, expected: [f32; 3]) {
        for whole in [true, false] {
            let mut weights = Tensor::<1>::from_data([0.5, -1.0, 2.0], &Device::flex());
            let mut moments = std::array::from_fn(|_| weights.zeros_like());
            for step in 1..=3 {
                let gradient = weights.clone().square();
                (weights, moments) = match whole {
                    true => rule(step).apply(weights, gradient, moments),
                    false => rule(step).in_one_pass(weights, gradient, moments),
                };
            }
            for (found, expected) in weights.into_data().iter::<f32>().zip(expected) {
                assert!((found - expected).abs() < 1e-5, "{found} for {expected}");
            }
        }
    }

    #[test]
    fn adam_matches_pytorch() {
        // torch.optim.AdamW(lr=0.1, weight_decay=0.2)
        assert_steps(|step| Adam::new(0.1, 0.2, step), [0.191905, -1.235639, 1.590714]);
    }

    #[test]
    fn sgd_matches_pytorch() {
        // torch.optim.SGD(lr=0.1, momentum=0.9, weight_decay=0.2)
        assert_steps(
            |_| Sgd { rate: 0.1, decay: 0.2, momentum: 0.9 },
            [0.322139, -1.527946, 0.189037],
        );
    }
}
