//! Convolution blocks and whole networks on the CPU.
//!
//! A layer's throughput counts the multiply-adds of the direct sum, so transforms can exceed the
//! processor's peak.

use std::time::Duration;

use bactolens::models::burn::tensor::{Device, Distribution, Tensor};
use bactolens::models::layers::{Activation, ConvBlock, ConvConfig, Init, global_avg_pool};
use bactolens::models::{Architecture, Network, NetworkSpec, Task};
use criterion::{Criterion, SamplingMode, Throughput};

/// A name, the input's shape, and the outputs, kernel, stride and groups of a layer.
type Layer = (&'static str, [usize; 5], usize, [usize; 3], [usize; 3], usize);

const LAYERS: [Layer; 10] = [
    ("stem", [32, 3, 1, 114, 52], 64, [1, 7, 7], [1, 2, 2], 1),
    ("spatial", [1, 64, 35, 57, 26], 144, [1, 3, 3], [1; 3], 1),
    ("temporal", [1, 144, 35, 57, 26], 64, [3, 1, 1], [1; 3], 1),
    ("volume", [1, 64, 16, 56, 56], 64, [3; 3], [1; 3], 1),
    ("strided", [32, 64, 1, 29, 13], 128, [1, 3, 3], [1, 2, 2], 1),
    ("tiny map", [32, 512, 1, 4, 2], 512, [1, 3, 3], [1; 3], 1),
    ("narrow", [16, 16, 10, 29, 13], 16, [1, 3, 3], [1; 3], 1),
    ("pointwise", [8, 256, 1, 14, 14], 1024, [1; 3], [1; 3], 1),
    ("grouped", [8, 336, 1, 14, 14], 336, [1, 3, 3], [1; 3], 14),
    ("depthwise", [8, 144, 1, 56, 56], 144, [1, 3, 3], [1; 3], 144),
];

fn random<const D: usize>(shape: &[usize], device: &Device) -> Tensor<D> {
    let shape: [usize; D] = shape.try_into().expect("the shape has the rank");
    Tensor::random(shape, Distribution::Default, device)
}

fn layers(criterion: &mut Criterion, name: &str, device: &Device) {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    for (name, shape, outputs, kernel, stride, groups) in LAYERS {
        let config = ConvConfig::new(shape[1], outputs, kernel).stride(stride).groups(groups);
        let config = config.same().norm().activation(Activation::Relu);
        let block: ConvBlock<5> = config.init(&mut Init::new(0, device));
        // As the layer before it would leave it: with its channels last.
        let [batch, channels, depth, rows, columns] = shape;
        let x = random::<5>(&[batch, depth, rows, columns, channels], device);
        let x = x.permute([0, 4, 1, 2, 3]).set_require_grad(device.is_autodiff());
        let sums = block.forward(x.clone()).shape().num_elements();
        let terms = channels / groups * kernel.iter().product::<usize>();
        let products = if device.is_autodiff() { 3 } else { 1 };
        group.throughput(Throughput::Elements((products * sums * terms) as u64));
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                let y = block.forward(x.clone());
                device.is_autodiff().then(|| global_avg_pool(y).sum().backward())
            });
        });
    }
}

fn networks(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("network");
    group.sampling_mode(SamplingMode::Flat);
    for architecture in Architecture::all() {
        let (spec, device) = (architecture.default_spec(), Device::flex());
        let network = Network::new(&spec, 0, &device).expect("the default spec is valid");
        let forward = match (architecture.task(), architecture.axes()) {
            (Task::Segmentation, _) => forward::<4, 4>(network, &spec),
            (_, 1) => forward::<3, 2>(network, &spec),
            (_, 2) => forward::<4, 2>(network, &spec),
            _ => forward::<5, 2>(network, &spec),
        };
        group.bench_function(architecture.name(), |bencher| bencher.iter(&forward));
    }
}

/// A pass over one sample.
fn forward<const D: usize, const O: usize>(network: Network, spec: &NetworkSpec) -> Box<dyn Fn()> {
    let x = random::<D>(&spec.batch_shape(1), &Device::flex());
    Box::new(move || drop(network.forward::<D, O>(x.clone()).expect("the input fits")))
}

fn main() {
    let criterion = Criterion::default().sample_size(10).warm_up_time(Duration::from_secs(1));
    let mut criterion = criterion.measurement_time(Duration::from_secs(2)).configure_from_args();
    layers(&mut criterion, "layer", &Device::flex());
    layers(&mut criterion, "layer with gradients", &Device::flex().autodiff());
    networks(&mut criterion);
    criterion.final_summary();
}
