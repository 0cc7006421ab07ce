"""The whole `plates` command against OpenCFU, from a JPEG file to a table."""

import csv
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from harness import Case, build, report, seconds

# Its fastest good settings for pale colonies. With its defaults it takes twice as long.
OPENCFU = ["-d", "inv", "-t", "20", "-r", "5"]


def simulated(binary: Path, folder: Path, colonies: str) -> Path:
    """A phone's photo of pale colonies on dark agar, 2448 pixels a side."""
    design = ["--size", "2448", "--colonies", colonies, "--species", "E. faecalis", "--seed", "1"]
    command: list[str | Path] = [binary, "--quiet", "simulate", "plate", *design, "--out", folder]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    planes = tifffile.imread(folder / "images" / "plate000.tif")
    Image.fromarray(np.moveaxis(planes, 0, -1)).save(folder / "plate.jpg", quality=92)
    return folder / "plate.jpg"


def run(options: Mapping[str, str]) -> None:
    """Options: `photo` (of pale colonies, in place of a simulated one), `colonies`, `runs`."""
    if not shutil.which("opencfu"):
        raise SystemExit("opencfu is not installed; Debian's package has that name")
    binary = build("--bin", "bactolens")
    with tempfile.TemporaryDirectory() as name:
        out, table = Path(name) / "out", Path(name) / "opencfu.csv"
        given = options.get("photo")
        photo = given or str(simulated(binary, Path(name) / "raw", options.get("colonies", "250")))

        def bactolens() -> None:
            command: list[str | Path] = [binary, "--quiet", "plates", photo, "--out", out]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

        def opencfu() -> None:
            with table.open("w") as file:
                command = ["opencfu", "-i", photo, *OPENCFU]
                subprocess.run(command, check=True, stdout=file, stderr=subprocess.DEVNULL)

        runs = range(int(options.get("runs", "7")))
        ours, peer = zip(*((seconds(bactolens), seconds(opencfu)) for _ in runs), strict=True)
        with (out / "counts.csv").open(newline="") as file:
            count = int(next(csv.DictReader(file))["count"])
        theirs = sum(line.startswith("1,") for line in table.read_text().splitlines())
        print(f"Bactolens counts {count} colonies, and OpenCFU {theirs}")
        if abs(count - theirs) > 0.2 * count:
            raise SystemExit("the two counts disagree")
    report(f"plates: {given or '2448×2448 (simulated)'}", ours, {"OpenCFU": peer})


CASES = [Case("plates", run)]
