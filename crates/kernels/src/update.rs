//! An optimiser's step as one pass over memory.

use burn::tensor::Tensor;

use crate::graph::Operand;
use crate::pointer::Ptr;
use crate::simd::InstructionSet;
use crate::threads::parallel;

/// The values of one task.
const RUN: usize = 1 << 14;

/// The weights and the moments after a step.
type Stepped<T, const N: usize> = (T, [T; N]);

/// Applies `rule`, from a weight, its gradient and its moments to the new weight and moments.
///
/// The new weights take the memory of the gradient, and the moments keep theirs, unless other
/// tensors share it. Tensors that the kernels do not serve go to `plain`.
pub fn update<const N: usize>(
    weights: Tensor<1>,
    (gradient, moments): (Tensor<1>, [Tensor<1>; N]),
    rule: impl Fn(f32, f32, [f32; N]) -> Stepped<f32, N> + Sync,
    plain: impl FnOnce(Tensor<1>, Tensor<1>, [Tensor<1>; N]) -> Stepped<Tensor<1>, N>,
) -> Stepped<Tensor<1>, N> {
    let [len] = weights.dims();
    let operand = |tensor| Operand::shaped(tensor, &[len]).filter(|operand| !operand.is_autodiff());
    let others = moments.iter().map(operand).collect::<Option<Vec<_>>>();
    let others = others.and_then(|others| <[Operand; N]>::try_from(others).ok());
    let (Some(old), Some(mut new), Some(mut others)) =
        (operand(&weights), operand(&gradient), others)
    else {
        return plain(weights, gradient, moments);
    };
    drop((gradient, moments));
    let (start, starts) = (own_values(&mut new), others.each_mut().map(own_values));
    let (old, isa) = (old.values(), InstructionSet::current());
    parallel(len.div_ceil(RUN), &|task| {
        let old = &old[task * RUN..len.min((task + 1) * RUN)];
        // SAFETY: each tensor has storage of its own by now, and each task its own run of that.
        let run = |start: Ptr| unsafe { start.add(task * RUN).slice(old.len()) };
        let (new, moments) = (run(start), starts.map(run));
        isa.vectorise(
            #[inline(always)]
            || apply(old, new, moments, &rule),
        );
    });
    (new.into_tensor(), others.map(Operand::into_tensor))
}

/// Makes the values of `operand` contiguous and its own.
fn own_values(operand: &mut Operand) -> Ptr {
    if !operand.value.is_contiguous() {
        operand.value = operand.value.to_contiguous();
    }
    let offset = operand.value.layout().start_offset();
    Ptr::writing(operand.value.storage_mut()).add(offset)
}

#[inline(always)]
fn apply<const N: usize>(
    old: &[f32],
    new: &mut [f32],
    moments: [&mut [f32]; N],
    rule: &impl Fn(f32, f32, [f32; N]) -> Stepped<f32, N>,
) {
    let (new, mut moments) = (&mut new[..old.len()], moments.map(|run| &mut run[..old.len()]));
    for index in 0..old.len() {
        let before = std::array::from_fn(|moment| moments[moment][index]);
        let (weight, after) = rule(old[index], new[index], before);
        new[index] = weight;
        for (moment, value) in moments.iter_mut().zip(after) {
            // A dead unit's moments would decay into subnormal numbers, which are slow.
            moment[index] = if value.abs() < 1e-30 { 0.0 } else { value };
        }
    }
}
