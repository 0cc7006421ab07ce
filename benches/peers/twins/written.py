"""The twins that no library has, written from their papers in PyTorch's own layers."""

from collections import OrderedDict
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn
from torchvision.models.video import resnet as video


def sequence(channels: int, size: Sequence[int], **layers: nn.Module) -> nn.Module:
    """Named layers in order, run once so that the lazy ones learn their sizes."""
    model = nn.Sequential(OrderedDict(layers))
    model(torch.zeros(1, channels, *size))
    return model


def then(*layers: nn.Module) -> nn.Module:
    """Layers without parameters, after a ReLU."""
    return nn.Sequential(nn.ReLU(), *layers)


def alexnet_2012(channels: int, classes: int, size: Sequence[int]) -> nn.Module:
    return sequence(
        channels,
        size,
        conv1=nn.Conv2d(channels, 96, 11, stride=4),
        then1=then(nn.LocalResponseNorm(5), nn.MaxPool2d(3, 2)),
        conv2=nn.Conv2d(96, 256, 5, padding=2, groups=2),
        then2=then(nn.LocalResponseNorm(5), nn.MaxPool2d(3, 2)),
        conv3=nn.Conv2d(256, 384, 3, padding=1),
        then3=then(),
        conv4=nn.Conv2d(384, 384, 3, padding=1, groups=2),
        then4=then(),
        conv5=nn.Conv2d(384, 256, 3, padding=1, groups=2),
        then5=then(nn.MaxPool2d(3, 2), nn.Flatten()),
        fc6=nn.LazyLinear(4096),
        then6=then(nn.Dropout()),
        fc7=nn.Linear(4096, 4096),
        then7=then(nn.Dropout()),
        fc8=nn.Linear(4096, classes),
    )


def turra(
    widths: Sequence[int], dense: int, channels: int, classes: int, size: Sequence[int]
) -> nn.Module:
    layers: dict[str, nn.Module] = {}
    for number, (inputs, width) in enumerate(pairwise([channels, *widths]), 1):
        layers[f"conv{number}"] = nn.Conv1d(inputs, width, 5, padding=2)
        layers[f"prelu{number}"] = nn.PReLU(width)
    layers |= {"pool": nn.MaxPool1d(2), "flatten": nn.Flatten()}
    for number in range(1, dense + 1):
        layers[f"fc{number}"] = nn.LazyLinear(500)
        layers[f"prelu{len(widths) + number}"] = nn.PReLU(500)
    layers |= {"dropout": nn.Dropout(0.25), f"fc{dense + 1}": nn.Linear(500, classes)}
    return sequence(channels, size, **layers)


def tamiev(channels: int, classes: int, size: Sequence[int]) -> nn.Module:
    return sequence(
        channels,
        size,
        conv1=nn.Conv2d(channels, 20, 5),
        then1=then(nn.LocalResponseNorm(5), nn.MaxPool2d(2)),
        conv2=nn.Conv2d(20, 50, 5),
        then2=then(nn.LocalResponseNorm(5), nn.MaxPool2d(2)),
        conv3=nn.Conv2d(50, 100, 4),
        then3=then(nn.MaxPool2d(2)),
        conv4=nn.Conv2d(100, 200, 4),
        then4=then(nn.MaxPool2d(2), nn.Flatten()),
        fc1=nn.LazyLinear(500),
        then5=then(nn.Dropout()),
        fc2=nn.Linear(500, classes),
    )


def huang(channels: int, classes: int, size: Sequence[int]) -> nn.Module:
    return sequence(
        channels,
        size,
        conv=nn.Conv2d(channels, 50, 3),
        then=then(nn.MaxPool2d(2), nn.Flatten()),
        fc=nn.LazyLinear(classes),
    )


def encoders(channels: int, classes: int, size: Sequence[int]) -> nn.Module:
    return sequence(
        channels,
        size,
        flatten=nn.Flatten(),
        encoder1=nn.LazyLinear(800),
        sigmoid1=nn.Sigmoid(),
        encoder2=nn.Linear(800, 200),
        sigmoid2=nn.Sigmoid(),
        fc=nn.Linear(200, classes),
    )


