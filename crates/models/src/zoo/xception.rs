//! Xception (Chollet, CVPR 2017), named as timm's `legacy_xception`.

use super::Entry;
use crate::graph::{Builder, Built, Conv, Op, Value};
use crate::layers::Activation::Relu;
use crate::{Published, Source};

pub(super) const XCEPTION: Entry = Entry {
    size: &[299, 299],
    colours: [[0.5; 3], [0.5; 3]],
    weights: Some(Published {
        source: Source::Address(concat!(
            "https://github.com/rwightman/pytorch-image-models/releases/download/",
            "v0.1-cadene/xception-43020ad28.pth"
        )),
        trained_on: "ImageNet-1k",
        licence: "Apache-2.0",
    }),
    ..Entry::imagenet("xception", xception)
};

fn xception(mut net: Builder, x: Value) -> Built {
    let x = net.conv("conv1", x, Conv::square(32, 3).stride(2).padding(0).norm("bn1").relu());
    let mut x = net.conv("conv2", x, Conv::square(64, 3).padding(0).norm("bn2").relu());
    for block in 1..=12 {
        x = net.scope(format!("block{block}"), |net| match block {
            // The first block has no activation of its own before it, which shifts its numbering.
            1 => reduce(net, x, x, 0, [128, 128]),
            _ => {
                let active = net.apply(Op::Activate(Relu), &[x]);
                match block {
                    2 => reduce(net, x, active, 1, [256, 256]),
                    3 => reduce(net, x, active, 1, [728, 728]),
                    12 => reduce(net, x, active, 1, [728, 1024]),
                    _ => chain(net, active, 1, &[728; 3], &[x]),
                }
            }
        });
    }
    let x = separable(&mut net, "conv3", x, Conv::square(1536, 1).norm("bn3").relu(), &[]);
    let x = separable(&mut net, "conv4", x, Conv::square(2048, 1).norm("bn4").relu(), &[]);
    net.pool_and_classify("fc", x)
}

/// A block that halves the size of `x`, which after its activation is `active`.
fn reduce(net: &mut Builder, x: Value, active: Value, first: usize, widths: [usize; 2]) -> Value {
    let y = chain(net, active, first, &widths, &[]);
    let y = net.max_pool(y, 3, 2, 1);
    net.conv_onto("skip", x, Conv::square(widths[1], 1).stride(2).norm("skipbn"), &[y])
}

/// Separable convolutions, numbered from `first`, with activations between them.
fn chain(net: &mut Builder, mut x: Value, first: usize, widths: &[usize], onto: &[Value]) -> Value {
    for (index, &width) in widths.iter().enumerate() {
        let number = first + 3 * index;
        let conv = Conv::square(width, 1).norm(&format!("rep.{}", number + 1));
        let (conv, onto) =
            if index + 1 < widths.len() { (conv.relu(), &[][..]) } else { (conv, onto) };
        x = separable(net, &format!("rep.{number}"), x, conv, onto);
    }
    x
}

fn separable(net: &mut Builder, name: &str, x: Value, pointwise: Conv, onto: &[Value]) -> Value {
    let inputs = net.channels(x);
    let x = net.conv(&format!("{name}.conv1"), x, Conv::square(inputs, 3).groups(inputs));
    net.conv_onto(&format!("{name}.pointwise"), x, pointwise, onto)
}
