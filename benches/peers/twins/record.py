"""Writes the twins' outputs that the tests of `bactolens-models` compare with."""

import itertools
import json
from dataclasses import dataclass

import timm
import torch
import transformers
from safetensors.torch import save_file
from torch import nn

from harness import ROOT
from twins.derived import derive, samples
from twins.networks import TWINS, build, state

FIXTURES = ROOT / "crates/models/tests/models/fixtures"
CLASSES = 5
# How far from zero the input of every ReLU is kept in a training step.
KINK = 4e-4


@dataclass(frozen=True)
class Trial:
    """A small, odd input size, and a gain at which the input still shows in the output."""

    size: tuple[int, ...]
    gain: float = 2.0


TRIALS = {
    "r2plus1d-18": Trial((5, 27, 19)),
    "r2plus1d-small": Trial((5, 27, 19)),
    "r3d-18": Trial((5, 27, 19)),
    "resnet18": Trial((67, 45)),
    "resnet50": Trial((67, 45), 1.0),
    "regnety-016": Trial((67, 45), 1.0),
    "efficientnet-b3": Trial((67, 45), 2.1),
    "fastvit-sa12": Trial((67, 45), 1.7),
    "vgg19": Trial((67, 45)),
    "mobilenetv2": Trial((67, 45), 1.5),
    "xception": Trial((67, 45), 1.3),
    "alexnet": Trial((99, 131)),
    "alexnet-2012": Trial((99, 131), 8.0),
    "dinov2-small": Trial((59, 43), 1.0),
    "unet": Trial((37, 22)),
    "unet-small": Trial((37, 22)),
    "unet-fast": Trial((69, 43)),
    "segformer": Trial((67, 45), 1.0),
    "colony-net": Trial((69, 43)),
    "turra-cnn": Trial((125,)),
    "turra-cnn-shallow": Trial((21,)),
    "turra-cnn-deep": Trial((21,)),
    "tamiev-cnn": Trial((83, 71), 8.0),
    "huang-cnn": Trial((23, 18)),
    "huang-autoencoder": Trial((11, 9), 8.0),
}
BRANCHED = Trial((67, 45), 0.7)
PUBLISHED = {
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
    "efficientnet-b3": "efficientnet_b3.ra2_in1k",
    "mobilenetv2": "mobilenetv2_100.ra_in1k",
}


