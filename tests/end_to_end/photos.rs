//! Classifiers of single colonies, on simulated and on real photos.

use std::borrow::Cow;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bactolens::core::{Classifier, Dataset, Learner, Photo, Result, Samples, Silent};
use bactolens::io::Table;
use bactolens::learn::{Answer, Calibrated, Grouping, cross_validate};
use bactolens::models::DeviceChoice;
use bactolens::models::photos::{PhotoClassifier, PhotoLearner, PhotoRecipe};
use bactolens::photos::{Simulation, read_photos};
use bactolens::sim::colonies::{Batch, Settings, Strain};
use bactolens::store::{ModelFile, SampleKind, Stored};
use bactolens::{Context, Data, Recipe};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use tiff::encoder::{TiffEncoder, colortype};

fn learner(recipe: &str) -> Result<PhotoLearner> {
    let Recipe::Photos(recipe) = Recipe::from_toml(recipe)? else {
        return Err("not for photos".into());
    };
    PhotoLearner::new(recipe, &DeviceChoice::Cpu.open()?)
}

fn batch(seed: u64) -> Result<Batch> {
    Batch::new(&Settings { size: 96, variation: 0.1, ..Settings::default() }, seed)
}

/// Photos that count how often they are loaded.
struct Counted(Vec<Photo>, Arc<AtomicUsize>);

impl Samples<Photo> for Counted {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn load(&self, index: usize) -> Result<Cow<'_, Photo>> {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.load(index)
    }
}

/// Four replicates of three strains in each batch.
fn simulated(seeds: &[u64]) -> Result<(Dataset<Photo>, Arc<AtomicUsize>)> {
    let (mut photos, mut labels, mut groups, loads) =
        (Vec::new(), Vec::new(), Vec::new(), Arc::default());
    for (&seed, number) in seeds.iter().flat_map(|seed| (0..12).map(move |number| (seed, number))) {
        photos.push(batch(seed)?.colony(Strain(number % 3), number).photo());
        labels.push(Strain(number % 3).to_string());
        groups.push(seed.to_string());
    }
    Ok((Dataset::new(Counted(photos, Arc::clone(&loads)), &labels, &groups)?, loads))
}

fn share(answers: &[Answer], data: &Dataset<Photo>, counts: fn(&Answer, usize) -> bool) -> f64 {
    let counted =
        answers.iter().zip(data.labels()).filter(|&(answer, &truth)| counts(answer, truth));
    counted.count() as f64 / answers.len() as f64
}

/// A frozen network that needs no download, on small squares.
const FROZEN: &str = "weights = 'none'\nnetwork = 'huang-cnn'\nview.size = 16";

#[test]
fn every_method_learns_and_answers_alike_from_its_file() -> Result<()> {
    let train = |epochs| {
        format!("[method.network.training]\nmin_steps = 0\nbatch_size = 8\nepochs = {epochs}")
    };
    let few = "method.network.augmentation = { copies = 1, brightness = [0.9, 1.1] }";
    let recipes = [
        "base = 'photos-texture'".to_owned(),
        "base = 'rattray-svm-metrics'".to_owned(),
        format!(
            "base = 'photos-dinov2'\n{FROZEN}\nview.small_size = 'none'\nview.scales = [1.15, 0.5]"
        ),
        format!("base = 'rattray-resnet50'\n{FROZEN}\n{few}\n{}\nlearning_rate = 1e-3", train(15)),
        format!("base = 'rattray-xception'\n{FROZEN}\n{few}\n{}\nlearning_rate = 1e-2", train(15)),
        format!("base = 'huang-cnn'\nview.size = 24\n{}\nlearning_rate = 1e-3", train(20)),
        format!(
            "base = 'huang-autoencoder'\nview = {{ size = 16, frame = 'colony' }}\n\
             method.network.pretraining.epochs = 5\n{}\n\
             base.fine-tuned = {{ frozen_epochs = 5, rate = 1.0 }}",
            train(20)
        ),
    ];
    let (training, test) = (simulated(&[1, 2, 3])?.0, simulated(&[4])?.0);
    for recipe in recipes {
        let model = learner(&recipe)?.fit(&training, &Silent)?;
        let answers = model.answer(&test)?;
        let accuracy = share(&answers, &test, |answer, truth| answer.best == truth);
        assert!(accuracy > 0.7, "{accuracy} by {recipe}");

        let mut file = ModelFile::new(SampleKind::Photo);
        model.save(&mut file)?;
        let loaded =
            Calibrated::<PhotoClassifier>::load(&ModelFile::from_bytes(&file.to_bytes()?)?)?;
        // Other samples, so that nothing is remembered.
        for (again, answer) in loaded.answer(&simulated(&[4])?.0)?.iter().zip(&answers) {
            assert_eq!((again.best, again.unknown), (answer.best, answer.unknown), "{recipe}");
            assert!((again.probability() - answer.probability()).abs() < 1e-3, "{recipe}");
        }
    }
    Ok(())
}

#[test]
fn cross_validation_loads_each_photo_once() -> Result<()> {
    let head = "method.network.training.epochs = 1\nmethod.network.augmentation.copies = 1";
    for recipe in [
        format!("base = 'rattray-svm-resnet50'\n{FROZEN}"),
        format!("base = 'rattray-resnet50'\n{FROZEN}\n{head}"),
    ] {
        let (data, loads) = simulated(&[1, 2, 3])?;
        cross_validate(&learner(&recipe)?, &data, Grouping::Experiment, 3, &Silent)?;
        assert_eq!(loads.load(Ordering::Relaxed), data.count(), "{recipe}");
    }
    Ok(())
}

