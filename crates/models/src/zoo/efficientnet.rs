//! Networks of inverted residual blocks, named as in timm: MobileNetV2 (Sandler et al., CVPR 2018)
//! and EfficientNet (Tan and Le, ICML 2019).

use super::Entry;
use crate::Published;
use crate::graph::{Builder, Built, Conv, Value};
use crate::layers::Activation;

pub(super) const MOBILENETV2: Entry = Entry {
    weights: Some(Published::timm("timm/mobilenetv2_100.ra_in1k", "Apache-2.0")),
    ..Entry::imagenet("mobilenetv2", |net, x| {
        let variant = Variant {
            stem: 32,
            widths: [16, 24, 32, 64, 96, 160, 320],
            depths: [1, 2, 3, 4, 3, 3, 1],
            kernels: [3; 7],
            features: 1280,
            activation: Activation::Relu6,
            excites: false,
        };
        variant.define(net, x)
    })
};

pub(super) const EFFICIENTNET_B3: Entry = Entry {
    size: &[288, 288],
    weights: Some(Published::timm("timm/efficientnet_b3.ra2_in1k", "Apache-2.0")),
    ..Entry::imagenet("efficientnet-b3", |net, x| {
        let variant = Variant {
            stem: 40,
            widths: [24, 32, 48, 96, 136, 232, 384],
            depths: [2, 3, 3, 5, 5, 6, 2],
            kernels: [3, 3, 5, 3, 5, 5, 3],
            features: 1536,
            activation: Activation::Silu,
            excites: true,
        };
        variant.define(net, x)
    })
};

/// Of the first block of each stage.
const STRIDES: [usize; 7] = [1, 2, 2, 2, 1, 2, 1];
/// How much wider than its input a block is inside, in all stages but the first.
const EXPANSION: usize = 6;

struct Variant {
    stem: usize,
    widths: [usize; 7],
    depths: [usize; 7],
    kernels: [usize; 7],
    features: usize,
    activation: Activation,
    excites: bool,
}

impl Variant {
    fn define(&self, mut net: Builder, x: Value) -> Built {
        let stem = Conv::square(self.stem, 3).stride(2).norm("bn1").then(self.activation);
        let mut x = net.conv("conv_stem", x, stem);
        for (stage, depth) in self.depths.into_iter().enumerate() {
            for index in 0..depth {
                let stride = if index == 0 { STRIDES[stage] } else { 1 };
                let name = format!("blocks.{stage}.{index}");
                x = net.scope(name, |net| self.block(net, x, stage, stride));
            }
        }
        let last = Conv::square(self.features, 1).norm("bn2").then(self.activation);
        let x = net.conv("conv_head", x, last);
        net.pool_and_classify("classifier", x)
    }

    fn block(&self, net: &mut Builder, x: Value, stage: usize, stride: usize) -> Value {
        let (inputs, width) = (net.channels(x), self.widths[stage]);
        let (y, [depthwise_norm, projection, projection_norm]) = if stage == 0 {
            (x, ["bn1", "conv_pw", "bn2"])
        } else {
            let expansion = Conv::square(EXPANSION * inputs, 1).norm("bn1").then(self.activation);
            (net.conv("conv_pw", x, expansion), ["bn2", "conv_pwl", "bn3"])
        };
        let inner = net.channels(y);
        let depthwise = Conv::square(inner, self.kernels[stage]).stride(stride).groups(inner);
        let mut y = net.conv("conv_dw", y, depthwise.norm(depthwise_norm).then(self.activation));
        if self.excites {
            y = net.excite(["se.conv_reduce", "se.conv_expand"], y, inputs / 4, self.activation);
        }
        let skip = (inputs == width && stride == 1).then_some(x);
        net.conv_onto(projection, y, Conv::square(width, 1).norm(projection_norm), skip.as_slice())
    }
}
