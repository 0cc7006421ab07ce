"""One network on the CPU beside its peers: first whether they agree, then how fast they are."""

import copy
import math
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import onnxruntime
import openvino
import torch
from safetensors.torch import save_file
from torch import nn

from harness import THREADS, report, seconds
from twins.derived import derive, noise
from twins.networks import TWINS, build, state
from twins.ours import Ours, error
from twins.record import TRIALS, spec

# One pass that gives the logits, or one training step that gives its loss.
Peer = Callable[[], torch.Tensor]

CLASSES = 7
TOLERANCE = 1e-3
# Each side runs for about this long in each round, after a few runs that do not count.
ROUND_SECONDS = 0.4
# The peers' threads spin for a while after their work, and would slow whoever comes next.
PAUSE_SECONDS = 0.1
CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}


@dataclass(frozen=True)
class Race:
    """The sides take turns for some `rounds`, so that all meet the machine in the same state."""

    name: str
    batch: int
    size: tuple[int, ...]
    rounds: int

    def run(self, train: bool) -> None:
        torch.set_num_threads(THREADS)
        channels = TWINS[self.name].channels
        classes = min(CLASSES, TWINS[self.name].classes)
        twin = derive(build(self.name, channels, classes, self.size), TRIALS[self.name].gain)
        x = noise("input", (self.batch, channels, *self.size))
        with TemporaryDirectory() as folder:
            weights = Path(folder) / "weights.safetensors"
            save_file(state(twin), weights)
            ours = Ours(spec(self.name, channels, classes, self.size), weights)
            # Only PyTorch's newer, slower exporter takes their adaptive pooling at any size.
            dynamo = self.name in ("alexnet", "vgg19") and self.size != TWINS[self.name].size
            peers = trainers(twin, x) if train else predictors(twin, x, Path(folder), dynamo)
            self.time(ours, peers, x, train)

    def time(self, ours: Ours, peers: dict[str, Peer], x: torch.Tensor, train: bool) -> None:
        # A second loss depends on every gradient and on the optimiser.
        expected = {
            name: torch.stack([peer(), peer()]) if train else peer() for name, peer in peers.items()
        }
        runs = math.ceil(ROUND_SECONDS / min(map(seconds, peers.values())))
        # Our side starts afresh in each round, and takes a few steps to find all its memory.
        warm_up = (4 if train else 1) + runs // 4
        our_times: list[float] = []
        times: dict[str, list[float]] = {name: [] for name in peers}
        for _ in range(self.rounds):
            time.sleep(PAUSE_SECONDS)
            found, timed = ours.run(x, warm_up + runs, train)
            our_times += timed[-runs:]
            for name, peer in peers.items():
                time.sleep(PAUSE_SECONDS)
                times[name] += [seconds(peer) for _ in range(runs // 4 + runs)][-runs:]

        errors = {name: error(found[: values.numel()], values) for name, values in expected.items()}
        off = max(errors[name] for name in errors if name.startswith("PyTorch"))
        if not off < TOLERANCE:
            raise SystemExit(f"{self.name} is off by {off:.1e}, more than {TOLERANCE}")
        # OpenVINO gets FastViT wrong at some sizes. Its time still counts.
        times = {
            name + ("" if errors[name] < TOLERANCE else " (wrong)"): times[name] for name in times
        }
        what = f"{'training step' if train else 'inference'}, {'×'.join(map(str, x.shape))}"
        report(f"{self.name}, {what}, relative error {off:.0e}", our_times, times)


def layouts(twin: nn.Module, x: torch.Tensor) -> dict[str, tuple[nn.Module, torch.Tensor]]:
    """The twin and its input in each of PyTorch's layouts."""
    if x.dim() not in CHANNELS_LAST:
        return {"PyTorch": (twin, x)}
    last = {"memory_format": CHANNELS_LAST[x.dim()]}
    turned = copy.deepcopy(twin).to(**last), x.to(**last)
    return {"PyTorch": (twin, x), "PyTorch, channels last": turned}


def predictors(twin: nn.Module, x: torch.Tensor, folder: Path, dynamo: bool) -> dict[str, Peer]:
    path, values = folder / "twin.onnx", x.numpy()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(twin, (x,), path, input_names=["x"], dynamo=dynamo, verbose=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    # OpenVINO would use 16-bit floats where the processor has them.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": THREADS}
    request = openvino.compile_model(path, "CPU", settings).create_infer_request()
    name, (model, batch) = layouts(twin, x).popitem()
    return {
        name: torch.inference_mode()(lambda: model(batch)),
        "ONNX Runtime": lambda: torch.from_numpy(session.run(None, {"x": values})[0]),
        "OpenVINO": lambda: torch.from_numpy(request.infer(values, share_inputs=True)[0]),
    }


def trainers(twin: nn.Module, x: torch.Tensor) -> dict[str, Peer]:
    return {name: trainer(*pair) for name, pair in layouts(twin, x).items()}


def trainer(twin: nn.Module, x: torch.Tensor) -> Peer:
    """Steps of Adam as in `ours.rs`: the samples, or all their pixels, take the classes in turn."""
    adam = torch.optim.Adam(twin.train().parameters(), 1e-4, fused=True)

    def step() -> torch.Tensor:
        adam.zero_grad()
        logits = twin(x)
        classes = torch.arange(len(x)) % logits.shape[1]
        truth = classes.view(-1, *[1] * (logits.dim() - 2)).expand_as(logits[:, 0])
        loss = nn.functional.cross_entropy(logits, truth)
        loss.backward()
        adam.step()
        return loss.detach()

    return step
