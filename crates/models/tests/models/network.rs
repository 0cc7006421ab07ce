//! What every network does, whatever its architecture.

use bactolens_models::{Architecture, Network, NetworkSpec};
use bactolens_store::{ModelFile, SampleKind, Stored};
use burn::module::Module;
use burn::tensor::{Device, Tensor};
use ndarray::ArrayD;

use crate::derived::{derived, error, logits, random, samples, spec, step, tensors, values};

fn small() -> NetworkSpec {
    spec("r2plus1d-small", 1, 3, &[4, 20, 12])
}

#[test]
fn names_parse_and_an_unknown_one_lists_them() {
    for network in Architecture::all() {
        assert_eq!(network.name().parse::<Architecture>().unwrap(), network);
        assert_eq!(serde_json::to_value(network).unwrap(), network.name());
    }
    let error = serde_json::from_str::<Architecture>("\"resnet19\"").unwrap_err().to_string();
    assert!(error.contains("`resnet19`") && error.contains("resnet18, resnet50"), "{error}");
}

#[test]
fn the_seed_alone_decides_the_weights() {
    let make = |seed| move || Network::new(&small(), seed, &Device::flex()).unwrap().tensors();
    let [first, again, other] = [1, 1, 2].map(|seed| std::thread::spawn(make(seed)));
    let first = first.join().unwrap();
    assert_eq!(first, again.join().unwrap());
    assert_ne!(first, other.join().unwrap());
}

#[test]
fn the_head_of_the_features_is_the_whole() {
    let network = derived(&small(), 2.0, &Device::flex());
    let features: Tensor<2> = network.features(samples::<5>(&network, 2)).unwrap();
    assert_eq!(features.dims(), [2, network.feature_width()]);
    assert_eq!(values(network.head(features).unwrap()), values(logits(&network, 2)));
}

#[test]
fn a_segmenter_scores_every_pixel_and_its_head_every_feature() {
    let network = random(&spec("segformer", 1, 3, &[45, 33]), &Device::flex());
    let x = samples::<4>(&network, 2);
    assert_eq!(network.forward::<4, 4>(x.clone()).unwrap().dims(), [2, 3, 45, 33]);
    let features: Tensor<4> = network.features(x).unwrap();
    assert_eq!(network.head(features).unwrap().dims(), [2, 3, 12, 9]);
}

#[test]
fn a_sample_scores_alike_in_any_batch() {
    let network = derived(&small(), 2.0, &Device::flex());
    assert!(error(&values(logits(&network, 3))[..3], &values(logits(&network, 1))) < 1e-5);
}

#[test]
fn a_frozen_base_learns_nothing() {
    let network = derived(&small(), 2.0, &Device::flex().autodiff()).freeze_base();
    let before = network.tensors();
    let (_, gradients) = step(&network, 2);
    assert_eq!(gradients.keys().collect::<Vec<_>>(), ["fc.bias", "fc.weight"]);
    assert_eq!(network.tensors(), before);

    let network = network.unfreeze();
    assert_eq!(step(&network, 2).1.len(), network.parameter_names().len());
    assert_ne!(network.tensors(), before);
}

#[test]
fn a_model_file_gives_the_network_back() {
    let network = derived(&small(), 2.0, &Device::flex());
    let mut file = ModelFile::new(SampleKind::TrapMovie);
    network.save(&mut file).unwrap();
    let loaded = Network::load(&file).unwrap();
    assert_eq!(loaded.spec(), network.spec());
    assert_eq!(loaded.tensors(), tensors(&small(), 2.0));
    assert_eq!(values(logits(&loaded, 2)), values(logits(&network, 2)));
}

#[test]
fn loading_into_a_clone_leaves_the_original() {
    let network = derived(&small(), 2.0, &Device::flex());
    let before = values(logits(&network, 2));
    let other = random(&small(), &Device::flex());
    let loaded = network.clone().with_tensors(other.tensors()).unwrap();
    assert_eq!(values(logits(&loaded, 2)), values(logits(&other, 2)));
    assert_eq!(values(logits(&network, 2)), before);
}

#[test]
fn tensors_must_be_exactly_the_networks() {
    let problem = |name: &str, values: Option<ArrayD<f32>>| {
        let mut tensors = tensors(&small(), 2.0);
        tensors.remove(name);
        tensors.extend(values.map(|values| (name.to_owned(), values)));
        random(&small(), &Device::flex()).with_tensors(tensors).unwrap_err().to_string()
    };
    let four = || Some(ArrayD::zeros(vec![4]));
    assert!(problem("fc.bias", None).contains("`fc.bias` is missing"));
    assert!(problem("fc.bias", four()).contains("`fc.bias` has the shape [4], not [3]"));
    assert!(problem("fc.gain", four()).contains("`fc.gain` has no place"));
}

#[test]
fn an_impossible_spec_is_refused() {
    for (spec, words) in [
        (spec("resnet18", 0, 2, &[32, 32]), "a number of channels of 0"),
        (spec("resnet18", 1, usize::MAX, &[32, 32]), "expected 1 to 32768"),
        (spec("resnet18", 1, 2, &[8, 32, 32]), "expected 2 axes"),
        (spec("tamiev-cnn", 1, 2, &[114, 52]), "[114, 52] is too small"),
        (spec("huang-autoencoder", 3, 2, &[30000, 30000]), "parameters; expected at most"),
    ] {
        let error = Network::new(&spec, 0, &Device::flex()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn an_input_that_does_not_fit_is_refused() {
    let device = Device::flex();
    let network = random(&spec("huang-cnn", 3, 2, &[10, 10]), &device);
    for shape in [[1, 1, 10, 10], [1, 3, 12, 10], [1, 3, 2, 2], [0, 3, 10, 10]] {
        let error = network.forward::<4, 2>(Tensor::zeros(shape, &device)).unwrap_err().to_string();
        assert!(error.contains(&format!("{shape:?}")) && error.contains("[3, 10, 10]"), "{error}");
    }
    assert!(network.forward::<3, 2>(Tensor::zeros([1, 3, 10], &device)).is_err());
    assert!(network.forward::<4, 4>(Tensor::zeros([1, 3, 10, 10], &device)).is_err());
    assert!(network.head(Tensor::<2>::zeros([1, 7], &device)).is_err());
}

#[test]
fn a_batch_too_large_for_the_cache_gives_what_its_samples_give_alone() {
    fn check<const O: usize>(name: &str, size: usize, batch: usize) {
        let network = derived(&spec(name, 3, 4, &[size; 2]), 1.0, &Device::flex());
        let x = samples::<4>(&network, batch);
        let together = network.forward::<4, O>(x.clone()).unwrap();
        for sample in 0..batch {
            let alone = network.forward::<4, O>(x.clone().narrow(0, sample, 1)).unwrap();
            let off = error(&values(together.clone().narrow(0, sample, 1)), &values(alone));
            assert!(off < 1e-4, "{name}: sample {sample} is off by {off}");
        }
    }
    check::<2>("mobilenetv2", 131, 7);
    check::<2>("huang-cnn", 100, 18);
    check::<4>("unet-small", 150, 6);
    check::<4>("segformer", 130, 4);
}
