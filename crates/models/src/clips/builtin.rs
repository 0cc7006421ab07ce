//! The recipes that have names.

use bactolens_core::TileSize;
use bactolens_imaging::augment::Augmentation;
use bactolens_learn::{Sampler, Sampling};

use super::{ClipRecipe, Clips, Combine, Input};
use crate::training::{Schedule, Training};
use crate::{Architecture, Weights};

type Named = (&'static str, fn() -> ClipRecipe);

pub(super) const RECIPES: [Named; 7] = [
    ("traps-small", traps_small),
    ("hallstrom-r2plus1d", || paper_video("r2plus1d-18")),
    ("hallstrom-r3d", || paper_video("r3d-18")),
    ("hallstrom-resnet18", || paper_image("resnet18")),
    ("hallstrom-regnety", || paper_image("regnety-016")),
    ("hallstrom-efficientnet", || paper_image("efficientnet-b3")),
    ("hallstrom-fastvit", || paper_image("fastvit-sa12")),
];

fn architecture(name: &str) -> Architecture {
    name.parse().expect("a network of the zoo")
}

fn paper_video(network: &str) -> ClipRecipe {
    ClipRecipe {
        network: architecture(network),
        weights: Some(Weights::Published),
        segmenter: None,
        sampling: Sampling { sampler: Sampler::Quality, ..Sampling::default() },
        // The paper's movies have at most 36 frames, and go through the network whole.
        clips: Clips {
            frames: 10,
            occupied: 0.75,
            window: 40,
            input: Input::Image,
            segment: 0.1,
            combine: Combine::Logits,
            tile: TileSize::PAPER,
        },
        augmentation: Augmentation::default(),
        training: Training::default(),
    }
}

fn paper_image(network: &str) -> ClipRecipe {
    let video = paper_video(network);
    ClipRecipe {
        clips: Clips { frames: 1, occupied: 1.0, window: 1, ..video.clips },
        training: Training { epochs: 300, ..Training::default() },
        ..video
    }
}

/// Chosen on simulated experiments, split by experiment. Long, narrow tiles hold more cells, and so
/// more divisions, for their cost.
pub(super) fn traps_small() -> ClipRecipe {
    let mut augmentation = Augmentation { horizontal_flip: 0.5, ..Augmentation::none() };
    augmentation.brightness_contrast.probability = 1.0;
    ClipRecipe {
        network: architecture("r2plus1d-small"),
        weights: None,
        segmenter: None,
        sampling: Sampling::default(),
        clips: Clips {
            frames: 12,
            occupied: 0.75,
            window: 12,
            input: Input::Image,
            segment: 0.0,
            combine: Combine::Logits,
            tile: TileSize { cols: 12, rows: 64 },
        },
        augmentation,
        training: Training {
            epochs: 40,
            min_steps: 2000,
            learning_rate: 1e-2,
            warmup: 0.1,
            weight_decay: 0.05,
            label_smoothing: 0.05,
            schedule: Schedule::Cosine,
            ..Training::default()
        },
    }
}
