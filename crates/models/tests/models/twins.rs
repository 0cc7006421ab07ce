//! Every network against the stored outputs of its twin in PyTorch.

use std::collections::BTreeMap;

use bactolens_core::Silent;
use bactolens_models::{Architecture, NetworkSpec, Tensors, Weights};
use burn::tensor::{Device, Tensor};
use serde::Deserialize;

use crate::derived::{
    derived, error, logits, random, records, samples, step, tensors, values, weight, write,
};

const TOLERANCE: f32 = 1e-3;

#[derive(Deserialize)]
struct Output {
    spec: NetworkSpec,
    gain: f32,
    logits: Vec<f32>,
    parameters: Option<usize>,
}

/// At most `most` values at even steps, which is how the twins' values are stored.
fn spaced<'a>(values: impl IntoIterator<Item = &'a f32>, most: usize) -> Vec<f32> {
    let values: Vec<_> = values.into_iter().collect();
    values.iter().step_by(values.len().div_ceil(most)).map(|&&value| value).collect()
}

fn assert_close(found: Tensor<2>, expected: &[f32], spec: &NetworkSpec) {
    let error = error(&spaced(&values(found), 64), expected);
    println!("{spec:?}: {error:e}");
    assert!(error < TOLERANCE, "{spec:?} is off by {error}");
}

#[test]
fn every_network_has_a_twin_with_as_many_parameters() {
    let twins: Vec<Output> = records("networks.jsonl");
    let counts: Vec<_> =
        twins.iter().map(|twin| (twin.spec.architecture, twin.parameters)).collect();
    let ours = Architecture::all();
    let ours: Vec<_> = ours.map(|network| (network, Some(network.parameter_count()))).collect();
    assert_eq!(ours, counts);
}

#[test]
fn the_papers_networks_have_the_counts_that_their_layers_imply() {
    for (name, count) in [("turra-cnn", 2_000_101), ("tamiev-cnn", 8_531_881)] {
        assert_eq!(name.parse::<Architecture>().unwrap().parameter_count(), count);
    }
}

#[test]
fn outputs_match_on_derived_weights() {
    for twin in records::<Output>("networks.jsonl") {
        let network = derived(&twin.spec, twin.gain, &Device::flex());
        assert_close(logits(&network, 2), &twin.logits, &twin.spec);
    }
}

#[test]
fn every_network_runs_backward_from_its_random_start() {
    for Output { spec, .. } in records("networks.jsonl") {
        let network = random(&spec, &Device::flex().autodiff());
        let (loss, gradients) = step(&network, 2);
        assert!(loss.is_finite() && loss < 50.0, "{spec:?} starts at a loss of {loss}");
        for name in network.parameter_names().values() {
            let gradient = gradients.get(name).unwrap_or_else(|| panic!("{spec:?}: no {name}"));
            assert!(gradient.iter().all(|value| value.is_finite()), "{spec:?}: {name}");
        }
        let first = &network.tensor_shapes()[0].0;
        assert!(gradients[first].iter().any(|&value| value != 0.0), "{spec:?}: {first}");
    }
}

/// FastViT's tensors as timm publishes them: branches in place of each `reparam_conv`.
fn branched(spec: &NetworkSpec, gain: f32) -> Tensors {
    let mut file = tensors(spec, gain);
    let merged: Tensors = file.extract_if(.., |name, _| name.contains("reparam_conv")).collect();
    for (name, values) in merged {
        let Some(block) = name.strip_suffix(".reparam_conv.weight") else { continue };
        let &[outputs, inputs, kernel, _] = values.shape() else { panic!("{name}") };
        let (convs, norms): (&[(&str, usize)], &[&str]) = match (block.rsplit('.').next(), kernel) {
            (Some("pos_emb"), _) => (&[], &[]),
            (Some("token_mixer"), _) => (
                &[("mixer.conv_kxk.0", 3), ("mixer.conv_scale", 1)],
                &["mixer.identity", "norm.identity"],
            ),
            (_, 7) => (&[("large_conv", 7), ("small_conv", 3)], &[]),
            (_, 3) => (&[("conv_kxk.0", 3), ("conv_scale", 1)], &[]),
            _ => (&[("conv_kxk.0", 1)], &["identity"]),
        };
        let mut add = |name: &str, shape: &[usize]| {
            let name = format!("{block}.{name}");
            file.insert(name.clone(), weight(&name, shape, gain));
        };
        for &(conv, kernel) in convs {
            add(&format!("{conv}.conv.weight"), &[outputs, inputs, kernel, kernel]);
        }
        let after_convs = convs.iter().map(|(conv, _)| format!("{conv}.bn"));
        for norm in after_convs.chain(norms.iter().map(ToString::to_string)) {
            for field in ["weight", "bias", "running_mean", "running_var"] {
                add(&format!("{norm}.{field}"), &[outputs]);
            }
        }
        if block.ends_with("token_mixer") {
            add("layer_scale.gamma", &[outputs, 1, 1]);
        } else if block.ends_with("pos_emb") {
            add("pos_enc.weight", values.shape());
            add("pos_enc.bias", &[outputs]);
        }
    }
    file
}

