//! The recipes that have names.

use bactolens_learn::{Discriminant, Kernel, Logistic, Model, Preparation, Step, Svm};

use super::{
    FeatureMethod, Frame, Jitter, Measure, Method, NetworkMethod, PhotoRecipe, Pretraining, View,
};
use crate::training::{Base, Optimiser, Sparsity, Training};
use crate::{Head, Weights};

/// The recipe to turn to where no weights can be had.
pub(super) const WITHOUT_WEIGHTS: &str = "photos-texture";

type Named = (&'static str, fn() -> PhotoRecipe);

pub(super) const RECIPES: [Named; 11] = [
    ("photos-dinov2", dinov2),
    (WITHOUT_WEIGHTS, texture),
    ("rattray-resnet50", || rattray("resnet50", 224, Head::Dense)),
    ("rattray-vgg19", || rattray("vgg19", 224, Head::Dense)),
    ("rattray-mobilenetv2", || rattray("mobilenetv2", 224, Head::Dense)),
    ("rattray-xception", || rattray("xception", 299, Head::Pooled)),
    ("rattray-svm-metrics", rattray_metrics),
    ("rattray-svm-resnet50", rattray_features),
    ("huang-cnn", huang_cnn),
    ("huang-alexnet-svm", huang_alexnet),
    ("huang-autoencoder", huang_autoencoder),
];

fn pretrained(network: &str, view: View, method: Method) -> PhotoRecipe {
    PhotoRecipe { weights: Some(Weights::Published), ..untrained(network, view, method) }
}

fn untrained(network: &str, view: View, method: Method) -> PhotoRecipe {
    let network = Some(network.parse().expect("a network of the zoo"));
    PhotoRecipe { network, weights: None, view, method }
}

fn features(measures: &[Measure], steps: &[Step], model: impl Into<Model>) -> Method {
    let (measures, preparation) = (measures.to_vec(), Preparation(steps.to_vec()));
    Method::Features(FeatureMethod { measures, preparation, model: model.into(), seed: 0 })
}

/// The colony with a little of its agar, which shows its edge.
fn colony(size: usize) -> View {
    View { frame: Frame::Colony, scales: vec![1.15], ..View::whole(size) }
}

fn dinov2() -> PhotoRecipe {
    let view = View { flips: true, small_size: Some(112), ..colony(224) };
    let method = features(&[Measure::Layers], &[Step::Scale], Discriminant::default());
    pretrained("dinov2-small", view, method)
}

fn texture() -> PhotoRecipe {
    let method = features(&[Measure::Rings], &[Step::Scale], Logistic::default());
    PhotoRecipe { network: None, weights: None, view: colony(112), method }
}

fn rattray_view(size: usize) -> View {
    View { black_to_white: true, ..View::whole(size) }
}

fn rattray(network: &str, size: usize, head: Head) -> PhotoRecipe {
    let augmentation = Jitter {
        copies: 10,
        flips: true,
        degrees: 20.0,
        shift: 0.2,
        zoom: 0.2,
        brightness: [0.4, 0.6],
        ..Jitter::default()
    };
    let training =
        Training { epochs: 120, label_smoothing: 0.0, base: Base::Frozen, ..Training::default() };
    let method = NetworkMethod { head, augmentation, pretraining: None, training };
    pretrained(network, rattray_view(size), Method::Network(method))
}

fn rattray_metrics() -> PhotoRecipe {
    let method = features(&[Measure::Metrics], &[Step::Scale], Svm::default());
    PhotoRecipe { network: None, weights: None, view: colony(224), method }
}

fn rattray_features() -> PhotoRecipe {
    pretrained("resnet50", rattray_view(224), features(&[Measure::Network], &[], Svm::default()))
}

fn huang(training: Training, pretraining: Option<Pretraining>) -> Method {
    let training = Training { batch_size: 128, label_smoothing: 0.0, ..training };
    let (head, augmentation) = (Head::Own, Jitter::default());
    Method::Network(NetworkMethod { head, augmentation, pretraining, training })
}

fn huang_cnn() -> PhotoRecipe {
    let training = Training {
        epochs: 30,
        // What 30 epochs of the paper's 2,491 photos come to.
        min_steps: 600,
        optimiser: Optimiser::Sgd { momentum: 0.9 },
        weight_decay: 1e-4,
        ..Training::default()
    };
    untrained("huang-cnn", View::whole(100), huang(training, None))
}

fn huang_alexnet() -> PhotoRecipe {
    let svm = Svm { kernel: Kernel::Linear, ..Svm::default() };
    pretrained("alexnet", View::whole(227), features(&[Measure::Network], &[], svm))
}

fn huang_autoencoder() -> PhotoRecipe {
    let training = Training {
        epochs: 500,
        learning_rate: 1e-3,
        weight_decay: 0.004,
        base: Base::FineTuned { frozen_epochs: 400, rate: 0.1 },
        ..Training::default()
    };
    let pretraining = Pretraining { epochs: 400, sparsity: Sparsity::default() };
    untrained("huang-autoencoder", View::whole(50), huang(training, Some(pretraining)))
}
