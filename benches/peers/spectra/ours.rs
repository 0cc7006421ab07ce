//! Our side of the cases in `cases/spectra.py`: `JOB FOLDER` does one job once on the files in that
//! folder, writes its result there, and prints the seconds of each part.

use std::path::Path;
use std::time::Instant;

use bactolens::core::{Classifier, Dataset, Features, Labels, Learner, Mask, Result, Silent};
use bactolens::hyperspectral::{CubeOptions, Scan};
use bactolens::learn::{FeatureClassifier, Forest, Svm};
use bactolens::segment::{Connectivity, watershed};
use ndarray::{Array1, Array2};
use ndarray_npy::{read_npy, write_npy};

/// The result of the second of two calls, whose time is printed. The peers are warm too.
fn timed<T>(work: impl Fn() -> Result<T>) -> Result<T> {
    work()?;
    let start = Instant::now();
    let result = work()?;
    println!("{}", start.elapsed().as_secs_f64());
    Ok(result)
}

/// One row per colony: x, y and its signature.
fn signatures(folder: &Path) -> Result<()> {
    let (path, options) = (folder.join("images/plate000.hdr"), CubeOptions::default());
    let (plate, _) = timed(|| Scan::open(&path, &options)?.plate(None))?;
    let mut table = Array2::zeros((0, 2 + plate.agar.values.len()));
    for colony in plate.colonies {
        let row = [colony.x as f32, colony.y as f32].into_iter().chain(colony.signature.values);
        table.push_row(Array1::from_iter(row).view())?;
    }
    Ok(write_npy(folder.join("ours.npy"), &table)?)
}

fn classify(
    learner: &impl Learner<Features, Fitted = FeatureClassifier>,
    folder: &Path,
) -> Result<()> {
    let rows = |name: &str| -> Result<Vec<Features>> {
        let all: Array2<f32> = read_npy(folder.join(name))?;
        Ok(all.rows().into_iter().map(|row| row.to_owned()).collect())
    };
    let labels: Array1<i64> = read_npy(folder.join("labels.npy"))?;
    let labels: Vec<String> = labels.iter().map(i64::to_string).collect();
    let (data, test) = (Dataset::new(rows("train.npy")?, &labels, &labels)?, rows("test.npy")?);
    let model = timed(|| learner.fit(&data, &Silent))?;
    let guesses = timed(|| model.predict(&test))?.into_iter().map(|guess| guess.best() as i64);
    Ok(write_npy(folder.join("ours.npy"), &Array1::from_iter(guesses))?)
}

fn flood(folder: &Path) -> Result<()> {
    let elevation: Array2<f32> = read_npy(folder.join("elevation.npy"))?;
    let markers = Labels(read_npy(folder.join("markers.npy"))?);
    let mask = Mask(read_npy(folder.join("mask.npy"))?);
    let labels = timed(|| Ok(watershed(elevation.view(), &markers, &mask, Connectivity::Four)?))?;
    Ok(write_npy(folder.join("ours.npy"), &labels.0)?)
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [job, folder] = &arguments[..] else { return Err("expected JOB FOLDER".into()) };
    match (job.as_str(), Path::new(folder)) {
        ("signatures", folder) => signatures(folder),
        ("svm", folder) => classify(&Svm { c: vec![10.0], ..Svm::default() }, folder),
        ("forest", folder) => classify(&Forest::default(), folder),
        ("watershed", folder) => flood(folder),
        (other, _) => Err(format!("there is no job {other}").into()),
    }
}
