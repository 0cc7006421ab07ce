//! Our side of the comparisons with the twins. `ours.py` gives it a job as JSON.

use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use bactolens::core::{Progress, Result, Silent};
use bactolens::models::burn::tensor::{Tensor, TensorData};
use bactolens::models::training::{Example, Target, Trainer, Training};
use bactolens::models::{DeviceChoice, Network, NetworkSpec, Precision, Task, Weights};
use ndarray::{Array2, ArrayD};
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
    let bytes = std::fs::read(job["input"].as_str().ok_or("expected an input")?)?;
    let values = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    let x = ArrayD::from_shape_vec(from_value::<Vec<usize>>(job["shape"].clone())?, values)?;
    let run = match (spec.architecture.task(), spec.size.len()) {
        _ if job["train"] == true => train,
        (Task::Segmentation, _) => infer::<4, 4>,
        (_, 1) => infer::<3, 2>,
        (_, 2) => infer::<4, 2>,
        _ => infer::<5, 2>,
    };
    let clock = Clock::default();
    let values = run(network, x, from_value(job["runs"].clone())?, &clock)?;
    println!("{}", json!({ "values": values, "seconds": clock.seconds() }));
    Ok(())
}

/// The logits of `x`, after which `runs` more passes are timed.
fn infer<const D: usize, const O: usize>(
    network: Network,
    x: ArrayD<f32>,
    runs: usize,
    clock: &Clock,
) -> Result<Vec<f32>> {
    let data = TensorData::new(x.iter().copied().collect(), x.shape().to_vec());
    let x = Tensor::<D>::from_data(data, &network.device());
    let logits = network.forward::<D, O>(x.clone())?.into_data().iter().collect();
    clock.start("Predicting", runs as u64);
    for _ in 0..runs {
        network.forward::<D, O>(x.clone())?.into_data();
        clock.advance(1);
    }
    Ok(logits)
}

/// The loss at each of some steps of Adam. The samples, or all their pixels, take the classes in
/// turn.
fn train(network: Network, x: ArrayD<f32>, steps: usize, clock: &Clock) -> Result<Vec<f32>> {
    let spec = network.spec();
    let target = |class| match spec.architecture.task() {
        Task::Classification => Target::Class(class),
        Task::Segmentation => {
            Target::Pixels(Array2::from_elem((spec.size[0], spec.size[1]), class))
        }
    };
    let examples = x.outer_iter().zip((0..spec.classes).cycle());
    let examples: Vec<_> = examples
        .map(|(input, class)| Example { input: input.to_owned(), target: target(class) })
        .collect();
    let training = Training {
        epochs: steps,
        batch_size: examples.len(),
        label_smoothing: 0.0,
        ..Training::default()
    };
    let trained = Trainer::new(training).fit(network, &examples, None, clock)?;
    Ok(trained.history.iter().map(|epoch| epoch.loss as f32).collect())
}

/// Notes when the work starts and when each of its steps ends.
#[derive(Default)]
struct Clock(Mutex<Vec<Instant>>);

impl Clock {
    fn seconds(self) -> Vec<f64> {
        let times = self.0.into_inner().expect("no step panicked");
        times.windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64()).collect()
    }
}

impl Progress for Clock {
    fn start(&self, _: &str, _: u64) {
        self.advance(0);
    }

    fn advance(&self, _: u64) {
        self.0.lock().expect("no step panicked").push(Instant::now());
    }
}
