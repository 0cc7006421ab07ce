"""Follows each network from a file that its twin wrote, through Bactolens, to ONNX Runtime."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import onnxruntime
import timm
import torch
from safetensors.torch import save_file
from torch import nn

from twins.derived import derive, samples
from twins.networks import TWINS, build, state
from twins.ours import Ours, error
from twins.record import BRANCHED, CLASSES, TRIALS, spec

TOLERANCE = 1e-3


def as_published(name: str, folder: Path) -> tuple[nn.Module, Path]:
    """A twin with derived weights, and a file of them in the form in which they are published."""
    trial, channels = TRIALS[name], TWINS[name].channels
    if name == "fastvit-sa12":
        twin = derive(TWINS[name].make(channels, CLASSES, trial.size), BRANCHED.gain)
    elif name == "vgg19":
        twin = derive(timm.create_model("vgg19", num_classes=CLASSES), trial.gain)
    else:
        twin = derive(build(name, channels, CLASSES, trial.size), trial.gain)
    if name in ("r2plus1d-18", "r3d-18", "alexnet", "xception", "segformer"):
        path = folder / "weights.pth"
        torch.save(state(twin), path)
    else:
        path = folder / "weights.safetensors"
        save_file(state(twin), path)
    return twin, path


def follow(name: str, folder: Path) -> list[float]:
    """Our error against the twin, and ONNX Runtime's against us at each size that it is given."""
    twin, weights = as_published(name, folder)
    channels, size = TWINS[name].channels, TRIALS[name].size
    ours, path = Ours(spec(name, channels, CLASSES, size), weights), folder / "model.onnx"
    x = samples((2, channels, *size))
    logits, _ = ours.run(x, onnx=path)
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    metadata = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    if len(metadata["classes"]) != CLASSES or len(metadata["preprocessing"]["mean"]) != channels:
        raise SystemExit(f"{name}: wrong metadata {metadata}")

    # Another batch size, and where the axes are free, another size along each.
    axes = session.get_inputs()[0].shape[2:]
    larger = [n + 9 if isinstance(axis, str) else n for axis, n in zip(axes, size, strict=True)]
    other = samples((3, channels, *larger))
    errors = [error(logits, twin(x))]
    for batch, expected in [(x, logits), (other, ours.run(other)[0])]:
        (found,) = session.run(["logits"], {"input": batch.numpy()})
        errors.append(error(torch.from_numpy(found), expected))
    return errors


def check(names: Sequence[str] | None) -> None:
    print(f"{'relative error':20}{'ours / twin':>14}{'ONNX / ours':>14}{'other size':>14}")
    failed = []
    for name in names or TWINS:
        with TemporaryDirectory() as folder, torch.no_grad():
            errors = follow(name, Path(folder))
        print(f"{name:20}" + "".join(f"{value:14.1e}" for value in errors), flush=True)
        if not all(value < TOLERANCE for value in errors):
            failed.append(name)
    if failed:
        raise SystemExit(f"off by more than {TOLERANCE}: {', '.join(failed)}")
