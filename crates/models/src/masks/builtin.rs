//! The recipes that have names.

use bactolens_core::TileSize;
use bactolens_imaging::augment::{Augmentation, ShiftScaleRotate};

use super::{Filter, Lighting, MaskRecipe, Member, Subject};
use crate::training::{Schedule, Training};

type Named = (&'static str, fn() -> MaskRecipe);

pub(super) const RECIPES: [Named; 7] = [
    ("masks-small", || small(Subject::Images)),
    ("masks-phase", || small(Subject::PhaseTraps)),
    ("masks-fluorescence", || small(Subject::FluorescentTraps)),
    ("masks-segformer", || large(Subject::Images, &["segformer"], square(256))),
    ("hallstrom-first-unet", || large(Subject::Images, &["unet"], square(512))),
    ("hallstrom-phase-masks", || ensemble(Subject::PhaseTraps)),
    ("hallstrom-fluorescence-masks", || ensemble(Subject::FluorescentTraps)),
];

fn square(side: usize) -> TileSize {
    TileSize { cols: side, rows: side }
}

fn members(networks: &[&str]) -> Vec<Member> {
    let member = |name: &&str| Member {
        network: name.parse().expect("a network of the zoo"),
        weights: None,
    };
    networks.iter().map(member).collect()
}

pub(super) fn small(subject: Subject) -> MaskRecipe {
    let traps = subject != Subject::Images;
    let mut augmentation = Augmentation {
        horizontal_flip: 0.5,
        vertical_flip: 0.5,
        shift_scale_rotate: ShiftScaleRotate {
            probability: 0.8,
            scale: 0.25,
            // A trap has been turned upright, and anything else may lie at any angle.
            degrees: if traps { 2.0 } else { 180.0 },
            ..ShiftScaleRotate::default()
        },
        ..Augmentation::none()
    };
    augmentation.brightness_contrast.probability = 1.0;
    augmentation.brightness_contrast.brightness = 0.1;
    augmentation.brightness_contrast.contrast = 0.3;
    (augmentation.blur.probability, augmentation.blur.max_size) = (0.2, 3);
    MaskRecipe {
        subject,
        channel: None,
        networks: members(&["unet-small"]),
        tile: if traps { TileSize { cols: 24, rows: 96 } } else { square(64) },
        filter: Filter { area: 16.0, width: 3.0 },
        augmentation,
        lighting: Lighting { gamma: 1.5, shading: 0.15, noise: 0.03 },
        training: Training {
            epochs: 2,
            min_steps: 600,
            batch_size: 16,
            learning_rate: 5e-3,
            warmup: 0.05,
            weight_decay: 0.05,
            label_smoothing: 0.0,
            schedule: Schedule::Cosine,
            ..Training::default()
        },
    }
}

fn large(subject: Subject, networks: &[&str], tile: TileSize) -> MaskRecipe {
    let small = small(subject);
    let training =
        Training { min_steps: 2000, batch_size: 8, learning_rate: 5e-4, ..small.training };
    MaskRecipe { networks: members(networks), tile, training, ..small }
}

/// The paper's traps are 52 pixels wide, and its cells about half of that.
fn ensemble(subject: Subject) -> MaskRecipe {
    let tile = TileSize { cols: TileSize::PAPER.cols, rows: 256 };
    let filter = Filter { area: 80.0, width: 6.0 };
    MaskRecipe { filter, ..large(subject, &["unet", "segformer"], tile) }
}
