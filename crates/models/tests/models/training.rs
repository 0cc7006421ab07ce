//! The trainer, on tiny networks and made-up examples.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use bactolens_core::{Progress, Result, Silent};
use bactolens_models::burn::tensor::{Device, Tensor, TensorData};
use bactolens_models::training::{
    Base, EarlyStopping, Example, Examples, Optimiser, Schedule, Sparsity, Target, Trained,
    Trainer, Training, TrainingError,
};
use bactolens_models::{Network, NetworkSpec};
use ndarray::{Array2, ArrayD, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Collects the notes of a job.
#[derive(Default)]
pub struct Notes(pub Mutex<Vec<String>>);

impl Progress for Notes {
    fn start(&self, _: &str, _: u64) {}

    fn advance(&self, _: u64) {}

    fn note(&self, text: &str) {
        self.0.lock().expect("no thread panicked").push(text.to_owned());
    }
}

impl Notes {
    pub fn mention(&self, text: &str) -> bool {
        self.0.lock().expect("no thread panicked").iter().any(|note| note.contains(text))
    }
}

const CLIP: [usize; 3] = [4, 12, 8];

fn network(name: &str, size: &[usize], classes: usize) -> Result<Network> {
    let spec = NetworkSpec { architecture: name.parse()?, channels: 1, classes, size: size.into() };
    Ok(Network::new(&spec, 1, &Device::flex())?)
}

fn video() -> Result<Network> {
    network("r2plus1d-small", &CLIP, 3)
}

/// Noise whose level tells one of three classes.
fn noisy(size: &[usize], index: usize, rng: &mut ChaCha8Rng) -> Example {
    let class = index % 3;
    let level = || class as f32 - 1.0 + rng.random_range(-0.3..0.3);
    let input = ArrayD::from_shape_simple_fn([&[1], size].concat(), level);
    Example { input, target: Target::Class(class) }
}

fn fixed(size: &[usize], count: usize) -> Vec<Example> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    (0..count).map(|index| noisy(size, index, &mut rng)).collect()
}

/// Twelve clips that are drawn afresh if they `vary`, from a source that gives out after `supply`.
struct Source {
    vary: bool,
    supply: usize,
    made: AtomicUsize,
}

impl Source {
    fn new(vary: bool, supply: usize) -> Self {
        Self { vary, supply, made: AtomicUsize::new(0) }
    }
}

impl Examples for Source {
    fn count(&self) -> usize {
        12
    }

    fn example(&self, index: usize, rng: &mut ChaCha8Rng) -> Result<Example> {
        if self.made.fetch_add(1, Ordering::Relaxed) >= self.supply {
            return Err("the disk is gone".into());
        }
        let mut same = ChaCha8Rng::seed_from_u64(index as u64);
        Ok(noisy(&CLIP, index, if self.vary { rng } else { &mut same }))
    }

    fn vary(&self) -> bool {
        self.vary
    }

    fn fingerprint(&self) -> [u8; 32] {
        [u8::from(self.vary); 32]
    }
}

fn quick(epochs: usize) -> Training {
    Training { epochs, batch_size: 4, learning_rate: 3e-3, ..Training::default() }
}

fn fit(training: Training, network: Network, examples: &dyn Examples) -> Result<Trained> {
    Ok(Trainer::new(training).fit(network, examples, None, &Silent)?)
}

fn checkpointed(training: &Training, folder: &Path) -> Trainer {
    let checkpoints = Some(folder.join("checkpoints"));
    Trainer { training: training.clone(), checkpoints, loaders: NonZeroUsize::MIN }
}

fn assert_same(a: &Trained, b: &Trained) {
    assert_eq!(a.history, b.history);
    assert!(a.network.tensors() == b.network.tensors());
}

fn logits<const D: usize, const O: usize>(
    network: &Network,
    example: &Example,
) -> Result<Vec<f32>> {
    let input = example.input.view().insert_axis(Axis(0));
    let data = TensorData::new(input.iter().copied().collect(), input.shape().to_vec());
    let output: Tensor<O> = network.forward(Tensor::<D>::from_data(data, &Device::flex()))?;
    Ok(output.into_data().iter().collect())
}

#[test]
fn spectra_images_and_clips_are_learnt_with_either_optimiser() -> Result<()> {
    let sgd = Optimiser::Sgd { momentum: 0.9 };
    let cases: [(_, &[usize], _); 3] = [
        ("turra-cnn", &[8], sgd),
        ("huang-cnn", &[6, 6], sgd),
        ("r2plus1d-small", &CLIP, Optimiser::Adam),
    ];
    for (name, size, optimiser) in cases {
        let training = Training { optimiser, label_smoothing: 0.0, batch_size: 12, ..quick(60) };
        let learning_rate = if optimiser == sgd { 0.03 } else { 3e-3 };
        let training = Training { learning_rate, ..training };
        let history = fit(training, network(name, size, 3)?, &fixed(size, 12))?.history;
        assert!(history[59].loss < 0.3 * history[0].loss, "{name}: {:?}", history[59]);
    }
    Ok(())
}

