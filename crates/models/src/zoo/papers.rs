//! The networks that the papers designed themselves. `docs/models.md` lists what they leave open.

use super::Entry;
use super::classic::CROSS_CHANNEL;
use crate::graph::{Builder, Built, Conv, Dense, Op, Value};
use crate::layers::Activation::Sigmoid;

/// Tamiev, Furman and Reuel (2020), on clusters of fluorescent cells.
pub(super) const TAMIEV_CNN: Entry = entry("tamiev-cnn", tamiev, 1, &[200, 200], 11);
/// Huang and Wu (2018), on photos of colonies.
pub(super) const HUANG_CNN: Entry = entry("huang-cnn", huang, 3, &[100, 100], 18);
/// The same paper's stack of two encoders under a softmax layer.
pub(super) const HUANG_AUTOENCODER: Entry = entry("huang-autoencoder", encoders, 3, &[50, 50], 18);

pub(super) const fn entry(
    name: &'static str,
    define: fn(Builder, Value) -> Built,
    channels: usize,
    size: &'static [usize],
    classes: usize,
) -> Entry {
    Entry { channels, size, classes, colours: Entry::UNSCALED, ..Entry::imagenet(name, define) }
}

fn tamiev(mut net: Builder, mut x: Value) -> Built {
    for (number, (width, kernel)) in (1..).zip([(20, 5), (50, 5), (100, 4), (200, 4)]) {
        let conv = Conv::square(width, kernel).padding(0).bias().relu();
        x = net.conv(&format!("conv{number}"), x, conv);
        if number <= 2 {
            x = net.apply(CROSS_CHANNEL, &[x]);
        }
        x = net.max_pool(x, 2, 2, 0);
    }
    let x = net.apply(Op::Flatten, &[x]);
    let x = net.dense("fc1", x, Dense::new(500).relu());
    net.classify("fc2", x, 0.5)
}

fn huang(mut net: Builder, x: Value) -> Built {
    let x = net.conv("conv", x, Conv::square(50, 3).padding(0).bias().relu());
    let x = net.max_pool(x, 2, 2, 0);
    let x = net.apply(Op::Flatten, &[x]);
    net.classify("fc", x, 0.0)
}

fn encoders(mut net: Builder, x: Value) -> Built {
    let x = net.apply(Op::Flatten, &[x]);
    let x = net.dense("encoder1", x, Dense::new(800).then(Sigmoid));
    let x = net.dense("encoder2", x, Dense::new(200).then(Sigmoid));
    net.classify("fc", x, 0.0)
}
