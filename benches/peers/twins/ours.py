"""Runs our networks on a twin's weights, through `ours.rs`."""

import json
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from harness import build


@dataclass(frozen=True)
class Ours:
    """One of our networks, with the weights of a file or its random start."""

    spec: dict[str, object]
    weights: Path | None
    device: str = "cpu"
    half: bool = False

    def run(
        self, x: torch.Tensor, runs: int = 0, train: bool = False, onnx: Path | None = None
    ) -> tuple[torch.Tensor, list[float]]:
        """The flat logits of `x`, or each step's loss, and the seconds of each of the `runs`."""
        with TemporaryDirectory() as folder:
            values = Path(folder) / "input"
            x.numpy().astype("<f4").tofile(values)
            job = {**vars(self), "input": values, "shape": x.shape}
            job |= {"runs": runs, "train": train, "onnx": onnx}
            command = [str(executable(self.device)), json.dumps(job, default=str)]
            result = json.loads(subprocess.check_output(command))
        return torch.tensor(result["values"]), result["seconds"]


@cache
def executable(device: str) -> Path:
    return build("--bench", "twins", *([] if device == "cpu" else ["--features", device]))


def error(found: torch.Tensor, expected: torch.Tensor) -> float:
    """The largest difference, relative to the largest expected value."""
    return ((found.flatten() - expected.flatten()).abs().max() / expected.abs().max()).item()
