"""The whole `traps` command against pystackreg's registration of the same crops."""

import csv
import subprocess
import tempfile
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import tifffile
from pystackreg import StackReg

from harness import THREADS, Case, build, report, seconds


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def register(path: Path) -> float:
    """Registers each frame of one crop to the one before it, by translation alone, which is
    pystackreg's fastest mode. Returns the median step across the trap, in pixels."""
    crop = tifffile.imread(path)
    registration = StackReg(StackReg.TRANSLATION)
    matrices = registration.register_stack(crop, reference="previous")
    return float(np.median(np.abs(np.diff(matrices[:, 0, 2]))))


def run(options: Mapping[str, str]) -> None:
    """Options: `pixel_size` (0.0345 µm gives 2000×4000), `seed` and `runs`."""
    binary = build("--bin", "bactolens")
    with tempfile.TemporaryDirectory() as name:
        raw = Path(name) / "raw"

        def bactolens(*words: str | Path) -> None:
            subprocess.run([binary, "--quiet", *words], check=True, stdout=subprocess.DEVNULL)

        size, seed = options.get("pixel_size", "0.0345"), options.get("seed", "1")
        bactolens("simulate", "chip", "--pixel-size", size, "--seed", seed, "--out", raw)
        movie, out = raw / "images" / "pos000.ome.tif", Path(name) / "out"
        runs = range(int(options.get("runs", "7")))
        ours = [seconds(lambda: bactolens("traps", movie, "--out", out)) for _ in runs]

        # The peer gets crops that are already straight and still, which is its best case.
        crops = [out / trap["path"] for trap in rows(out / "traps.csv")]
        if len(crops) != len(rows(raw / "truth.csv")):
            raise SystemExit(f"{len(crops)} traps were found, which is not the simulated number")
        steps: list[float] = []
        with ProcessPoolExecutor(THREADS) as pool:
            peer = seconds(lambda: steps.extend(pool.map(register, crops)))
        step = float(np.median(steps))
        print(f"pystackreg moves our crops a median of {step:.3f} px a frame across the trap")
        if step > 0.25:
            raise SystemExit("the two registrations disagree")
        with tifffile.TiffFile(movie) as file:
            shape = "×".join(str(length) for length in file.series[0].shape)
    report(f"traps: {shape}, {len(crops)} traps (simulated)", ours, {"pystackreg": [peer]})


CASES = [Case("traps", run)]
