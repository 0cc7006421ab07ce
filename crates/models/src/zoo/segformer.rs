//! SegFormer-B0 (Xie et al., NeurIPS 2021), named as in the files that transformers writes.

use super::{Entry, Task};
use crate::graph::{Builder, Built, Conv, Dense, Op, Value};
use crate::layers::Activation::Gelu;
use crate::{Published, Source};

pub(super) const SEGFORMER: Entry = Entry {
    task: Task::Segmentation,
    classes: 2,
    size: &[512, 512],
    weights: Some(Published {
        source: Source::Hub { repository: "nvidia/mit-b0", file: "pytorch_model.bin" },
        trained_on: "ImageNet-1k",
        licence: "NVIDIA Source Code License (non-commercial)",
    }),
    unpublished: Some("decode_head."),
    ..Entry::imagenet("segformer", segformer)
};

struct Stage {
    width: usize,
    heads: usize,
    /// The side of the squares of pixels that share one key and one value.
    reduction: usize,
}

const STAGES: [Stage; 4] = [
    Stage { width: 32, heads: 1, reduction: 8 },
    Stage { width: 64, heads: 2, reduction: 4 },
    Stage { width: 160, heads: 5, reduction: 2 },
    Stage { width: 256, heads: 8, reduction: 1 },
];
const DEPTH: usize = 2;
const DECODER_WIDTH: usize = 256;
const EPS: f64 = 1e-5;

fn segformer(mut net: Builder, x: Value) -> Built {
    let mut scales: Vec<[Value; 2]> = Vec::new();
    for (index, stage) in STAGES.iter().enumerate() {
        let x = scales.last().map_or(x, |finer| net.apply(Op::ToMap, finer));
        scales.push(encode(&mut net, x, index, stage));
    }
    let features = net.scope("decode_head", |net| decode(net, &scales));
    net.segment("decode_head.classifier", features, 0.1)
}

/// Gives the stage's tokens, and a map of their size.
fn encode(net: &mut Builder, x: Value, index: usize, stage: &Stage) -> [Value; 2] {
    let name = |part: &str| format!("segformer.encoder.{part}.{index}");
    let (kernel, stride) = if index == 0 { (7, 4) } else { (3, 2) };
    let patches = Conv::square(stage.width, kernel).stride(stride).bias();
    let map = net.conv(&(name("patch_embeddings") + ".proj"), x, patches);
    let x = net.apply(Op::ToTokens, &[map]);
    let mut x = net.layer_norm(&(name("patch_embeddings") + ".layer_norm"), x, EPS);
    for block in 0..DEPTH {
        x = net.scope(format!("{}.{block}", name("block")), |net| {
            let x = attend(net, x, map, stage);
            mix(net, x, map)
        });
    }
    [net.layer_norm(&name("layer_norm"), x, EPS), map]
}

fn attend(net: &mut Builder, x: Value, map: Value, stage: &Stage) -> Value {
    let &Stage { width, heads, reduction } = stage;
    let y = net.layer_norm("layer_norm_1", x, EPS);
    let y = net.scope("attention.self", |net| {
        let query = net.dense("query", y, Dense::new(width));
        let mut context = y;
        if reduction > 1 {
            context = net.apply(Op::ToMap, &[context, map]);
            let squares = Conv::square(width, reduction).stride(reduction).padding(0).bias();
            context = net.conv("sr", context, squares);
            context = net.apply(Op::ToTokens, &[context]);
            context = net.layer_norm("layer_norm", context, EPS);
        }
        let [key, value] = ["key", "value"].map(|name| net.dense(name, context, Dense::new(width)));
        net.apply(Op::Attention { heads }, &[query, key, value])
    });
    net.dense_onto("attention.output.dense", y, Dense::new(width), &[x])
}

/// The feed-forward half of a block, whose convolution tells the tokens where they are.
fn mix(net: &mut Builder, x: Value, map: Value) -> Value {
    let width = net.width(x);
    let y = net.layer_norm("layer_norm_2", x, EPS);
    let y = net.dense("mlp.dense1", y, Dense::new(4 * width));
    let y = net.apply(Op::ToMap, &[y, map]);
    let depthwise = Conv::square(4 * width, 3).groups(4 * width).bias().then(Gelu);
    let y = net.conv("mlp.dwconv.dwconv", y, depthwise);
    let y = net.apply(Op::ToTokens, &[y]);
    net.dense_onto("mlp.dense2", y, Dense::new(width), &[x])
}

/// Fuses all scales at the size of the finest.
fn decode(net: &mut Builder, scales: &[[Value; 2]]) -> Value {
    let finest = scales[0][1];
    let project = |(index, &[tokens, map]): (usize, &[Value; 2])| {
        let x = net.dense(&format!("linear_c.{index}.proj"), tokens, Dense::new(DECODER_WIDTH));
        let x = net.apply(Op::ToMap, &[x, map]);
        net.apply(Op::ResizeLike, &[x, finest])
    };
    let maps: Vec<_> = scales.iter().enumerate().rev().map(project).collect();
    let x = net.apply(Op::Concat, &maps);
    net.conv("linear_fuse", x, Conv::square(DECODER_WIDTH, 1).norm("batch_norm").relu())
}