def spaced(values: torch.Tensor, most: int = 64) -> list[float]:
    """At most `most` values at even steps, to seven digits."""
    flat = values.detach().flatten()
    return [float(f"{value:.7g}") for value in flat[:: -(-len(flat) // most)].tolist()]


def spec(name: str, channels: int, classes: int, size: tuple[int, ...]) -> dict[str, object]:
    return {"architecture": name, "channels": channels, "classes": classes, "size": size}


def output(name: str, twin: nn.Module, trial: Trial) -> dict[str, object]:
    """The logits of two samples on derived weights."""
    channels = TWINS[name].channels
    logits = derive(twin, trial.gain)(samples((2, channels, *trial.size)))
    contrast = ((logits[0] - logits[1]).abs().max() / logits.abs().max()).item()
    print(f"{name:20} largest logit {logits.abs().max():9.3g}, samples differ by {contrast:.2f}")
    if contrast < 0.05:
        raise SystemExit(f"{name}: the output hardly depends on the input; change its gain")
    made = spec(name, channels, CLASSES, trial.size)
    return {"spec": made, "gain": trial.gain, "logits": spaced(logits)}


def network(name: str) -> dict[str, object]:
    twin = TWINS[name]
    published = build(name, twin.channels, twin.classes, twin.size)
    count = sum(parameter.numel() for parameter in published.parameters())
    small = build(name, twin.channels, CLASSES, TRIALS[name].size)
    return {"parameters": count, **output(name, small, TRIALS[name])}


def branched() -> dict[str, object]:
    """FastViT as it is trained and published, before its branches are merged."""
    return output("fastvit-sa12", TWINS["fastvit-sa12"].make(3, CLASSES, ()), BRANCHED)


def pretrained(name: str, channels: int) -> dict[str, object]:
    size = (97, 75)
    x = samples((2, channels, *size))
    if name == "dinov2-small":
        model = transformers.Dinov2Model.from_pretrained("facebook/dinov2-small")
        values = {"features": spaced(model(x.expand(-1, 3, -1, -1)).pooler_output)}
    else:
        model = timm.create_model(PUBLISHED[name], pretrained=True, in_chans=channels).eval()
        features = model.forward_head(model.forward_features(x), pre_logits=True)
        values = {"features": spaced(features), "logits": spaced(model(x))}
    return {"spec": spec(name, channels, 1000, size), **values}


def nudge(twin: nn.Module, x: torch.Tensor) -> dict[str, dict[int, float]]:
    """Moves biases until no ReLU gets a value near zero, where rounding would decide its gradient.

    Returns what was added to each channel that needed it.
    """
    nudges: dict[str, dict[int, float]] = {}
    names = {module: name for name, module in twin.named_modules()}
    norms: list[nn.Module] = []

    def before(module: nn.Module, inputs: tuple[torch.Tensor]) -> None:
        if hasattr(module, "running_mean"):
            norms.append(module)
        for channel, values in enumerate(
            inputs[0].unbind(1) if isinstance(module, nn.ReLU) else ()
        ):
            shifts = (thousandths / 1000 for thousandths in itertools.count())
            if shift := next(s for s in shifts if (values + s).abs().min() > KINK):
                values += shift
                norms[-1].bias[channel] += shift
                nudges.setdefault(f"{names[norms[-1]]}.bias", {})[channel] = shift

    hooks = [module.register_forward_pre_hook(before) for module in names]
    statistics = {name: buffer.clone() for name, buffer in twin.named_buffers()}
    with torch.no_grad():
        twin(x)
    twin.load_state_dict(statistics, strict=False)
    for hook in hooks:
        hook.remove()
    return nudges


def step(name: str, size: tuple[int, ...]) -> dict[str, object]:
    """One training step in 64-bit floats: the loss, and the RMS and a few values of each tensor."""

    def summary(values: torch.Tensor) -> list[float]:
        return spaced(values.square().mean().sqrt()) + spaced(values, 3)

    twin = derive(build(name, 1, CLASSES, size), 2.0).double().train()
    x = samples((4, 1, *size)).double()
    nudges = nudge(twin, x)
    loss = nn.functional.cross_entropy(twin(x), torch.arange(4))
    loss.backward()
    return {
        "spec": spec(name, 1, CLASSES, size),
        "gain": 2.0,
        "nudges": nudges,
        "loss": loss.item(),
        "gradients": {name: summary(p.grad) for name, p in twin.named_parameters()},
        "statistics": {name: summary(t) for name, t in state(twin).items() if "running" in name},
    }


def files() -> None:
    """One tiny network as each kind of file that PyTorch writes."""
    tensors = state(derive(build("huang-cnn", 1, 2, (4, 4)), 2.0))
    tensors["counter"] = torch.tensor(7)
    torch.save(tensors, FIXTURES / "zip.pth")
    torch.save(tensors, FIXTURES / "legacy.pth", _use_new_zipfile_serialization=False)
    halves = {name: t.half() if t.is_floating_point() else t for name, t in tensors.items()}
    save_file(halves, FIXTURES / "half.safetensors")


def write(name: str, records: list[dict[str, object]]) -> None:
    lines = (json.dumps(record, separators=(",", ":")) for record in records)
    (FIXTURES / f"{name}.jsonl").write_text("\n".join(lines) + "\n")


def record() -> None:
    with torch.no_grad():
        write("networks", [network(name) for name in TWINS])
        write("branched", [branched()])
        names = [*PUBLISHED, "dinov2-small"]
        write("pretrained", [pretrained(name, channels) for name in names for channels in (3, 1)])
        files()
    write("steps", [step("resnet18", (57, 26)), step("r2plus1d-18", (4, 27, 19))])
