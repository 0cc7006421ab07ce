"""Each network on the CPU beside PyTorch, ONNX Runtime and OpenVINO, all in 32-bit floats.

Options: `batch=N`, `size=ROWSxCOLUMNS` or `scale=F` (of each axis), and `rounds=N`.
"""

from collections.abc import Mapping, Sequence
from functools import partial

from harness import Case

CLIP, TRAINING_CLIP, CROP = (35, 114, 52), (10, 114, 52), (114, 52)
# The batch and the size of the cases that run by default.
INFERENCE = {"r2plus1d-18": (1, CLIP), "resnet18": (32, CROP), "resnet50": (8, (224, 224))}
TRAINING = {"r2plus1d-18": (4, TRAINING_CLIP), "resnet18": (32, CROP)}
MORE_TRAINING = {
    "r2plus1d-small": (16, TRAINING_CLIP),
    "unet": (2, (128, 128)),
    "unet-small": (16, (96, 24)),
}
# These take one sample of their published size.
OTHERS = [
    "r2plus1d-small",
    "r3d-18",
    "regnety-016",
    "efficientnet-b3",
    "fastvit-sa12",
    "vgg19",
    "mobilenetv2",
    "xception",
    "alexnet",
    "alexnet-2012",
    "dinov2-small",
    "unet",
    "unet-small",
    "segformer",
    "turra-cnn",
    "turra-cnn-shallow",
    "turra-cnn-deep",
    "tamiev-cnn",
    "huang-cnn",
    "huang-autoencoder",
]


def race(
    name: str, work: tuple[int, Sequence[int]], train: bool, options: Mapping[str, str]
) -> None:
    # Imported here, since that takes seconds.
    from twins.cpu import Race
    from twins.networks import TWINS

    batch, size = work
    if "size" in options:
        size = [int(length) for length in options["size"].split("x")]
    size = tuple(round(n * float(options.get("scale", 1))) for n in size or TWINS[name].size)
    Race(name, int(options.get("batch", batch)), size, int(options.get("rounds", 3))).run(train)


CASES = [
    *(Case(name, partial(race, name, work, False)) for name, work in INFERENCE.items()),
    *(
        Case(f"train-{name}", partial(race, name, work, True), by_default=name in TRAINING)
        for name, work in (TRAINING | MORE_TRAINING).items()
    ),
    *(Case(name, partial(race, name, (1, ()), False), by_default=False) for name in OTHERS),
]
