//! Our side of the comparisons with the twins. `ours.py` gives it a job as JSON.

use std::path::Path;
use std::time::Instant;

use bactolens::core::{Result, Silent};
use bactolens::models::burn::module::Module;
use bactolens::models::burn::optim::{AdamConfig, GradientsParams};
use bactolens::models::burn::tensor::{Int, Tensor, TensorData, activation};
use bactolens::models::{DeviceChoice, Network, NetworkSpec, Precision, Task, Weights};
use serde_json::{Value, from_value, json};

fn main() -> Result<()> {
    let job: Value = serde_json::from_str(&std::env::args().nth(1).ok_or("expected a job")?)?;
    let spec: NetworkSpec = from_value(job["spec"].clone())?;
    let device = from_value::<DeviceChoice>(job["device"].clone())?.open()?;
    let precision = if job["half"] == true { Precision::Auto } else { Precision::Full };
    let mut network = Network::new(&spec, 0, &device)?.with_precision(precision);
    if let Some(path) = job["weights"].as_str() {
        network = network.with_weights(&Weights::File(path.into()), &Silent)?;
    }

    if let Some(path) = job["onnx"].as_str() {
        let classes: Vec<_> = (0..spec.classes).map(|class| format!("class {class}")).collect();
        let preprocessing = spec.architecture.normalisation(spec.channels);
        network.export_onnx(Path::new(path), &classes, &preprocessing)?;
    }
    let result = match (spec.architecture.task(), spec.size.len()) {
        (Task::Segmentation, _) => run::<4, 4>(network, &job),
        (_, 1) => run::<3, 2>(network, &job),
        (_, 2) => run::<4, 2>(network, &job),
        _ => run::<5, 2>(network, &job),
    };
    println!("{}", result?);
    Ok(())
}

/// The logits of the job's input, and the time of each of its runs.
fn run<const D: usize, const O: usize>(network: Network, job: &Value) -> Result<Value> {
    let bytes = std::fs::read(job["input"].as_str().ok_or("expected an input")?)?;
    let values: Vec<_> = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    let shape: Vec<usize> = from_value(job["shape"].clone())?;
    let data = TensorData::new(values, shape);
    let x = Tensor::<D>::from_data(data.clone(), &network.device());
    let infer = || Ok(network.forward::<D, O>(x.clone())?.into_data());
    let logits: Result<_> = infer();
    let logits: Vec<f32> = logits?.iter().collect();

    let runs = from_value(job["runs"].clone())?;
    let seconds = match job["train"] == true {
        true => train::<D>(network.clone().train(), data, runs)?,
        false => time(runs, || infer().map(drop))?,
    };
    Ok(json!({ "logits": logits, "seconds": seconds }))
}

/// Times steps of Adam on the cross entropy, with every sample in the first class.
fn train<const D: usize>(mut network: Network, x: TensorData, runs: usize) -> Result<Vec<f64>> {
    let device = network.device();
    let x = Tensor::<D>::from_data(x, &device);
    let truth = Tensor::<2, Int>::zeros([x.dims()[0], 1], &device);
    let mut adam = AdamConfig::new().init();
    time(runs, || {
        let logits = network.forward::<D, 2>(x.clone())?;
        let loss = -activation::log_softmax(logits, 1).gather(1, truth.clone()).mean();
        let gradients = GradientsParams::from_grads(loss.backward(), &network);
        network = adam.step(1e-4, network.clone(), gradients);
        Ok(device.sync()?)
    })
}

fn time(runs: usize, mut work: impl FnMut() -> Result<()>) -> Result<Vec<f64>> {
    let once = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64())
    };
    (0..runs).map(once).collect()
}
