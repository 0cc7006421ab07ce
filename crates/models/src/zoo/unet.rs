//! U-Net (Ronneberger et al., MICCAI 2015), with padding and batch normalisation.

use super::{Entry, Task};
use crate::graph::{Builder, Conv, Op, Value};

pub(super) const UNET: Entry = Entry {
    task: Task::Segmentation,
    channels: 1,
    classes: 2,
    size: &[512, 512],
    colours: Entry::UNSCALED,
    ..Entry::imagenet("unet", |mut net, x| {
        let features = level(&mut net, x, 0);
        net.segment("head", features, 0.0)
    })
};

const WIDTHS: [usize; 5] = [64, 128, 256, 512, 1024];

/// One level of the U, with all that lie below it.
fn level(net: &mut Builder, x: Value, depth: usize) -> Value {
    let width = WIDTHS[depth];
    let skip = net.scope(format!("down.{depth}"), |net| pair(net, x, width));
    if depth + 1 == WIDTHS.len() {
        return skip;
    }
    let x = net.max_pool(skip, 2, 2, 0);
    let x = level(net, x, depth + 1);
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