def small_video(channels: int, classes: int, size: Sequence[int]) -> nn.Module:
    """`r2plus1d-small`, from the parts of torchvision's video ResNets."""

    def layer(inputs: int, width: int, stride: tuple[int, int, int]) -> nn.Module:
        def conv(inputs: int, outputs: int, _: int, step: int = 1) -> nn.Module:
            divided = video.Conv2Plus1D(inputs, outputs, outputs, step)
            divided[3].stride = (min(step, stride[0]), 1, 1)
            return divided

        skip = nn.Sequential(nn.Conv3d(inputs, width, 1, stride, bias=False), nn.BatchNorm3d(width))
        return nn.Sequential(video.BasicBlock(inputs, width, conv, 2, skip))

    stem = [
        nn.Conv3d(channels, 16, (1, 5, 5), (1, 2, 2), (0, 2, 2), bias=False),
        nn.BatchNorm3d(16),
        nn.ReLU(),
        nn.Conv3d(16, 16, (3, 1, 1), padding=(1, 0, 0), bias=False),
        nn.BatchNorm3d(16),
        nn.ReLU(),
    ]
    return sequence(
        channels,
        size,
        stem=nn.Sequential(*stem).eval(),
        layer1=layer(16, 16, (1, 2, 2)).eval(),
        layer2=layer(16, 32, (2, 2, 2)).eval(),
        layer3=layer(32, 64, (2, 2, 2)).eval(),
        pool=nn.Sequential(nn.AdaptiveAvgPool3d(1), nn.Flatten()),
        fc=nn.Linear(64, classes),
    )


def pair(inputs: int, width: int) -> nn.Module:
    layers = []
    for channels in (inputs, width):
        conv = nn.Conv2d(channels, width, 3, padding=1, bias=False)
        layers += [conv, nn.BatchNorm2d(width), nn.ReLU()]
    return nn.Sequential(*layers)


class UNet(nn.Module):
    """With padding and batch normalisation; `expand` and the shuffle are the up-convolution."""

    def __init__(self, channels: int, classes: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.down = nn.ModuleList(map(pair, [channels, *widths], widths))
        self.expand = nn.ModuleList(
            nn.Conv2d(below, 4 * width, 1, bias=False) for width, below in pairwise(widths)
        )
        self.up = nn.ModuleList(pair(2 * width, width) for width in widths[:-1])
        self.head = nn.Conv2d(widths[0], classes, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(x))

    def features(self, x: torch.Tensor) -> torch.Tensor:
        skips = [self.down[0](x)]
        for down in self.down[1:]:
            skips.append(down(nn.functional.max_pool2d(skips[-1], 2)))
        x = skips.pop()
        for depth in reversed(range(len(skips))):
            x = nn.functional.pixel_shuffle(self.expand[depth](x), 2)
            if x.shape != skips[depth].shape:
                x = nn.functional.interpolate(x, skips[depth].shape[2:], mode="bilinear")
            x = self.up[depth](torch.cat([skips[depth], x], 1))
        return x


class FastUNet(UNet):
    """A U-Net at half the resolution, between a strided convolution and a shuffle."""

    def __init__(self, channels: int, classes: int, _: Sequence[int]) -> None:
        super().__init__(32, classes, (32, 48, 64, 64))
        stem = nn.Conv2d(channels, 32, 5, stride=2, padding=2, bias=False)
        self.stem = nn.Sequential(stem, nn.BatchNorm2d(32), nn.ReLU())
        self.spread = nn.Sequential(nn.Conv2d(32, 64, 1, bias=False), nn.BatchNorm2d(64), nn.ReLU())
        self.head = nn.Conv2d(16, classes, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        maps = self.head(nn.functional.pixel_shuffle(self.spread(self.features(self.stem(x))), 2))
        if maps.shape[2:] == x.shape[2:]:
            return maps
        return nn.functional.interpolate(maps, x.shape[2:], mode="bilinear")


class Block(nn.Module):
    """A convolution and its normalisation, to which something is added before the ReLU."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: torch.Tensor, onto: torch.Tensor | None = None) -> torch.Tensor:
        x = self.norm(self.conv(x))
        return (x if onto is None else x + onto).relu()


class ColonyNet(nn.Module):
    """A U of residual blocks between a half and an eighth of the resolution."""

    def __init__(self, channels: int, classes: int, _: Sequence[int]) -> None:
        super().__init__()
        self.stem = Block(channels, 16, 4, 2)
        self.upper = Block(16, 16)
        self.down = nn.ModuleList(Block(width, 2 * width, stride=2) for width in (16, 32))
        self.quarter = Block(32, 32)
        self.eighth = nn.ModuleList(nn.Sequential(Block(64, 64), Block(64, 64)) for _ in range(2))
        self.expand = nn.ModuleList(nn.Conv2d(2 * w, 4 * w, 1, bias=False) for w in (32, 16))
        self.join = nn.ModuleList(Block(width, width) for width in (32, 16))
        self.up = nn.ModuleList(Block(width, width) for width in (32, 16))
        self.head = nn.Conv2d(16, classes, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        half = self.upper(self.stem(x))
        x = self.down[0](half)
        quarter = self.quarter(x, x)
        x = self.down[1](quarter)
        for pair in self.eighth:
            first, second = pair.children()
            x = second(first(x), x)
        for depth, skip in enumerate((quarter, half)):
            x = nn.functional.pixel_shuffle(self.expand[depth](x), 2)
            if x.shape != skip.shape:
                x = nn.functional.interpolate(x, skip.shape[2:], mode="bilinear")
            x = self.up[depth](self.join[depth](skip, x))
        return self.head(x)
