"""Rattray's metrics of one large colony, against OpenCV with scikit-image."""

import json
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import stats
from skimage.measure import regionprops

from harness import THREADS, Case, build, report, seconds

Bytes: TypeAlias = NDArray[np.uint8]


def draw(side: int) -> Bytes:
    """A lobed, wrinkled colony on pale agar, as red, green and blue."""
    rng = np.random.default_rng(0)
    angle = np.linspace(0, 2 * np.pi, 4000)
    radius = side * (0.42 + 0.012 * np.cos(7 * angle) + 0.01 * np.cos(3 * angle))
    edge = side / 2 + np.column_stack([radius * np.cos(angle), 0.9 * radius * np.sin(angle)])
    mask = cv2.fillPoly(np.zeros((side, side), np.uint8), [edge.astype(np.int32)], 1)
    wrinkles = rng.integers(60, 110, (side // 12, side // 12), np.uint8)
    grey = np.where(mask, cv2.resize(wrinkles, (side, side), interpolation=cv2.INTER_CUBIC), 210)
    grey = cv2.blur(grey, (5, 5))
    grey += rng.integers(0, 6, grey.shape, np.uint8)
    return cv2.merge([grey + 30, grey, grey - 40])


def peer(photo: Bytes, tuned: bool) -> dict[str, float]:
    """One global threshold, the largest region, and its metrics. Tuned, OpenCV's contour functions
    and NumPy take the place of scikit-image's regionprops and SciPy's statistics."""
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    _, dark = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    contours, _ = cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    contour = max(contours, key=cv2.contourArea)
    left, top, cols, rows = cv2.boundingRect(contour)
    mask = cv2.fillPoly(np.zeros((rows, cols), np.uint8), [contour], 1, offset=(-left, -top))
    grey, inside = grey[top : top + rows, left : left + cols], mask.view(bool)
    cv2.minEnclosingCircle(contour)
    slopes = (cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx, scale=1 / 255) for dx in (0, 1))
    sobel = cv2.magnitude(*slopes)[inside]
    mean, sd = float(sobel.mean()), float(sobel.std())
    if tuned:
        moments = cv2.moments(contour)
        area, x, y = moments["m00"], moments["m10"], moments["m01"]
        x, y = x / area - left, y / area - top
        spread = np.hypot(moments["mu20"] - moments["mu02"], 2 * moments["mu11"])
        eccentricity = np.sqrt(2 * spread / (moments["mu20"] + moments["mu02"] + spread))
        perimeter = cv2.arcLength(cv2.approxPolyDP(contour, 1.5, True), True)
        scores = (sobel - mean) / sd
        squares = scores * scores
        skewness, kurtosis = (squares * scores).mean(), (squares * squares).mean()
    else:
        region = regionprops(mask)[0]
        area, (y, x), eccentricity = region.area, region.centroid, region.eccentricity
        perimeter = region.perimeter_crofton
        skewness, kurtosis = stats.skew(sobel), stats.kurtosis(sobel, fisher=False)
    down = (np.arange(rows, dtype=np.float32)[:, None] - np.float32(y)) ** 2
    across = (np.arange(cols, dtype=np.float32) - np.float32(x)) ** 2
    _, jpeg = cv2.imencode(".jpg", grey * mask, [cv2.IMWRITE_JPEG_QUALITY, 75])
    # An empty block takes six bits.
    blank = (mask.size - area) / 64 * 0.75
    return {
        "area": area,
        "perimeter": perimeter,
        "mean_centroid_distance": cv2.mean(np.sqrt(down + across), mask)[0],
        "eccentricity": eccentricity,
        "mean_caliper_diameter": cv2.arcLength(cv2.convexHull(contour), True) / np.pi,
        "compression_ratio": area / (len(jpeg) - blank),
        "sobel_mean": mean,
        "sobel_median": float(np.median(sobel)),
        "sobel_sd": sd,
        "sobel_rms": np.hypot(mean, sd),
        "sobel_skewness": skewness,
        "sobel_kurtosis": kurtosis,
    }


def morphology(options: Mapping[str, str]) -> None:
    """From a colour photo in memory to its metrics. Options: `megapixels`, `runs`."""
    program, megapixels = build("--bench", "peer-morphology"), float(options.get("megapixels", 50))
    cv2.setNumThreads(THREADS)
    photo = draw(round(1000 * megapixels**0.5))
    own, plain, tuned = [], [], []
    theirs: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "photo.npy"
        np.save(path, np.stack(cv2.split(photo)))
        for _ in range(int(options.get("runs", "3"))):
            output = subprocess.run([program, path], check=True, stdout=subprocess.PIPE).stdout
            found = json.loads(output)
            own.append(found["seconds"])
            tuned.append(seconds(lambda: peer(photo, tuned=True)))
            plain.append(seconds(lambda: theirs.update(peer(photo, tuned=False))))
    for metric, value in theirs.items():
        print(f"  {metric:24}{found[metric]:16.4f}{value:16.4f}")
    # The two highest moments hang on the ring of pixels at the margin, where the outlines differ.
    compared = theirs.keys() - {"sobel_skewness", "sobel_kurtosis"}
    if apart := [metric for metric in compared if abs(found[metric] / theirs[metric] - 1) > 0.03]:
        raise SystemExit(f"more than 3% apart: {', '.join(apart)}")
    title = f"Rattray's metrics at {megapixels:g} megapixels"
    report(title, own, {"OpenCV, scikit-image, SciPy": plain})
    report(title, own, {"OpenCV and NumPy, tuned": tuned})


CASES = (Case("morphology", morphology),)
