"""The whole `cells` command against Cellpose 3's network and mask building."""

import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import tifffile
import torch
from cellpose import core, dynamics, transforms
from cellpose.resnet_torch import CPnet

from harness import THREADS, Case, build, report, seconds


def run(options: Mapping[str, str]) -> None:
    """Options: `size`, `cells`, `seed` and `runs`."""
    binary = build("--bin", "bactolens")
    size, cells = options.get("size", "1024"), options.get("cells", "900")
    runs = range(int(options.get("runs", "3")))
    with tempfile.TemporaryDirectory() as name:
        raw, out = Path(name) / "raw", Path(name) / "out"

        def bactolens(*words: str | Path) -> None:
            subprocess.run([binary, "--quiet", *words], check=True, stdout=subprocess.DEVNULL)

        design = ["--size", size, "--cells", cells, "--largest-cluster", "100", "--images", "1"]
        bactolens("simulate", "cells", *design, "--seed", options.get("seed", "1"), "--out", raw)
        ours = [seconds(lambda: bactolens("cells", raw / "images", "--out", out)) for _ in runs]
        image, truth, found = (
            tifffile.imread(folder / "field000.tif")
            for folder in (raw / "images", raw / "masks", out / "masks")
        )

    # Cellpose's best case: the scale is given and the image is not enlarged, there is no check of
    # the flows, and nothing is read, measured or written. Its weights are random, so its masks are
    # built from the true flows, which is what a perfect network would give.
    torch.set_num_threads(THREADS)
    network = CPnet([2, 32, 64, 128, 256], 3, sz=3, mkldnn=False, max_pool=True).eval()
    network = network.to(memory_format=torch.channels_last)
    flows = 5 * dynamics.masks_to_flows(truth.astype(np.int32)).astype(np.float32)
    inside = np.where(truth > 0, 5, -5).astype(np.float32)
    counts = []

    def cellpose() -> None:
        grey = transforms.normalize99(image.astype(np.float32))
        core.run_net(network, np.stack([grey, np.zeros_like(grey)], -1)[None])
        counts.append(dynamics.compute_masks(flows, inside, flow_threshold=0).max())

    peer = [seconds(cellpose) for _ in runs]
    print(f"{truth.max()} cells; we find {found.max()}, and Cellpose's mask building {counts[0]}")
    if any(abs(int(count) / int(truth.max()) - 1) > 0.1 for count in (found.max(), counts[0])):
        raise SystemExit("the counts disagree")
    report(f"cells: {size}×{size} (simulated)", ours, {"Cellpose 3": peer})


CASES = [Case("cells", run)]
