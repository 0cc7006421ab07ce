"""Bactolens beside PyTorch on one NVIDIA card: first whether they agree, then how fast they are."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from safetensors.torch import save_file
from torch import nn

from harness import report, seconds
from twins.derived import derive, samples
from twins.networks import build, state
from twins.ours import Ours, error
from twins.record import spec

CLASSES = 7
# A whole clip and a crop of the mother-machine paper, and the clip that it trains on.
CLIP, CROP, TRAINING_CLIP = (35, 114, 52), (114, 52), (10, 114, 52)
# Runs before those that count, in which both sides compile and tune their kernels.
WARM_UP = 3


@dataclass(frozen=True)
class Card:
    """`device` is ours. With `cpu`, PyTorch is on the CPU too: a trial without a card."""

    device: str
    batch: int
    runs: int

    @property
    def place(self) -> str:
        return "cpu" if self.device == "cpu" else "cuda"

    def compare(self) -> None:
        if self.place == "cuda" and not torch.cuda.is_available():
            raise SystemExit("PyTorch finds no CUDA card; this case needs one, and a CUDA build")
        torch.backends.cudnn.benchmark = True
        work = [("r2plus1d-18", CLIP, TRAINING_CLIP), ("resnet18", CROP, CROP)]
        for name, size, training_size in work:
            twin = derive(build(name, 1, CLASSES, size), 2.0)
            with TemporaryDirectory() as folder:
                weights = Path(folder) / "weights.safetensors"
                save_file(state(twin), weights)
                full, half = (
                    Ours(spec(name, 1, CLASSES, size), weights, self.device, half)
                    for half in (False, True)
                )
                check(name, twin, [(full, 1e-3), (half, 5e-2)], size)
                self.race(name, twin, half, size, train=False)
                self.race(name, twin, half, training_size, train=True)

    def race(
        self, name: str, twin: nn.Module, ours: Ours, size: tuple[int, ...], train: bool
    ) -> None:
        x = samples((self.batch, 1, *size))
        _, our_times = ours.run(x, WARM_UP + self.runs, train)
        layout = torch.channels_last_3d if len(size) == 3 else torch.channels_last
        twin = twin.to(self.place, memory_format=layout).train(train)
        x = x.to(self.place, memory_format=layout)
        work = self.step(twin, x) if train else self.inference(twin, x)
        times = [seconds(work) for _ in range(WARM_UP + self.runs)]
        what = f"{'training step' if train else 'inference'}, {'×'.join(map(str, x.shape))}"
        report(
            f"{name} on {self.device}, {what}", our_times[WARM_UP:], {"PyTorch": times[WARM_UP:]}
        )

    def inference(self, twin: nn.Module, x: torch.Tensor) -> Callable[[], None]:
        def work() -> None:
            with torch.inference_mode(), self.autocast(torch.float16):
                twin(x).float().cpu()

        return work

    def step(self, twin: nn.Module, x: torch.Tensor) -> Callable[[], None]:
        adam = torch.optim.Adam(twin.parameters(), 1e-4, fused=True)
        truth = torch.zeros(len(x), dtype=torch.long, device=self.place)

        def work() -> None:
            adam.zero_grad()
            with self.autocast(torch.bfloat16):
                loss = nn.functional.cross_entropy(twin(x), truth)
            loss.backward()
            adam.step()
            torch.get_device_module(self.place).synchronize()

        return work

    def autocast(self, dtype: torch.dtype) -> torch.autocast:
        return torch.autocast(self.place, dtype, enabled=self.place == "cuda")


def check(
    name: str, twin: nn.Module, sides: list[tuple[Ours, float]], size: tuple[int, ...]
) -> None:
    """Holds each of our sides to its tolerance against the twin in 32 bits on the CPU."""
    x = samples((2, 1, *size))
    with torch.no_grad():
        expected = twin(x)
    for ours, tolerance in sides:
        off = error(ours.run(x)[0], expected)
        print(f"{name}, {'auto' if ours.half else 'full'} precision: relative error {off:.1e}")
        if not off < tolerance:
            raise SystemExit(f"{name} is off by more than {tolerance}")
