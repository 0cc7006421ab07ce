//! RegNetY (Radosavovic et al., CVPR 2020), named as in timm.

use super::Entry;
use super::resnet::shortcut;
use crate::Published;
use crate::graph::{Builder, Built, Conv, Value};
use crate::layers::Activation::Relu;

pub(super) const REGNETY_016: Entry = Entry {
    weights: Some(Published::timm("timm/regnety_016.tv2_in1k", "BSD-3-Clause")),
    ..Entry::imagenet("regnety-016", regnet)
};

/// The width and the depth of each stage.
const STAGES: [(usize, usize); 4] = [(48, 2), (120, 6), (336, 17), (888, 2)];
const GROUP_WIDTH: usize = 24;

fn regnet(mut net: Builder, x: Value) -> Built {
    let mut x = net.conv("stem.conv", x, Conv::square(32, 3).stride(2).norm("stem.bn").relu());
    for (stage, (width, depth)) in (1..).zip(STAGES) {
        for index in 1..=depth {
            let stride = if index == 1 { 2 } else { 1 };
            x = net.scope(format!("s{stage}.b{index}"), |net| block(net, x, width, stride));
        }
    }
    net.pool_and_classify("head.fc", x)
}

fn block(net: &mut Builder, x: Value, width: usize, stride: usize) -> Value {
    let y = net.conv("conv1.conv", x, Conv::square(width, 1).norm("conv1.bn").relu());
    let grouped = Conv::square(width, 3).stride(stride).groups(width / GROUP_WIDTH);
    let y = net.conv("conv2.conv", y, grouped.norm("conv2.bn").relu());
    let y = net.excite(["se.fc1", "se.fc2"], y, net.channels(x) / 4, Relu);
    let skip = shortcut(net, ["downsample.conv", "downsample.bn"], x, width, stride);
    net.conv_onto("conv3.conv", y, Conv::square(width, 1).norm("conv3.bn").relu(), &[skip])
}
