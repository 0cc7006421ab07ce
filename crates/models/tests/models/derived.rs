//! Weights and inputs that follow from their names, as in `benches/peers/twins/derived.py`, so that
//! only the twins' outputs need to be stored.

use std::path::{Path, PathBuf};

use bactolens_models::{Network, NetworkSpec, Task, Tensors};
use burn::tensor::{Device, Int, Tensor, TensorData, activation};
use ndarray::ArrayD;
use serde::de::DeserializeOwned;

/// Even noise from -1 to 1: SplitMix64's mixer on a counter that starts at the name's FNV-1a.
fn noise(name: &str, shape: &[usize]) -> ArrayD<f32> {
    let fnv = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    let seed = name.bytes().fold(0xcbf2_9ce4_8422_2325, fnv);
    let values = (0..shape.iter().product::<usize>() as u64).map(|index| {
        let z = index.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(seed);
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (z >> 40) as f32 / (1 << 23) as f32 - 1.0
    });
    ArrayD::from_shape_vec(shape, values.collect()).unwrap()
}

/// A plausible value for the tensor `name`; each layer multiplies the variance by `gain`.
pub fn weight(name: &str, shape: &[usize], gain: f32) -> ArrayD<f32> {
    let ends = |ends: &[&str]| ends.iter().any(|end| name.ends_with(end));
    let (centre, spread) = if ends(&["bias", "running_mean", "cls_token", "position_embeddings"]) {
        (0.0, 0.1)
    } else if ends(&["gamma", "lambda1"]) || name.contains("prelu") {
        (0.3, 0.2)
    } else if shape.len() == 1 {
        (1.0, 0.4)
    } else {
        (0.0, (3.0 * gain / shape[1..].iter().product::<usize>() as f32).sqrt())
    };
    noise(name, shape).mapv_into(|value| centre + spread * value)
}

/// Every tensor of a network, derived.
pub fn tensors(spec: &NetworkSpec, gain: f32) -> Tensors {
    let shapes = random(spec, &Device::flex()).tensor_shapes().into_iter();
    shapes.map(|(name, shape)| (name.clone(), weight(&name, &shape, gain))).collect()
}

pub fn derived(spec: &NetworkSpec, gain: f32, device: &Device) -> Network {
    random(spec, device).with_tensors(tensors(spec, gain)).unwrap()
}

pub fn random(spec: &NetworkSpec, device: &Device) -> Network {
    Network::new(spec, 0, device).unwrap()
}

pub fn spec(name: &str, channels: usize, classes: usize, size: &[usize]) -> NetworkSpec {
    NetworkSpec {
        size: size.to_vec(),
        ..NetworkSpec::new(name.parse().unwrap(), channels, classes)
    }
}

/// A batch whose samples differ in contrast and brightness, so that their outputs differ.
pub fn samples<const D: usize>(network: &Network, batch: usize) -> Tensor<D> {
    let shape = network.spec().batch_shape(batch);
    let mut x = noise("input", &shape);
    for (index, mut sample) in x.outer_iter_mut().enumerate() {
        sample.mapv_inplace(|value| value * (1 + index) as f32 + 0.5 * index as f32);
    }
    Tensor::from_data(TensorData::new(x.into_iter().collect(), shape), &network.device())
}

/// The logits of [`samples`] as (sample, all of its scores).
pub fn logits(network: &Network, batch: usize) -> Tensor<2> {
    let architecture = network.spec().architecture;
    match (architecture.task(), architecture.axes()) {
        (Task::Segmentation | Task::Detection, _) => {
            network.forward::<4, 4>(samples(network, batch)).map(|maps| maps.flatten(1, 3))
        }
        (_, 1) => network.forward(samples::<3>(network, batch)),
        (_, 2) => network.forward(samples::<4>(network, batch)),
        _ => network.forward(samples::<5>(network, batch)),
    }
    .unwrap()
}

/// The cross entropy of `batch` samples of which the first is of the first class, and so on, with
/// its gradients.
pub fn step(network: &Network, batch: usize) -> (f32, Tensors) {
    let truth = Tensor::<1, Int>::arange(0..batch as i64, &network.device()).unsqueeze_dim(1);
    let loss = -activation::log_softmax(logits(network, batch), 1).gather(1, truth).mean();
    (values(loss.clone())[0], network.gradients(&loss.backward()))
}

pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().iter().collect()
}

/// The largest difference, relative to the largest expected value; NaN if any value is.
pub fn error(found: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(found.len(), expected.len());
    let largest =
        |values: Vec<f32>| values.into_iter().map(f32::abs).max_by(f32::total_cmp).unwrap();
    largest(found.iter().zip(expected).map(|(a, b)| a - b).collect()) / largest(expected.to_vec())
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models/fixtures").join(name)
}

/// The lines of a file that `benches/peers/compare record-twins` wrote.
pub fn records<T: DeserializeOwned>(name: &str) -> Vec<T> {
    let text = std::fs::read_to_string(fixture(name)).unwrap();
    assert!(!text.is_empty());
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Writes `tensors` as a safetensors file in `folder`.
pub fn write(folder: &Path, tensors: &Tensors) -> PathBuf {
    let bytes =
        |values: &ArrayD<f32>| values.iter().flat_map(|value| value.to_le_bytes()).collect();
    let bytes: Vec<Vec<u8>> = tensors.values().map(bytes).collect();
    let views = tensors.iter().zip(&bytes).map(|((name, values), bytes)| {
        let (dtype, shape) = (safetensors::Dtype::F32, values.shape().to_vec());
        (name, safetensors::tensor::TensorView::new(dtype, shape, bytes).unwrap())
    });
    let path = folder.join("weights.safetensors");
    std::fs::write(&path, safetensors::serialize(views, None).unwrap()).unwrap();
    path
}
