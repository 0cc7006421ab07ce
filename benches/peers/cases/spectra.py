"""Signatures, the SVM, the forest and the watershed against the scientific Python stack."""

import subprocess
import tempfile
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.signal import savgol_filter
from skimage.feature import peak_local_max
from skimage.segmentation import watershed
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

from harness import THREADS, Case, build, report, seconds

Floats: TypeAlias = NDArray[np.float32]
NM = 402.5 + 2.8 * np.arange(145)
KEPT = slice(10, 135)


def ours(program: Path, job: str, folder: Path) -> list[float]:
    output = subprocess.run([program, job, folder], check=True, stdout=subprocess.PIPE).stdout
    return [float(word) for word in output.split()]


def simulate(folder: Path, rows: int, cols: int) -> Path:
    binary = build("--bin", "bactolens")
    size = ["--rows", str(rows), "--cols", str(cols)]
    command = [str(binary), "-q", "simulate", "cube", "--seed", "1", *size, "--out", str(folder)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return binary


def peer_signatures(folder: Path, tuned: bool) -> Floats:
    """The paper's steps in 32-bit floats. It is told where the dish is, and does nothing about
    glare. Gives x, y and the signature of each colony.

    The paper smooths the whole cube. Tuned, only the foreground is, by one matrix product."""
    cols, matrix = 640, savgol_filter(np.eye(len(NM), dtype=np.float32), 7, 2)[:, KEPT]

    def smooth(rows: Floats) -> Floats:
        return rows @ matrix if tuned else rows[:, KEPT]

    def scan(ending: str) -> NDArray[np.uint16]:
        path = folder / f"images/plate000{ending}.raw"
        return np.memmap(path, np.uint16, "r").reshape(-1, len(NM), cols)

    white, dark = (scan(end).mean(0, dtype=np.float32) for end in ("_white", "_dark"))
    cube = np.subtract(scan(""), dark, dtype=np.float32)
    cube *= 1 / (white - dark)
    if not tuned:
        cube = savgol_filter(cube, 7, 2, axis=1)
    rows, at = len(cube), int(np.abs(NM - 520).argmin())
    y, x = np.ogrid[:rows, :cols]
    dish = (y - rows / 2) ** 2 + (x - cols / 2) ** 2 < (0.44 * min(rows, cols)) ** 2
    grown = cube[:, at - 3 : at + 4].mean(1) > 0.06
    mask, bare = grown & dish, (dish & ~grown).astype(np.float32)
    agar = smooth(np.matmul(cube, bare[:, :, None]).sum(0).T / bare.sum())[0]
    down, right = np.nonzero(mask)
    spectra = smooth(cube[down, :, right])
    weights = 1 - spectra @ agar / (np.linalg.norm(spectra, axis=1) * np.linalg.norm(agar))
    unlikeness = np.zeros(mask.shape, np.float32)
    unlikeness[mask] = weights
    tops = peak_local_max(ndimage.distance_transform_edt(mask), 4, 2, exclude_border=False)
    markers = np.zeros(mask.shape, np.int32)
    markers[tuple(tops.T)] = np.arange(1, len(tops) + 1)
    labels = watershed(-unlikeness, markers, mask=mask)[mask]
    sums = sparse.csr_array((weights, (labels, np.arange(len(labels)))))[1:]
    return np.column_stack([sums @ right, sums @ down, sums @ spectra]) / sums.sum(1)[:, None]


def signatures(options: Mapping[str, str]) -> None:
    """From the mapped files to signatures in memory. Options: `runs`."""
    program = build("--bench", "peer-spectra")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulate(folder, 600, 640)
        own, plain, tuned = [], [], []
        for _ in range(int(options.get("runs", "7"))):
            own += ours(program, "signatures", folder)
            plain.append(seconds(lambda: peer_signatures(folder, tuned=False)))
            tuned.append(seconds(lambda: peer_signatures(folder, tuned=True)))
        found, theirs = np.load(folder / "ours.npy"), peer_signatures(folder, tuned=True)
    apart = np.linalg.norm(found[:, None, :2] - theirs[None, :, :2], axis=2)
    paired = apart.min(1) < 3
    gap = np.median(np.abs(found[paired, 2:] - theirs[apart.argmin(1)[paired], 2:]))
    print(f"{len(found)} colonies, {paired.sum()} of them among the peer's {len(theirs)}")
    print(f"cores and whole colonies differ by a median of {gap:.3f} in reflectance")
    if paired.mean() < 0.85 or gap > 0.04:
        raise SystemExit("the signatures disagree")
    title = "signatures: 640×600, 125 of 145 bands (simulated)"
    report(title, own, {"NumPy, the paper's order": plain})
    report(title, own, {"NumPy, tuned": tuned})


def memory(_: Mapping[str, str]) -> None:
    """The whole command's memory on ten times the pixels, without the mapped file. Linux only."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        binary = simulate(folder, 1900, 2024)
        command = [str(binary), "-q", "signatures", f"{folder}/images", "--out", f"{folder}/out"]
        process, peak = subprocess.Popen(command), 0
        while process.poll() is None:
            lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(it.split()[1]) for it in lines if it.startswith("RssAnon"))])
            time.sleep(0.001)
        if process.returncode:
            raise SystemExit("the command failed")
    print(f"signatures: 2024×1900×145 (simulated) took {peak / 1024:.0f} MiB beyond its file")


def spectra(count: int, rng: np.random.Generator) -> tuple[Floats, NDArray[np.int64]]:
    """Eight classes of the paper's sizes: smooth curves that overlap, with noise; standardised."""
    sizes = np.array([5539, 1958, 2355, 2315, 654, 542, 1529, 1750])
    labels = rng.choice(8, count, p=sizes / sizes.sum())
    waves = np.cos(np.outer(np.arange(12), np.linspace(0, np.pi, 125))) / np.arange(1, 13)[:, None]
    amounts = rng.normal(0, 1, (8, 12))[labels] + rng.normal(0, 0.7, (count, 12))
    rows = amounts @ waves + rng.normal(0, 0.15, (count, 125))
    return ((rows - rows.mean(0)) / rows.std(0)).astype(np.float32), labels


def learner(job: str, options: Mapping[str, str]) -> None:
    """Fits to 11,650 spectra and names 4,992. Options: `runs`."""
    program = build("--bench", "peer-spectra")
    rows, labels = spectra(11_650 + 4_992, np.random.default_rng(0))
    (train, test), (known, truth) = np.split(rows, [11_650]), np.split(labels, [11_650])
    svm, forest = SVC(C=10, cache_size=1000), RandomForestClassifier(n_jobs=THREADS, random_state=0)
    peer = svm if job == "svm" else forest
    own, theirs = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, values in {"train": train, "test": test, "labels": known}.items():
            np.save(folder / f"{file}.npy", values)
        for _ in range(int(options.get("runs", "3"))):
            own.append(ours(program, job, folder))
            fit = seconds(lambda: peer.fit(train, known))
            theirs.append([fit, seconds(lambda: peer.predict(test))])
        guesses = np.load(folder / "ours.npy")
    right, expected = np.mean(guesses == truth), peer.score(test, truth)
    print(f"accuracy {right:.4f}, and scikit-learn's {expected:.4f}")
    if abs(right - expected) > 0.01:
        raise SystemExit("the accuracies disagree")
    for at, part in enumerate(["fit, 11,650×125", "predict, 4,992×125"]):
        times = {"scikit-learn": [run[at] for run in theirs]}
        report(f"{job}: {part} (simulated)", [run[at] for run in own], times)


def flood(options: Mapping[str, str]) -> None:
    """Overlapping discs, split on their distance map. Options: `size`, `discs` and `runs`."""
    program = build("--bench", "peer-spectra")
    size, discs = int(options.get("size", "4096")), int(options.get("discs", "6000"))
    markers = np.zeros((size, size), np.uint32)
    places = np.random.default_rng(0).integers(0, size, (2, discs))
    markers[tuple(places)] = np.arange(1, discs + 1)
    mask = ndimage.distance_transform_edt(markers == 0) < 24
    # The noise breaks ties, which the two floods may settle differently.
    noise = np.random.default_rng(1).random((size, size), np.float32) / 100
    elevation = noise - ndimage.distance_transform_edt(mask).astype(np.float32)
    own, theirs, results = [], [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, values in {"elevation": elevation, "markers": markers, "mask": mask}.items():
            np.save(folder / f"{file}.npy", values)
        for _ in range(int(options.get("runs", "3"))):
            own += ours(program, "watershed", folder)
            theirs.append(seconds(lambda: results.append(watershed(elevation, markers, mask=mask))))
        same = np.mean(np.load(folder / "ours.npy") == results[0])
    print(f"{same:.4%} of the pixels get the same label")
    if same < 0.999:
        raise SystemExit("the floods disagree")
    title = f"watershed: {size}×{size}, {discs} markers, {mask.mean():.0%} foreground"
    report(title, own, {"scikit-image": theirs})


CASES = [
    Case("signatures", signatures),
    Case("signatures-memory", memory, by_default=False),
    Case("svm", partial(learner, "svm")),
    Case("forest", partial(learner, "forest")),
    Case("watershed", flood),
]
