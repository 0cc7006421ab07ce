//! Every plan against the direct sum. The public tests reach only those that the cost model picks.

use burn::tensor::{Device, Tensor, TensorData};
use proptest::array::uniform3;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::method::{Method, Problem};
use crate::epilogue::Affine;
use crate::graph::{Operand, values};
use crate::map::Map;
use crate::winograd::Plan;
use crate::{InstructionSet, Window};

fn random(shape: &[usize]) -> Operand {
    let (mut rng, len) = (ChaCha8Rng::seed_from_u64(3), shape.iter().product());
    let values: Vec<f32> = (0..len).map(|_: usize| rng.random_range(-1.0..1.0)).collect();
    Operand::new(&Tensor::<5>::from_data(TensorData::new(values, shape.to_vec()), &Device::flex()))
        .unwrap()
}

fn assert_plans_agree(size: [usize; 3], window: Window, [groups, inputs, outputs]: [usize; 3]) {
    let x = random(&[&[2, groups * inputs], &size[..]].concat());
    let weight = random(&[&[groups * outputs, inputs], &window.kernel[..]].concat());
    let problem = Problem::new(x.form(1).unwrap(), &weight, window, groups).unwrap();
    let input = problem.import(&x.value);
    let gradient = Map::import(&random(&problem.output.shape()).value, problem.output);
    let results = |method| {
        let packed = problem.pack(method, Affine::new(&problem.output, None));
        // SAFETY: the method is the direct sum or a plan for this problem.
        let results = unsafe {
            [
                problem.forward(&input, &packed, None).tensor,
                problem.weight_gradient(method, &input, &gradient),
            ]
        };
        results.map(|tensor| values(&tensor).into_owned())
    };
    let expected = results(Method::Direct);
    let plans: Vec<_> = Plan::all(&window, &problem.input).collect();
    assert!(!plans.is_empty());
    for plan in plans {
        for (found, expected) in results(Method::Winograd(plan)).iter().zip(&expected) {
            let tolerance =
                1e-4 * expected.iter().fold(1.0_f32, |most, value| most.max(value.abs()));
            assert!(
                found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance),
                "{plan:?}"
            );
        }
    }
}

/// The taps, stride, padding and length of one axis.
fn axis() -> impl Strategy<Value = [usize; 4]> {
    let kinds = [
        [1_usize, 1, 0],
        [1, 2, 0],
        [3, 1, 0],
        [3, 1, 1],
        [3, 1, 1],
        [3, 1, 3],
        [3, 2, 0],
        [3, 2, 1],
        [5, 1, 2],
    ];
    (select(kinds.to_vec()), prop_oneof![Just(2), 1..12_usize]).prop_map(
        |([taps, stride, padding], size)| {
            [taps, stride, padding, size.max(taps.saturating_sub(2 * padding))]
        },
    )
}

proptest! {
    #![proptest_config(Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn every_plan_gives_the_direct_sum(
        axes in uniform3(axis()),
        channels in [1..3_usize, 5..20, 1..20]
    ) {
        let [kernel, stride, padding, size] =
            [0, 1, 2, 3].map(|field| axes.map(|axis| axis[field]));
        prop_assume!(kernel != [1; 3]);
        for set in InstructionSet::available() {
            set.scope(|| assert_plans_agree(size, Window { kernel, stride, padding }, channels));
        }
    }
}
