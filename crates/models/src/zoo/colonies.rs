//! A small U of residual blocks that never works at the input's full resolution.

use super::{Entry, Task};
use crate::graph::{Builder, Built, Conv, Op, Value};

pub(super) const COLONY_NET: Entry = Entry {
    task: Task::Detection,
    channels: 8,
    classes: 4,
    size: &[512, 512],
    colours: Entry::UNSCALED,
    ..Entry::imagenet("colony-net", define)
};

fn define(mut net: Builder, x: Value) -> Built {
    let x = block(&mut net, "stem", x, Conv::square(16, 4).stride(2).padding(1), &[]);
    let half = block(&mut net, "upper", x, Conv::square(16, 3), &[]);
    let x = block(&mut net, "down.0", half, Conv::square(32, 3).stride(2), &[]);
    let quarter = block(&mut net, "quarter", x, Conv::square(32, 3), &[x]);
    let mut x = block(&mut net, "down.1", quarter, Conv::square(64, 3).stride(2), &[]);
    for pair in 0..2 {
        let inner = block(&mut net, &format!("eighth.{pair}.0"), x, Conv::square(64, 3), &[]);
        x = block(&mut net, &format!("eighth.{pair}.1"), inner, Conv::square(64, 3), &[x]);
    }
    for (depth, skip) in [quarter, half].into_iter().enumerate() {
        let width = net.channels(skip);
        x = net.conv(&format!("expand.{depth}"), x, Conv::square(4 * width, 1));
        x = net.apply(Op::PixelShuffle(2), &[x]);
        // Halving an odd size gained a row or a column.
        x = net.apply(Op::ResizeLike, &[x, skip]);
        x = block(&mut net, &format!("join.{depth}"), skip, Conv::square(width, 3), &[x]);
        x = block(&mut net, &format!("up.{depth}"), x, Conv::square(width, 3), &[]);
    }
    net.detect("head", x)
}

fn block(net: &mut Builder, name: &str, x: Value, conv: Conv, onto: &[Value]) -> Value {
    net.scope(name, |net| net.conv_onto("conv", x, conv.norm("norm").relu(), onto))
}
