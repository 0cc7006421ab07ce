//! A small R(2+1)D for mother-machine clips, which trains in minutes on a CPU.

use super::Entry;
use super::video::{Stage, Stem, VideoResNet};

pub(super) const R2PLUS1D_SMALL: Entry = Entry {
    channels: 1,
    classes: 7,
    size: &[10, 114, 52],
    colours: Entry::UNSCALED,
    ..Entry::imagenet("r2plus1d-small", |net, x| SMALL.define(net, x))
};

const SMALL: VideoResNet = VideoResNet {
    stem: Stem { width: 16, kernel: [3, 5, 5], stride: [1, 2, 2], middle: Some(16) },
    stages: &[
        Stage { width: 16, blocks: 1, stride: [1, 2, 2] },
        Stage { width: 32, blocks: 1, stride: [2, 2, 2] },
        Stage { width: 64, blocks: 1, stride: [2, 2, 2] },
    ],
    middle: Some(|_, outputs| outputs),
};
