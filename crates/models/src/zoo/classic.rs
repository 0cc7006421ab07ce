//! Plain stacks of convolutions under large dense layers: VGG (Simonyan and Zisserman, ICLR 2015)
//! and AlexNet (Krizhevsky et al., NIPS 2012). Those that torchvision has are named as it names them.

use super::Entry;
use crate::graph::{Builder, Built, Conv, Dense, Op, Value};
use crate::{Published, Tensors, WeightsProblem};

pub(super) const VGG19: Entry = Entry {
    weights: Some(Published::timm("timm/vgg19.tv_in1k", "BSD-3-Clause")),
    convert: rename_timm_vgg,
    ..Entry::imagenet("vgg19", vgg19)
};

pub(super) const ALEXNET: Entry = Entry {
    weights: Some(Published::torchvision(
        "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth",
        "ImageNet-1k",
    )),
    ..Entry::imagenet("alexnet", alexnet)
};

pub(super) const ALEXNET_2012: Entry =
    Entry { size: &[227, 227], ..Entry::imagenet("alexnet-2012", alexnet_2012) };

/// AlexNet's normalisation across channels, with the constants of its Caffe release.
pub(super) const CROSS_CHANNEL: Op =
    Op::LocalResponseNorm { size: 5, alpha: 1e-4, beta: 0.75, k: 1.0 };

fn conv(outputs: usize, kernel: usize) -> Conv {
    Conv::square(outputs, kernel).bias().relu()
}

fn vgg19(mut net: Builder, mut x: Value) -> Built {
    // torchvision numbers the activations and the pools too.
    let mut number = 0;
    for (width, depth) in [(64, 2), (128, 2), (256, 4), (512, 4), (512, 4)] {
        for _ in 0..depth {
            x = net.conv(&format!("features.{number}"), x, conv(width, 3));
            number += 2;
        }
        x = net.max_pool(x, 2, 2, 0);
        number += 1;
    }
    let x = net.apply(Op::AdaptiveAvgPool([7, 7]), &[x]);
    dense_top(net, ["classifier.0", "classifier.3", "classifier.6"], x)
}

/// timm keeps torchvision's dense layers under other names.
fn rename_timm_vgg(tensors: &mut Tensors) -> Result<(), WeightsProblem> {
    for (timm, number) in [("pre_logits.fc1", 0), ("pre_logits.fc2", 3), ("head.fc", 6)] {
        for field in ["weight", "bias"] {
            if let Some(values) = tensors.remove(&format!("{timm}.{field}")) {
                tensors.insert(format!("classifier.{number}.{field}"), values);
            }
        }
    }
    Ok(())
}

fn alexnet(mut net: Builder, x: Value) -> Built {
    let x = net.conv("features.0", x, conv(64, 11).stride(4).padding(2));
    let x = net.max_pool(x, 3, 2, 0);
    let x = net.conv("features.3", x, conv(192, 5));
    let x = net.max_pool(x, 3, 2, 0);
    let x = net.conv("features.6", x, conv(384, 3));
    let x = net.conv("features.8", x, conv(256, 3));
    let x = net.conv("features.10", x, conv(256, 3));
    let x = net.max_pool(x, 3, 2, 0);
    let x = net.apply(Op::AdaptiveAvgPool([6, 6]), &[x]);
    let x = net.apply(Op::Flatten, &[x]);
    let x = net.dropout(x, 0.5);
    let x = net.dense("classifier.1", x, Dense::new(4096).relu());
    let x = net.dropout(x, 0.5);
    let x = net.dense("classifier.4", x, Dense::new(4096).relu());
    net.classify("classifier.6", x, 0.0)
}

fn alexnet_2012(mut net: Builder, mut x: Value) -> Built {
    let first = [("conv1", conv(96, 11).stride(4).padding(0)), ("conv2", conv(256, 5).groups(2))];
    for (name, conv) in first {
        x = net.conv(name, x, conv);
        x = net.apply(CROSS_CHANNEL, &[x]);
        x = net.max_pool(x, 3, 2, 0);
    }
    let x = net.conv("conv3", x, conv(384, 3));
    let x = net.conv("conv4", x, conv(384, 3).groups(2));
    let x = net.conv("conv5", x, conv(256, 3).groups(2));
    let x = net.max_pool(x, 3, 2, 0);
    dense_top(net, ["fc6", "fc7", "fc8"], x)
}

/// Two wide layers, each followed by dropout, and the head.
fn dense_top(mut net: Builder, names: [&str; 3], map: Value) -> Built {
    let x = net.apply(Op::Flatten, &[map]);
    let x = net.dense(names[0], x, Dense::new(4096).relu());
    let x = net.dropout(x, 0.5);
    let x = net.dense(names[1], x, Dense::new(4096).relu());
    net.classify(names[2], x, 0.5)
}
