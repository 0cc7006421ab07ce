//! Video ResNets (Tran et al., CVPR 2018), named as in torchvision.

use super::Entry;
use crate::Published;
use crate::graph::{Builder, Built, Conv, Value};

pub(super) const R2PLUS1D_18: Entry = Entry {
    weights: Some(Published::torchvision(
        "https://download.pytorch.org/models/r2plus1d_18-91a641e6.pth",
        "Kinetics-400",
    )),
    ..kinetics("r2plus1d-18", |net, x| RESNET_18.define(net, x))
};

pub(super) const R3D_18: Entry = Entry {
    weights: Some(Published::torchvision(
        "https://download.pytorch.org/models/r3d_18-b3b3357e.pth",
        "Kinetics-400",
    )),
    ..kinetics("r3d-18", |net, x| {
        let stem = Stem { middle: None, ..RESNET_18.stem };
        VideoResNet { stem, middle: None, ..RESNET_18 }.define(net, x)
    })
};

const fn kinetics(name: &'static str, define: fn(Builder, Value) -> Built) -> Entry {
    Entry {
        classes: 400,
        size: &[16, 112, 112],
        colours: [[0.43216, 0.394666, 0.37645], [0.22803, 0.22145, 0.216989]],
        ..Entry::imagenet(name, define)
    }
}

const RESNET_18: VideoResNet = VideoResNet {
    stem: Stem { width: 64, kernel: [3, 7, 7], stride: [1, 2, 2], middle: Some(45) },
    stages: &[
        Stage { width: 64, blocks: 2, stride: [1, 1, 1] },
        Stage { width: 128, blocks: 2, stride: [2, 2, 2] },
        Stage { width: 256, blocks: 2, stride: [2, 2, 2] },
        Stage { width: 512, blocks: 2, stride: [2, 2, 2] },
    ],
    // As many parameters as the 3×3×3 convolution that the pair stands for.
    middle: Some(|inputs, outputs| 27 * inputs * outputs / (9 * inputs + 3 * outputs)),
};

/// A variant of the family. Kernels and strides are (frame, row, column).
pub(super) struct VideoResNet {
    pub stem: Stem,
    pub stages: &'static [Stage],
    /// The width between a block's spatial and temporal convolutions, from the block's inputs and
    /// outputs; `None` for undivided 3-D convolutions.
    pub middle: Option<fn(usize, usize) -> usize>,
}

pub(super) struct Stem {
    pub width: usize,
    pub kernel: [usize; 3],
    pub stride: [usize; 3],
    /// As in [`VideoResNet`].
    pub middle: Option<usize>,
}

pub(super) struct Stage {
    pub width: usize,
    pub blocks: usize,
    /// Of the first block.
    pub stride: [usize; 3],
}

impl VideoResNet {
    pub fn define(&self, mut net: Builder, x: Value) -> Built {
        let Stem { width, kernel, stride, middle } = self.stem;
        let mut x = match middle {
            None => net.conv(
                "stem.0",
                x,
                Conv::new(width, &kernel).strides(stride).norm("stem.1").relu(),
            ),
            Some(middle) => {
                let [spatial, temporal] = divide([middle, width], kernel, stride);
                let x = net.conv("stem.0", x, spatial.norm("stem.1").relu());
                net.conv("stem.3", x, temporal.norm("stem.4").relu())
            }
        };
        for (layer, stage) in (1..).zip(self.stages) {
            for block in 0..stage.blocks {
                let stride = if block == 0 { stage.stride } else { [1; 3] };
                let name = format!("layer{layer}.{block}");
                x = net.scope(name, |net| self.block(net, x, stage.width, stride));
            }
        }
        net.pool_and_classify("fc", x)
    }

    fn block(&self, net: &mut Builder, x: Value, width: usize, stride: [usize; 3]) -> Value {
        let inputs = net.channels(x);
        let middle = self.middle.map(|middle| middle(inputs, width));
        let unit = |net: &mut Builder, x, stride, onto: &[Value]| match middle {
            None => net.conv_onto(
                "0",
                x,
                Conv::new(width, &[3; 3]).strides(stride).norm("1").relu(),
                onto,
            ),
            Some(middle) => {
                let [spatial, temporal] = divide([middle, width], [3; 3], stride);
                let x = net.conv("0.0", x, spatial.norm("0.1").relu());
                net.conv_onto("0.3", x, temporal.norm("1").relu(), onto)
            }
        };
        let y = net.scope("conv1", |net| unit(net, x, stride, &[]));
        let skip = if inputs == width && stride == [1; 3] {
            x
        } else {
            net.conv(
                "downsample.0",
                x,
                Conv::new(width, &[1; 3]).strides(stride).norm("downsample.1"),
            )
        };
        net.scope("conv2", |net| unit(net, y, [1; 3], &[skip]))
    }
}

/// The spatial and the temporal convolution, of these `widths`, that stand for a 3-D one.
fn divide(widths: [usize; 2], kernel: [usize; 3], stride: [usize; 3]) -> [Conv; 2] {
    [
        Conv::new(widths[0], &[1, kernel[1], kernel[2]]).strides([1, stride[1], stride[2]]),
        Conv::new(widths[1], &[kernel[0], 1, 1]).strides([stride[0], 1, 1]),
    ]
}
