//! The network of Turra, Arrigoni and Signoroni (2017) for the spectral signatures of colonies, and
//! the ends of the range of depths that they chose it from.

use super::Entry;
use super::papers::entry;
use crate::graph::{Builder, Built, Conv, Dense, Op, Value};

pub(super) const TURRA_CNN: Entry =
    entry("turra-cnn", |net, x| turra(net, x, &[32, 64], 1), 1, &[125], 9);
pub(super) const SHALLOW: Entry =
    entry("turra-cnn-shallow", |net, x| turra(net, x, &[32], 1), 1, &[125], 9);
pub(super) const DEEP: Entry =
    entry("turra-cnn-deep", |net, x| turra(net, x, &[32, 64, 128], 2), 1, &[125], 9);

/// Convolutions of these widths, and `dense` hidden layers.
fn turra(mut net: Builder, mut x: Value, widths: &[usize], dense: usize) -> Built {
    let prelu = |net: &mut Builder, number: usize, x| {
        let slopes = net.vector(&format!("prelu{number}.weight"), net.channels(x), 0.25);
        net.apply(Op::Prelu, &[x, slopes])
    };
    for (number, &width) in (1..).zip(widths) {
        x = net.conv(&format!("conv{number}"), x, Conv::new(width, &[5]).bias());
        x = prelu(&mut net, number, x);
    }
    x = net.max_pool(x, 2, 2, 0);
    x = net.apply(Op::Flatten, &[x]);
    for number in 1..=dense {
        x = net.dense(&format!("fc{number}"), x, Dense::new(500));
        x = prelu(&mut net, widths.len() + number, x);
    }
    // The paper's 0.75 is TensorFlow's share of units that are kept.
    net.classify(&format!("fc{}", dense + 1), x, 0.25)
}