#[test]
fn fastvit_merged_on_loading_matches_its_twin_with_branches() {
    let twin: Output = records("branched.jsonl").remove(0);
    let folder = tempfile::tempdir().unwrap();
    let file = Weights::File(write(folder.path(), &branched(&twin.spec, twin.gain)));
    let network = random(&twin.spec, &Device::flex()).with_weights(&file, &Silent).unwrap();
    assert_close(logits(&network, 2), &twin.logits, &twin.spec);
}

#[derive(Deserialize)]
struct Step {
    spec: NetworkSpec,
    gain: f32,
    /// Added to some channels of some biases, so that rounding decides no ReLU's gradient.
    nudges: BTreeMap<String, BTreeMap<usize, f32>>,
    loss: f32,
    /// For each tensor, its root mean square and then a few of its values.
    gradients: BTreeMap<String, Vec<f32>>,
    statistics: BTreeMap<String, Vec<f32>>,
}

/// The error of each stored number, relative to its tensor's root mean square, in rising order.
fn errors(found: &Tensors, expected: &BTreeMap<String, Vec<f32>>) -> Vec<f32> {
    let mut errors = Vec::new();
    for (name, expected) in expected {
        let mean_square = found[name].mapv(|value| f64::from(value).powi(2)).mean().unwrap();
        let found = [mean_square.sqrt() as f32].into_iter().chain(spaced(&found[name], 3));
        errors.extend(found.zip(expected).map(|(a, b)| (a - b).abs() / expected[0]));
    }
    errors.sort_by(f32::total_cmp);
    errors
}

#[test]
fn a_training_step_gives_pytorchs_loss_gradients_and_running_statistics() {
    for twin in records::<Step>("steps.jsonl") {
        let name = twin.spec.architecture;
        let mut tensors = tensors(&twin.spec, twin.gain);
        for (name, nudges) in &twin.nudges {
            let bias = tensors.get_mut(name).unwrap();
            nudges.iter().for_each(|(&channel, nudge)| bias[channel] += nudge);
        }
        let network = random(&twin.spec, &Device::flex().autodiff()).with_tensors(tensors).unwrap();
        let (loss, gradients) = step(&network, 4);
        assert!(error(&[loss], &[twin.loss]) < 1e-4, "{name}: {loss}, not {}", twin.loss);
        let statistics = errors(&network.tensors(), &twin.statistics);
        assert!(statistics[statistics.len() - 1] < TOLERANCE, "{name}: {statistics:?}");

        assert!(gradients.keys().eq(twin.gradients.keys()));
        let errors = errors(&gradients, &twin.gradients);
        let (median, worst) = (errors[errors.len() / 2], errors[errors.len() - 1]);
        println!("{name}: gradients are off by {median:e} in the median and {worst:e} at worst");
        assert!(worst < TOLERANCE, "{name}: median {median}, worst {worst}");
    }
}

#[derive(Deserialize)]
struct Pretrained {
    spec: NetworkSpec,
    features: Vec<f32>,
    /// Absent where the weights have no head.
    logits: Option<Vec<f32>>,
}

#[test]
#[ignore = "downloads 300 MB of weights from Hugging Face"]
fn hub_published_weights_match_in_colour_and_in_one_channel() {
    for twin in records::<Pretrained>("pretrained.jsonl") {
        let network = random(&twin.spec, &Device::flex());
        let network = network.with_weights(&Weights::Published, &Silent).unwrap();
        let features: Tensor<2> = network.features(samples::<4>(&network, 2)).unwrap();
        assert_close(features.clone(), &twin.features, &twin.spec);
        if let Some(logits) = twin.logits {
            assert_close(network.head(features).unwrap(), &logits, &twin.spec);
        }
    }
}
