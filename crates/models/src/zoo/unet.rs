//! U-Net (Ronneberger et al., MICCAI 2015), with padding and batch normalisation.

use super::{Entry, Task};
use crate::graph::{Builder, Built, Conv, Op, Value};

pub(super) const UNET: Entry = entry("unet", |net, x| unet(net, x, &[64, 128, 256, 512, 1024]));
/// Narrower and one level shallower: it trains in minutes on a CPU, and its file is under 1 MB.
pub(super) const UNET_SMALL: Entry = entry("unet-small", |net, x| unet(net, x, &[16, 32, 32, 48]));
/// Works at half the input's resolution, which buys three times the weights for the same time.
pub(super) const UNET_FAST: Entry = entry("unet-fast", halved);

const fn entry(name: &'static str, define: fn(Builder, Value) -> Built) -> Entry {
    Entry {
        task: Task::Segmentation,
        channels: 1,
        classes: 2,
        size: &[512, 512],
        colours: Entry::UNSCALED,
        ..Entry::imagenet(name, define)
    }
}

fn unet(mut net: Builder, x: Value, widths: &[usize]) -> Built {
    let features = level(&mut net, x, widths, 0);
    net.segment("head", features, 0.0)
}

fn halved(mut net: Builder, x: Value) -> Built {
    let x = net.conv("stem.0", x, Conv::square(32, 5).stride(2).norm("stem.1").relu());
    let x = level(&mut net, x, &[32, 48, 64, 64], 0);
    let x = net.conv("spread.0", x, Conv::square(4 * 16, 1).norm("spread.1").relu());
    let features = net.apply(Op::PixelShuffle(2), &[x]);
    net.segment("head", features, 0.0)
}

/// One level of the U, with all that lie below it.
fn level(net: &mut Builder, x: Value, widths: &[usize], depth: usize) -> Value {
    let width = widths[depth];
    let skip = net.scope(format!("down.{depth}"), |net| pair(net, x, width));
    if depth + 1 == widths.len() {
        return skip;
    }
    let x = net.max_pool(skip, 2, 2, 0);
    let x = level(net, x, widths, depth + 1);
    // The 2×2 transposed convolution, as one 1×1 convolution for each of the four new pixels.
    let x = net.conv(&format!("expand.{depth}"), x, Conv::square(4 * width, 1));
    let x = net.apply(Op::PixelShuffle(2), &[x]);
    // Pooling an odd size lost a row or a column.
    let x = net.apply(Op::ResizeLike, &[x, skip]);
    let x = net.apply(Op::Concat, &[skip, x]);
    net.scope(format!("up.{depth}"), |net| pair(net, x, width))
}

fn pair(net: &mut Builder, x: Value, width: usize) -> Value {
    let x = net.conv("0", x, Conv::square(width, 3).norm("1").relu());
    net.conv("3", x, Conv::square(width, 3).norm("4").relu())
}
