"""Builds the twin of each network: from timm, torchvision or transformers where they have it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import timm
import torch
import torchvision
import transformers
from timm.utils import reparameterize_model
from torch import nn
from transformers.core_model_loading import revert_weight_conversion

from twins import written


@dataclass(frozen=True)
class Twin:
    """How to make a network from its channels, classes and size, and the published ones."""

    make: Callable[[int, int, Sequence[int]], nn.Module]
    channels: int = 3
    classes: int = 1000
    size: tuple[int, ...] = (224, 224)


class Dinov2(nn.Module):
    """A linear head on the class token."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        config = transformers.Dinov2Config(
            hidden_size=384,
            num_attention_heads=6,
            image_size=518,
            patch_size=14,
            num_channels=channels,
            use_mask_token=False,
        )
        self.model = transformers.Dinov2Model(config)
        self.classifier = nn.Linear(384, classes)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.classifier(self.model(x).pooler_output)


class Segformer(nn.Module):
    """SegFormer-B0, with its scores at the size of the input."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        config = transformers.SegformerConfig(num_channels=channels, num_labels=classes)
        self.model = transformers.SegformerForSemanticSegmentation(config)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return nn.functional.interpolate(self.model(x).logits, x.shape[2:], mode="bilinear")


def from_timm(name: str, size: int = 224) -> Twin:
    def make(channels: int, classes: int, _: Sequence[int]) -> nn.Module:
        return timm.create_model(name, in_chans=channels, num_classes=classes)

    return Twin(make, size=(size, size))


def from_torchvision(name: str, stem: str, classes: int, size: tuple[int, ...]) -> Twin:
    def make(channels: int, classes: int, _: Sequence[int]) -> nn.Module:
        model = torchvision.models.get_model(name, num_classes=classes)
        layers = model.get_submodule(stem)
        old = layers[0]
        shape = (channels, old.out_channels, old.kernel_size, old.stride, old.padding)
        layers[0] = type(old)(*shape, bias=old.bias is not None)
        return model

    return Twin(make, classes=classes, size=size)


def unet(*widths: int) -> Twin:
    def make(channels: int, classes: int, _: Sequence[int]) -> nn.Module:
        return written.UNet(channels, classes, widths)

    return Twin(make, 1, 2, (512, 512))


TWINS = {
    "r2plus1d-18": from_torchvision("r2plus1d_18", "stem", 400, (16, 112, 112)),
    "r2plus1d-small": Twin(written.small_video, 1, 7, (10, 114, 52)),
    "r3d-18": from_torchvision("r3d_18", "stem", 400, (16, 112, 112)),
    "resnet18": from_timm("resnet18"),
    "resnet50": from_timm("resnet50"),
    "regnety-016": from_timm("regnety_016"),
    "efficientnet-b3": from_timm("efficientnet_b3", 288),
    "fastvit-sa12": from_timm("fastvit_sa12", 256),
    "vgg19": from_torchvision("vgg19", "features", 1000, (224, 224)),
    "mobilenetv2": from_timm("mobilenetv2_100"),
    "xception": from_timm("legacy_xception", 299),
    "alexnet": from_torchvision("alexnet", "features", 1000, (224, 224)),
    "alexnet-2012": Twin(written.alexnet_2012, size=(227, 227)),
    "dinov2-small": Twin(lambda channels, classes, _: Dinov2(channels, classes)),
    "unet": unet(64, 128, 256, 512, 1024),
    "unet-small": unet(16, 32, 32, 48),
    "unet-fast": Twin(written.FastUNet, 1, 2, (512, 512)),
    "segformer": Twin(lambda channels, classes, _: Segformer(channels, classes), 3, 2, (512, 512)),
    "colony-net": Twin(written.ColonyNet, 8, 4, (512, 512)),
    "turra-cnn": Twin(partial(written.turra, (32, 64), 1), 1, 9, (125,)),
    "turra-cnn-shallow": Twin(partial(written.turra, (32,), 1), 1, 9, (125,)),
    "turra-cnn-deep": Twin(partial(written.turra, (32, 64, 128), 2), 1, 9, (125,)),
    "tamiev-cnn": Twin(written.tamiev, 1, 11, (200, 200)),
    "huang-cnn": Twin(written.huang, 3, 18, (100, 100)),
    "huang-autoencoder": Twin(written.encoders, 3, 18, (50, 50)),
}


def build(name: str, channels: int, classes: int, size: Sequence[int]) -> nn.Module:
    """The twin for inference, with random weights. FastViT's branches are merged, as ours are."""
    return reparameterize_model(TWINS[name].make(channels, classes, size).eval(), inplace=True)


def state(twin: nn.Module) -> dict[str, torch.Tensor]:
    """The twin's own tensors under the names of its published files, which are ours too."""
    tensors = dict(twin.state_dict())
    if isinstance(twin, Dinov2 | Segformer):
        # transformers names its modules otherwise than its files.
        tensors = {name: t for name, t in tensors.items() if not name.startswith("model.")}
        tensors |= revert_weight_conversion(twin.model, twin.model.state_dict())
    return {name: tensor for name, tensor in tensors.items() if tensor.is_floating_point()}