#[test]
fn a_photo_gets_one_answer_however_it_is_saved_and_grey_gets_its_cause() -> Result<()> {
    let (folder, context) = (tempfile::tempdir()?, Context::default());
    let path = |name: &str| folder.path().join(name);
    let settings = Settings { size: 96, ..Settings::default() };
    drop(
        Simulation { strains: 3, batch: settings, ..Simulation::default() }
            .write(&path("raw"), &context)?,
    );
    let data = Data::new(path("raw/truth.csv"));
    assert_eq!(Recipe::default_for(&data)?, Recipe::Photos(PhotoRecipe::default()));
    drop(bactolens::train(&data, &Recipe::builtin("photos-texture")?, &path("model"), &context)?);

    let colony = batch(9)?.colony(Strain(1), 0);
    let pixels = Vec::from_iter(
        colony.pixels.lanes(ndarray::Axis(0)).into_iter().map(|it| [it[0], it[1], it[2]]),
    );
    std::fs::create_dir(path("new"))?;
    macro_rules! save {
        ($name:literal, $kind:ident, $pixel:expr) => {
            let samples = Vec::from_iter(pixels.iter().copied().flat_map($pixel));
            TiffEncoder::new(File::create(path($name))?)?
                .write_image::<colortype::$kind>(96, 96, &samples)?;
        };
    }
    save!("new/0-plain.tif", RGB8, |rgb| rgb);
    save!("new/1-sixteen-bits.tif", RGB16, |rgb| rgb.map(|it| u16::from(it) * 257));
    save!("new/2-twelve-bits.tif", RGB16, |rgb| rgb.map(|it| (u32::from(it) * 4095 / 255) as u16));
    save!("new/3-alpha.tif", RGBA8, |[r, g, b]| [r, g, b, 255]);
    save!("new/4-inks.tif", CMYK8, |[r, g, b]| [255 - r, 255 - g, 255 - b, 0]);
    save!("new/5-grey.tif", Gray8, |[_, g, _]| [g]);
    save!("new/6-bare-agar.tif", RGB8, |_| pixels[0]);
    let outcome = bactolens::predict(&path("model"), &[path("new")], &path("out"), &context)?;
    assert_eq!(outcome.failures, []);
    let table = Table::read(path("out/predictions.csv"), &["label", "note"])?;
    let column = |name| Vec::from_iter(table.rows().map(|row| row.text(name).unwrap_or_default()));
    assert_eq!(column("label"), [&["strain01"; 5][..], &["unknown"; 2]].concat());
    assert!(column("note")[5].contains("is grey") && column("note")[6].contains("no colony"));
    Ok(())
}

/// Prints the figures that `docs/colonies.md` gives. It downloads the default recipe's weights.
#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_strains_are_named_in_a_known_light_and_unknown_in_another() -> Result<()> {
    let root =
        PathBuf::from(std::env::var_os("BACTOLENS_DATA").ok_or("BACTOLENS_DATA is not set")?);
    let mut data = Data::new(root.join(Path::new("colonies/bap-strains/labels.csv")));
    data.reading.columns.group = Some("batch".to_owned());
    let (by_batch, _) = read_photos(&data, &Context::default())?;
    let (batches, data) = (by_batch.groups().to_vec(), by_batch.ungrouped());
    assert_eq!(data.count(), 80);
    let learner = learner("kind = 'photos'")?;

    let scores = cross_validate(&learner, &data, Grouping::Sample, 5, &Silent)?.scores;
    println!("five folds: accuracy {}, unknown {}", scores.accuracy, scores.unknown_share);
    assert!(scores.accuracy.value >= 0.97 && scores.unknown_share.value < 0.1);

    for new in [0, 1] {
        let (shown, known): (Vec<usize>, Vec<usize>) = (0..80).partition(|&at| batches[at] == new);
        let (model, test) = (learner.fit(&data.subset(&known), &Silent)?, data.subset(&shown));
        assert_eq!(model.classes(), test.classes());
        let answers = model.answer(&test)?;
        let wrong = share(&answers, &test, |answer, truth| !answer.unknown && answer.best != truth);
        let guessed = share(&answers, &test, |answer, truth| answer.best == truth);
        println!("batch {new} unseen: named wrongly {wrong:.3}, best guess right {guessed:.3}");
        assert!(wrong <= 0.1);

        let mut accuracies = Vec::new();
        for seed in 0..10 {
            let (mut shuffled, mut taken) = (shown.clone(), [0; 5]);
            shuffled.shuffle(&mut rand_chacha::ChaCha8Rng::seed_from_u64(seed));
            let (added, rest): (Vec<usize>, Vec<usize>) = shuffled.into_iter().partition(|&at| {
                taken[data.labels()[at]] += 1;
                taken[data.labels()[at]] <= 3
            });
            let model = learner.fit(&data.subset(&[&known[..], &added].concat()), &Silent)?;
            let (test, answers) = (data.subset(&rest), model.answer(&data.subset(&rest))?);
            accuracies.push([
                share(&answers, &test, |answer, truth| answer.best == truth),
                share(&answers, &test, |answer, _| answer.unknown),
            ]);
        }
        let [right, unknown] =
            [0, 1].map(|at| accuracies.iter().map(|it| it[at]).sum::<f64>() / 10.0);
        println!("with three of each class from it: accuracy {right:.3}, unknown {unknown:.3}");
        assert!(right >= 0.85);
    }
    Ok(())
}
