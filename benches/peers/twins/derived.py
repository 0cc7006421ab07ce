"""Weights and inputs that follow from their names, as in the models' `derived.rs`."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from twins.networks import state


def noise(name: str, shape: Sequence[int]) -> torch.Tensor:
    """Even noise from -1 to 1: SplitMix64's mixer on a counter that starts at the name's FNV-1a."""
    seed = 0xCBF29CE484222325
    for byte in name.encode():
        seed = (seed ^ byte) * 0x100000001B3 % 2**64
    z = np.arange(math.prod(shape), dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z += np.uint64(seed)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return torch.from_numpy((z >> np.uint64(40)).astype(np.float32) / 2**23 - 1).reshape(*shape)


def weight(name: str, shape: Sequence[int], gain: float) -> torch.Tensor:
    """A plausible value for the tensor `name`; each layer multiplies the variance by `gain`."""
    fan_in = math.prod(shape[1:])
    if name.endswith(("bias", "running_mean", "cls_token", "position_embeddings")):
        centre, spread = 0.0, 0.1
    elif name.endswith(("gamma", "lambda1")) or "prelu" in name:
        centre, spread = 0.3, 0.2
    elif len(shape) == 1:
        centre, spread = 1.0, 0.4
    else:
        centre, spread = 0.0, math.sqrt(3 * gain / fan_in)
    return centre + spread * noise(name, shape)


def derive(twin: nn.Module, gain: float) -> nn.Module:
    """Gives the twin derived weights and running statistics, for inference."""
    for name, tensor in state(twin).items():
        tensor.copy_(weight(name, tensor.shape, gain))
    return twin.eval()


def samples(shape: Sequence[int]) -> torch.Tensor:
    """A batch whose samples differ in contrast and brightness, so that their outputs differ."""
    x = noise("input", shape)
    for index in range(len(x)):
        x[index] = x[index] * (1 + index) + 0.5 * index
    return x