#[test]
fn smoothing_leaves_085_on_the_true_class_and_0025_on_each_of_six_others() -> Result<()> {
    let examples = fixed(&[6, 6], 1);
    let training = Training { schedule: Schedule::Cosine, ..quick(300) };
    let trained = fit(training, network("huang-cnn", &[6, 6], 7)?, &examples)?;
    let odds: Vec<f32> =
        logits::<4, 2>(&trained.network, &examples[0])?.iter().map(|l| l.exp()).collect();
    for (class, chance) in odds.iter().map(|own| own / odds.iter().sum::<f32>()).enumerate() {
        assert!((chance - if class == 0 { 0.85 } else { 0.025 }).abs() < 1e-3, "{chance}");
    }
    let entropy = -(0.85 * 0.85f64.ln() + 0.15 * 0.025f64.ln());
    assert!((trained.history[299].loss - entropy).abs() < 1e-4);
    Ok(())
}

#[test]
fn a_segmenter_learns_the_class_of_each_pixel() -> Result<()> {
    let mask = Array2::from_shape_fn((16, 16), |(row, col)| usize::from(row > col + 3));
    let input = mask.mapv(|class| class as f32).insert_axis(Axis(0)).into_dyn();
    let examples = vec![Example { input, target: Target::Pixels(mask) }; 2];
    let training = Training { label_smoothing: 0.0, ..quick(8) };
    let history = fit(training, network("unet-small", &[16, 16], 2)?, &examples)?.history;
    assert!(history[7].loss < 0.6 * history[0].loss, "{history:?}");
    Ok(())
}

#[test]
fn stacked_autoencoders_rebuild_their_inputs_with_units_as_sparse_as_asked() -> Result<()> {
    let (examples, start) = (fixed(&[4, 4], 12), network("huang-autoencoder", &[4, 4], 3)?);
    let trainer = Trainer::new(Training { batch_size: 12, learning_rate: 0.015, ..quick(250) });
    let Trained { network, history } =
        trainer.pretrain(start.clone(), Sparsity::default(), &examples, &Silent)?;
    // Giving the mean for every input would cost 16 pixels × a variance of 0.7.
    assert!(history[249].loss < 2.0, "{:?}", history[249]);
    assert!(history[499].loss < 0.1 * history[250].loss, "{:?}", history[499]);

    let inputs = examples.iter().flat_map(|example| example.input.iter().copied());
    let inputs = TensorData::new(inputs.collect(), [12, 1, 4, 4]);
    let units: Tensor<2> = network.features(Tensor::<4>::from_data(inputs, &Device::flex()))?;
    let active = units.mean().into_scalar::<f32>();
    assert!((active - 0.15).abs() < 0.03, "{active}");
    assert_eq!(network.tensors()["fc.weight"], start.tensors()["fc.weight"]);

    let refused = trainer.pretrain(video()?, Sparsity::default(), &examples, &Silent);
    assert!(matches!(refused, Err(TrainingError::NoEncoders(_))));
    Ok(())
}

#[test]
fn a_seed_reproduces_a_run_on_any_number_of_loaders() -> Result<()> {
    let run = |seed, loaders| -> Result<Trained> {
        let loaders = NonZeroUsize::new(loaders).ok_or("no loaders")?;
        let trainer = Trainer { loaders, ..Trainer::new(Training { seed, ..quick(3) }) };
        Ok(trainer.fit(video()?, &Source::new(true, usize::MAX), None, &Silent)?)
    };
    let one = run(5, 1)?;
    assert_same(&one, &run(5, 4)?);
    assert_ne!(one.history, run(6, 1)?.history);
    Ok(())
}

#[test]
fn an_interrupted_run_resumes_to_the_same_result() -> Result<()> {
    let training = Training {
        schedule: Schedule::Cosine,
        weight_decay: 0.01,
        base: Base::FineTuned { frozen_epochs: 1, rate: 0.5 },
        early_stopping: Some(EarlyStopping { patience: 9, share: 0.2 }),
        ..quick(4)
    };
    let (folder, held_out) = (tempfile::tempdir()?, fixed(&CLIP, 3));
    let (trainer, notes) = (checkpointed(&training, folder.path()), Notes::default());
    let run = |supply| -> Result<Trained> {
        Ok(trainer.fit(video()?, &Source::new(true, supply), Some(&held_out), &notes)?)
    };
    let whole = run(usize::MAX)?;
    // A finished run needs no example to be given again.
    assert_same(&whole, &run(0)?);
    std::fs::remove_dir_all(folder.path().join("checkpoints"))?;
    // While the base is frozen, and then in the middle of the third epoch.
    for supply in [9, 21] {
        assert_eq!(run(supply).err().map(|e| e.to_string()), Some("the disk is gone".into()));
    }
    assert_same(&whole, &run(21)?);
    assert!(notes.mention("Resuming from step 2 ") && notes.mention("Resuming from step 7 "));
    Ok(())
}

