//! Pretrained weights from files.

use std::sync::Mutex;

use bactolens_core::{Progress, Silent};
use bactolens_models::{ModelError, Network, NetworkSpec, Tensors, Weights};
use burn::tensor::{Device, Tensor};
use ndarray::ArrayD;

use crate::derived::{derived, error, fixture, random, samples, spec, tensors, values, write};

#[derive(Default)]
struct Notes(Mutex<String>);

impl Progress for Notes {
    fn start(&self, _: &str, _: u64) {}

    fn advance(&self, _: u64) {}

    fn note(&self, text: &str) {
        self.0.lock().unwrap().push_str(text);
    }
}

/// The network with the weights of a file of `tensors`, and the notes that loading gave.
fn load(spec: &NetworkSpec, tensors: &Tensors) -> Result<(Network, String), ModelError> {
    let (folder, notes) = (tempfile::tempdir().unwrap(), Notes::default());
    let file = Weights::File(write(folder.path(), tensors));
    let network = random(spec, &Device::flex()).with_weights(&file, &notes)?;
    Ok((network, notes.0.into_inner().unwrap()))
}

fn video(channels: usize, classes: usize) -> NetworkSpec {
    spec("r2plus1d-small", channels, classes, &[4, 20, 12])
}

fn tiny() -> NetworkSpec {
    spec("huang-cnn", 1, 2, &[4, 4])
}

#[test]
fn each_kind_of_file_that_pytorch_writes_is_read() {
    for (name, tolerance) in [("zip.pth", 1e-6), ("legacy.pth", 1e-6), ("half.safetensors", 1e-3)] {
        let network = random(&tiny(), &Device::flex());
        let found = network.with_weights(&Weights::File(fixture(name)), &Silent).unwrap().tensors();
        for (tensor, expected) in tensors(&tiny(), 2.0) {
            let error = error(found[&tensor].as_slice().unwrap(), expected.as_slice().unwrap());
            assert!(error < tolerance, "{name}: {tensor} is off by {error}");
        }
    }
}

#[test]
fn a_file_that_is_cut_short_or_absent_is_an_error_that_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let refused = |name: &str| {
        let file = Weights::File(folder.path().join(name));
        let error = random(&tiny(), &Device::flex()).with_weights(&file, &Silent).unwrap_err();
        assert!(error.to_string().contains(&format!("{name}: cannot read it")), "{error}");
    };
    for name in ["zip.pth", "legacy.pth", "half.safetensors"] {
        refused(name);
        let bytes = std::fs::read(fixture(name)).unwrap();
        for length in (0..bytes.len()).step_by(97) {
            std::fs::write(folder.path().join(name), &bytes[..length]).unwrap();
            refused(name);
        }
    }
    refused("weights.h5");
}

#[test]
fn a_grey_clip_gives_in_any_number_of_channels_what_it_gave_in_colour() {
    let colour = derived(&video(3, 4), 2.0, &Device::flex());
    let grey = samples::<5>(&colour, 2).narrow(1, 0, 1);
    let expected: Tensor<2> = colour.forward(grey.clone().repeat_dim(1, 3)).unwrap();
    for channels in [1, 2, 5] {
        let (network, notes) = load(&video(channels, 4), &colour.tensors()).unwrap();
        let found: Tensor<2> = network.forward(grey.clone().repeat_dim(1, channels)).unwrap();
        assert!(error(&values(found), &values(expected.clone())) < 1e-4);
        assert_eq!(notes, "");
    }
}

#[test]
fn a_head_for_other_classes_is_left_out_with_a_note() {
    let file = tensors(&video(3, 4), 2.0);
    let (network, notes) = load(&video(3, 7), &file).unwrap();
    let fresh = random(&video(3, 7), &Device::flex()).tensors();
    for (name, values) in network.tensors() {
        assert_eq!(values, if name.starts_with("fc.") { &fresh } else { &file }[&name], "{name}");
    }
    assert!(notes.contains("no head for 7 classes"), "{notes}");
}

#[test]
fn weights_that_do_not_fit_are_an_error_that_names_the_file_and_the_tensor() {
    let stem = tensors(&video(3, 4), 2.0)["stem.0.weight"].clone();
    for (name, values, words) in [
        ("layer1.0.conv1.1.running_var", None, "is missing"),
        ("fc.bias", None, "is missing"),
        ("stem.1.bias", Some(ArrayD::zeros(vec![1])), "has the shape [1], not ["),
        ("stem.0.weight", Some(stem * f32::NAN), "holds a value that is not finite"),
        ("layer1.9.conv1.1.bias", Some(ArrayD::zeros(vec![1])), "has no place"),
    ] {
        let mut file = tensors(&video(3, 4), 2.0);
        file.remove(name);
        file.extend(values.map(|values| (name.to_owned(), values)));
        let error = load(&video(3, 4), &file).unwrap_err().to_string();
        let expected = format!("weights.safetensors: the tensor `{name}` {words}");
        assert!(error.contains(&expected) && error.ends_with("of r2plus1d-small"), "{error}");
    }
}

#[test]
fn segformer_takes_an_encoder_alone_but_not_half_a_decoder() {
    let spec = spec("segformer", 3, 2, &[32, 32]);
    let mut file = tensors(&spec, 1.0);
    file.remove("decode_head.linear_fuse.weight");
    assert!(load(&spec, &file).unwrap_err().to_string().contains("linear_fuse.weight` is missing"));

    file.retain(|name, _| name.starts_with("segformer."));
    let mut published = file.clone();
    published.insert("classifier.weight".into(), ArrayD::zeros(vec![1000, 256]));
    let (network, notes) = load(&spec, &published).unwrap();
    let found = network.tensors();
    assert!(file.iter().all(|(name, values)| found[name] == values));
    assert!(notes.contains("no decoder"), "{notes}");
}

#[test]
fn weights_that_cannot_be_fetched_say_what_to_do() {
    for (name, words) in [
        ("r3d-18", "download https://download.pytorch.org/models/r3d_18-b3b3357e.pth and"),
        ("turra-cnn", "train it from a random start"),
    ] {
        let network = random(&NetworkSpec::new(name.parse().unwrap(), 1, 2), &Device::flex());
        let error = network.with_weights(&Weights::Published, &Silent).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_recipe_names_weights_by_a_word_or_a_path() {
    for (text, weights) in
        [("published", Weights::Published), ("a.pth", Weights::File("a.pth".into()))]
    {
        assert_eq!(serde_json::to_value(&weights).unwrap(), text);
        assert_eq!(serde_json::from_value::<Weights>(text.into()).unwrap(), weights);
    }
}
