"""Reading against tifffile, nd2 and zarr-python, and what they make of the files that we write."""

import subprocess
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeAlias

import nd2
import numcodecs
import numpy as np
import tifffile
import zarr
from numpy.typing import NDArray

from formats.nikon import PERIOD_S, PIXEL_UM, write_nd2
from harness import THREADS, Case, build, report, seconds

Movie: TypeAlias = NDArray[np.uint16]


def movie(frames: int, side: int) -> Movie:
    """Stripes under a camera's noise: time, two positions, two channels, row, column."""
    stripes = (1000 + 600 * np.sin(np.arange(side) / 15)).astype(np.uint16)
    noise = np.random.default_rng(0).integers(0, 64, (frames, 2, 2, side, side), np.uint16)
    return noise + stripes


def write_tiff(compression: str | None, path: Path, images: Movie) -> None:
    pages = images.reshape(-1, *images.shape[-2:])
    options = {"compression": compression, "predictor": compression is not None}
    tifffile.imwrite(path, pages, photometric="minisblack", maxworkers=THREADS, **options)


def write_zarr(version: int, path: Path, images: Movie) -> None:
    """With the compression that zarr-python has by default for each version of Zarr."""
    planes = images.reshape(-1, *images.shape[-2:])
    packer = numcodecs.Blosc("lz4", 5, shuffle=1) if version == 2 else "auto"
    chunks = (1, 1024, 1024)
    zarr.create_array(path, data=planes, chunks=chunks, compressors=packer, zarr_format=version)


def each(read: Callable[[int], object], count: int) -> None:
    with ThreadPoolExecutor(THREADS) as pool:
        for _ in pool.map(lambda number: read(number) is None, range(count)):
            pass


def tiff_planes(path: Path) -> None:
    with tifffile.TiffFile(path) as file:
        file.filehandle.set_lock(True)
        pages = list(file.pages)
        each(lambda number: pages[number].asarray(maxworkers=1), len(pages))


def nd2_planes(path: Path) -> None:
    with nd2.ND2File(path) as file:
        # A frame is a view of the mapped file until it is copied.
        each(lambda number: file.read_frame(number).copy(), file.attributes.sequenceCount)


def zarr_planes(path: Path) -> None:
    array = zarr.open_array(path, mode="r")
    each(array.__getitem__, array.shape[0])


# For each ending: the peer, how it reads a whole file, and how it reads plane by plane.
PEERS: dict[str, tuple[str, Callable[[Path], Movie], Callable[[Path], None]]] = {
    ".tif": ("tifffile", tifffile.imread, tiff_planes),
    ".nd2": ("nd2", nd2.imread, nd2_planes),
    ".zarr": ("zarr-python", lambda path: zarr.open_array(path, mode="r")[:], zarr_planes),
}
FILES: dict[str, Callable[[Path, Movie], None]] = {
    "plain.tif": partial(write_tiff, None),
    "lzw.tif": partial(write_tiff, "lzw"),
    "deflate.tif": partial(write_tiff, "zlib"),
    "zstd.tif": partial(write_tiff, "zstd"),
    "plain.nd2": partial(write_nd2, lossless=False),
    "lossless.nd2": partial(write_nd2, lossless=True),
    "blosc.zarr": partial(write_zarr, 2),
    "zstd.zarr": partial(write_zarr, 3),
}


def reading(options: Mapping[str, str]) -> None:
    """From the page cache. Options: `frames`, `runs`, and `only`, a part of the files' names."""
    program = build("--bench", "peer-formats")
    images = movie(int(options.get("frames", "2")), 2048)
    for name in (name for name in FILES if options.get("only", "") in name):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            FILES[name](path, images)
            peer, whole, planes = PEERS[path.suffix]
            if not np.array_equal(whole(path).ravel(), images.ravel()):
                raise SystemExit(f"{peer} reads other values from {name}")
            own, theirs = [], []
            for _ in range(int(options.get("runs", "3"))):
                *times, total = subprocess.check_output([program, "read", path]).split()
                if int(total) != images.sum(dtype=np.uint64):
                    raise SystemExit(f"we read other values from {name}")
                own.append([float(time) for time in times])
                theirs.append([seconds(partial(read, path)) for read in (whole, planes)])
        for at, way in enumerate(["into memory, by the usual call", "plane by plane, in threads"]):
            title = f"reading: {name}, {images.nbytes / 1e6:.0f} MB (simulated), {way}"
            report(title, [run[at] for run in own], {peer: [run[at] for run in theirs]})


def expect(what: str, found: object, expected: object) -> None:
    if not np.array_equal(np.asarray(found), np.asarray(expected)):
        raise SystemExit(f"{what} is {found}, and not {expected}")


def check_tiff(path: Path, images: Movie) -> None:
    with tifffile.TiffFile(path) as file:
        described = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]
        for position in range(images.shape[1]):
            pixels = described[position]["Pixels"]
            expect("the TIFF", file.series[position].asarray(), images[:, position])
            expect("its pixel size", pixels["PhysicalSizeX"], PIXEL_UM)
            expect("its interval", pixels["TimeIncrement"], PERIOD_S)
            expect("its second time", pixels["Plane"][1]["DeltaT"], PERIOD_S)
            expect("its stage", pixels["Plane"][0]["PositionX"], 100 * position)
            expect("its second channel", pixels["Channel"][1]["Name"], "dye 1")


def check_zarr(path: Path, images: Movie, version: str) -> None:
    for position in range(images.shape[1]):
        group = zarr.open_group(path, mode="r")[str(position)]
        ome = group.attrs["ome"] if version == "0.5" else group.attrs
        pyramid = ome["multiscales"][0]
        scale, shift = pyramid["datasets"][0]["coordinateTransformations"]
        expect("the version", (ome if version == "0.5" else pyramid)["version"], version)
        expect("the Zarr", group["0"][:, :, 0], images[:, position])
        expect("its scale", scale["scale"], [PERIOD_S, 1, 1, PIXEL_UM, PIXEL_UM])
        expect("its unit", pyramid["axes"][4]["unit"], "micrometer")
        expect("its stage", shift["translation"][4], 100 * position)
        expect("its second channel", ome["omero"]["channels"][1]["label"], "dye 1")


def written(_: Mapping[str, str]) -> None:
    """Converts an ND2 file of two positions, and reads each result with its peer."""
    program, images = build("--bench", "peer-formats"), movie(3, 1101)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_nd2(folder / "run.nd2", images, lossless=False)
        expect("the ND2", nd2.imread(folder / "run.nd2"), images)
        for out in (["a.ome.tif"], ["new.zarr"], ["old.zarr", "0.4"]):
            subprocess.run([program, "convert", "run.nd2", *out], check=True, cwd=folder)
        check_tiff(folder / "a.ome.tif", images)
        check_zarr(folder / "new.zarr", images, "0.5")
        check_zarr(folder / "old.zarr", images, "0.4")
    print("tifffile and zarr-python read the same values, scale, names and positions")


CASES = [Case("reading", reading), Case("written", written)]