#[test]
fn a_checkpoint_serves_only_its_own_run_and_only_if_whole() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (trainer, notes) = (checkpointed(&quick(2), folder.path()), Notes::default());
    assert!(trainer.fit(video()?, &Source::new(true, 14), None, &Silent).is_err());
    let path = folder.path().join("checkpoints").read_dir()?.next().ok_or("it is gone")??.path();

    let endless = || Source::new(true, usize::MAX);
    let other_start = Network::new(video()?.spec(), 2, &Device::flex())?;
    trainer.fit(other_start, &endless(), None, &notes)?;
    trainer.fit(video()?, &Source::new(false, usize::MAX), None, &notes)?;
    checkpointed(&quick(3), folder.path()).fit(video()?, &endless(), None, &notes)?;
    assert!(!notes.mention("Resuming"));

    let bytes = std::fs::read(&path)?;
    std::fs::write(&path, &bytes[..bytes.len() / 2])?;
    let error = trainer.fit(video()?, &endless(), None, &Silent).err().ok_or("it resumed")?;
    assert!(error.to_string().contains(&*path.to_string_lossy()), "{error}");
    Ok(())
}

#[test]
fn a_frozen_base_stays_as_it_is_and_describes_plain_examples_once() -> Result<()> {
    let before = video()?.tensors();
    let changed = |base, examples: &Source| -> Result<Vec<String>> {
        let after = fit(Training { base, ..quick(4) }, video()?, examples)?.network.tensors();
        Ok(before.keys().filter(|&name| before[name] != after[name]).cloned().collect())
    };
    for examples in [Source::new(false, 12), Source::new(true, 4 * 12)] {
        assert_eq!(changed(Base::Frozen, &examples)?, ["fc.bias", "fc.weight"]);
    }
    let tuned = |rate| changed(Base::FineTuned { frozen_epochs: 3, rate }, &Source::new(false, 24));
    assert_eq!(tuned(0.1)?.len(), before.len());
    assert!(tuned(0.0)?.iter().all(|name| name.starts_with("fc.") || name.contains("running_")));
    Ok(())
}

#[test]
fn early_stopping_keeps_the_best_epoch() -> Result<()> {
    let examples = fixed(&[6, 6], 12);
    let mut contrary = fixed(&[6, 6], 3);
    (contrary[0].target, contrary[2].target) = (Target::Class(2), Target::Class(0));
    let early_stopping = Some(EarlyStopping { patience: 3, share: 0.2 });
    let (trainer, start) =
        (Trainer::new(Training { early_stopping, ..quick(50) }), network("huang-cnn", &[6, 6], 3)?);
    let stopped = trainer.fit(start.clone(), &examples, Some(&contrary), &Silent)?;
    assert_eq!(stopped.history.len(), 1 + 3);
    let first = fit(quick(1), start.clone(), &examples)?;
    assert!(stopped.network.tensors() == first.network.tensors());
    let unchecked = trainer.fit(start, &examples, None, &Silent);
    assert!(matches!(unchecked, Err(TrainingError::NoExamples("validation"))));
    Ok(())
}

#[test]
fn a_run_that_cannot_go_on_says_why() -> Result<()> {
    let why = |training, spoil: fn(&mut Example)| -> Result<String> {
        let mut examples = fixed(&[6, 6], 12);
        spoil(&mut examples[7]);
        let result = fit(training, network("huang-cnn", &[6, 6], 3)?, &examples);
        Ok(result.err().ok_or("it went on")?.to_string())
    };
    let wild = Training { learning_rate: 1e30, ..quick(9) };
    assert!(why(wild, |_| ())?.ends_with("lower training.learning_rate"));
    let not_finite = why(quick(1), |example| example.input.fill(f32::NAN))?;
    assert_eq!(not_finite, "example 7 holds a value that is not finite");
    let no_class = why(quick(1), |example| example.target = Target::Class(3))?;
    assert_eq!(no_class, "example 7 is of class 3; expected one below 3");
    let pixels = why(quick(1), |example| example.target = Target::Pixels(Array2::zeros((6, 6))))?;
    assert!(pixels.contains("shapes"), "{pixels}");
    assert_eq!(why(quick(0), |_| ())?, "training.epochs is 0: expected 1 to 1000000");
    Ok(())
}
