//! The model file, as its users and other safetensors readers see it.

use std::collections::HashMap;
use std::path::Path;

use bactolens_core::{Calibration, Result};
use bactolens_store::{Cause, Classes, ModelFile, Provenance, SampleKind, Section};
use ndarray::array;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/store/format-1.safetensors");
const SCALE: Calibration = Calibration { pixel_size_um: Some(0.065), frame_interval_s: None };

/// What the committed file holds.
fn tiny() -> Result<ModelFile> {
    let mut file = ModelFile::new(SampleKind::TrapMovie);
    file.put(&SCALE)?;
    file.put(&Classes(vec!["E. coli".into(), "S. aureus".into()]))?;
    let (release, data) = ("0.1.0".into(), "made up".into());
    file.put(&Provenance { release, data, samples: 6, simulated: true })?;
    let by_column = array![[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]];
    file.put_tensor("head", "weight", by_column.reversed_axes().into_dyn())?;
    file.put_tensor("head", "bias", array![0.5, -0.5].into_dyn())?;
    file.put_tensor("header", "mean", array![7.0].into_dyn())?;
    Ok(file)
}

/// Why a file of these bytes is refused, having checked that the message names it.
fn refusal(bytes: &[u8]) -> Result<Cause> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, bytes)?;
    let error = ModelFile::open(&file).expect_err("the file should be refused");
    assert!(error.to_string().starts_with(&*file.path().to_string_lossy()));
    Ok(error.cause)
}

#[test]
fn a_file_of_format_1_opens() -> Result<()> {
    let file = ModelFile::open(FORMAT_1)?;
    assert_eq!(file.sample(), SampleKind::TrapMovie);
    assert_eq!(file.get::<Classes>()?.0, ["E. coli", "S. aureus"]);
    assert_eq!(file.get::<Calibration>()?, SCALE);
    assert!(file.get::<Provenance>()?.simulated);
    let weight = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]].into_dyn();
    assert_eq!(file.tensor("head", "weight", &[2, 3])?, weight);
    assert_eq!(file.tensors("head").map(|(name, _)| name).collect::<Vec<_>>(), ["bias", "weight"]);
    Ok(())
}

#[test]
fn the_same_model_gives_the_same_bytes_which_are_plain_safetensors() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("new/tiny.safetensors");
    tiny()?.write(&path)?;
    let bytes = std::fs::read(path)?;
    assert_eq!(bytes, std::fs::read(FORMAT_1)?);
    assert_eq!(SafeTensors::deserialize(&bytes)?.tensor("header.mean")?.data(), 7f32.to_le_bytes());
    Ok(())
}

#[test]
fn every_cut_and_every_changed_byte_is_refused() -> Result<()> {
    let bytes = std::fs::read(FORMAT_1)?;
    for at in 0..bytes.len() {
        assert!(matches!(refusal(&bytes[..at])?, Cause::Damaged(_)), "cut at {at}");
        let mut changed = bytes.clone();
        changed[at] ^= 1;
        let cause = refusal(&changed)?;
        // A change within the opening bytes makes it another kind of file.
        assert!(matches!(cause, Cause::Damaged(_)) || (8..37).contains(&at), "{at}: {cause}");
    }
    Ok(())
}

#[test]
fn newer_and_foreign_files_are_told_apart() -> Result<()> {
    let with_metadata = |key: &str, value: &str| {
        let metadata = HashMap::from([(key.to_owned(), value.to_owned())]);
        let tensor = TensorView::new(Dtype::F32, vec![1], &[0; 4])?;
        refusal(&safetensors::serialize([("weight", tensor)], Some(metadata))?)
    };
    assert!(matches!(with_metadata("bactolens", r#"{"format":2}"#)?, Cause::Newer(2)));
    assert!(matches!(with_metadata("format", "pt")?, Cause::Foreign));
    assert!(matches!(refusal(b"path,label,group\n")?, Cause::NotAModel));
    Ok(())
}

#[derive(Debug, Serialize, Deserialize)]
struct Gain(f64);

impl Section for Gain {
    const NAME: &'static str = "gain";
}

#[test]
fn what_is_missing_misshapen_doubled_or_not_a_number_is_named() -> Result<()> {
    let mut file = ModelFile::open(FORMAT_1)?;
    let errors = [
        (file.get::<Gain>().err(), "has no section `gain`"),
        (file.tensor("head", "gain", &[1]).err(), "has no tensor `head.gain`"),
        (file.tensor("head", "bias", &[3]).err(), "shape [2]; expected [3]"),
        (file.put(&Gain(f64::NAN)).err(), "section `gain` is not valid"),
        (file.put(&Classes(Vec::new())).err(), "write the section `classes`"),
        (file.put_tensor("head", "bias", array![0.0].into_dyn()).err(), "tensor `head.bias`"),
    ];
    for (error, expected) in errors {
        let message = error.ok_or(expected)?.to_string();
        assert!(message.starts_with(FORMAT_1) && message.contains(expected), "{message}");
    }
    Ok(())
}

#[test]
fn writing_leaves_an_ordinary_file_or_nothing() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [model, ordinary, taken] = ["model", "ordinary", "taken"].map(|n| folder.path().join(n));
    std::fs::write(&ordinary, "")?;
    std::fs::create_dir(&taken)?;
    tiny()?.write(&model)?;
    assert!(tiny()?.write(&taken).is_err());
    let permissions = |path: &Path| path.metadata().map(|metadata| metadata.permissions());
    assert_eq!(permissions(&model)?, permissions(&ordinary)?);
    assert_eq!(folder.path().read_dir()?.count(), 3);
    Ok(())
}
