//! ResNet (He et al., CVPR 2016), named as in timm and torchvision.

use super::Entry;
use crate::Published;
use crate::graph::{Builder, Built, Conv, Value};

pub(super) const RESNET18: Entry = Entry {
    weights: Some(Published::timm("timm/resnet18.a1_in1k", "Apache-2.0")),
    ..Entry::imagenet("resnet18", |net, x| resnet(net, x, [2, 2, 2, 2], basic))
};

pub(super) const RESNET50: Entry = Entry {
    weights: Some(Published::timm("timm/resnet50.a1_in1k", "Apache-2.0")),
    ..Entry::imagenet("resnet50", |net, x| resnet(net, x, [3, 4, 6, 3], bottleneck))
};

/// Adds a block of some width and stride.
type Block = fn(&mut Builder, Value, usize, usize) -> Value;

fn resnet(mut net: Builder, x: Value, depths: [usize; 4], block: Block) -> Built {
    let x = net.conv("conv1", x, Conv::square(64, 7).stride(2).norm("bn1").relu());
    let mut x = net.max_pool(x, 3, 2, 1);
    for (stage, depth) in depths.into_iter().enumerate() {
        for index in 0..depth {
            let stride = if stage > 0 && index == 0 { 2 } else { 1 };
            let name = format!("layer{}.{index}", stage + 1);
            x = net.scope(name, |net| block(net, x, 64 << stage, stride));
        }
    }
    net.pool_and_classify("fc", x)
}

fn basic(net: &mut Builder, x: Value, width: usize, stride: usize) -> Value {
    let y = net.conv("conv1", x, Conv::square(width, 3).stride(stride).norm("bn1").relu());
    let skip = shortcut(net, ["downsample.0", "downsample.1"], x, width, stride);
    net.conv_onto("conv2", y, Conv::square(width, 3).norm("bn2").relu(), &[skip])
}

fn bottleneck(net: &mut Builder, x: Value, width: usize, stride: usize) -> Value {
    let y = net.conv("conv1", x, Conv::square(width, 1).norm("bn1").relu());
    let y = net.conv("conv2", y, Conv::square(width, 3).stride(stride).norm("bn2").relu());
    let skip = shortcut(net, ["downsample.0", "downsample.1"], x, 4 * width, stride);
    net.conv_onto("conv3", y, Conv::square(4 * width, 1).norm("bn3").relu(), &[skip])
}

/// `x`, or where a block changes its shape, a projection by the convolution and the norm `names`.
pub(super) fn shortcut(
    net: &mut Builder,
    names: [&str; 2],
    x: Value,
    width: usize,
    stride: usize,
) -> Value {
    if net.channels(x) == width && stride == 1 {
        return x;
    }
    net.conv(names[0], x, Conv::square(width, 1).stride(stride).norm(names[1]))
}
