"""One picture from 64 px to 50 megapixels: time, memory, threads, and whether bands change the objects.

    python benchmarks/large.py MODEL FOLDER

The pictures are the folder's, laid side by side. Memory is the peak of a whole `aog parse` of a colour JPEG.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

import aogdsl
from aogruntime.images import find_images, load_gray

SIZES = (64, 64), (640, 480), (2000, 1500), (4000, 3000), (8660, 5774)
TILE = 640, 480


def mosaic(folder: Path, size: tuple[int, int]) -> Image.Image:
    picture, paths = Image.new("RGB", size), itertools.cycle(find_images(folder))
    for corner in itertools.product(*(range(0, side, step) for side, step in zip(size, TILE, strict=True))):
        with Image.open(next(paths)) as tile:
            picture.paste(tile.crop((0, 0, *TILE)), corner)
    return picture


def fastest(model: aogdsl.Model, gray: np.ndarray, threads: int) -> float:
    def once() -> float:
        started = time.perf_counter()
        model.parse(gray, threads=threads)
        return time.perf_counter() - started

    return min(once() for _ in range(2 if gray.size > 5e6 else 7))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    model, rows = aogdsl.load_model(sys.argv[1]), []
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{width}.jpg") for width, _ in SIZES]
        if not os.fork():  # A child inherits its parent's peak, so the parent must stay small until they have run.
            for path, size in zip(paths, SIZES, strict=True):
                mosaic(Path(sys.argv[2]), size).save(path, quality=90)
            os._exit(0)
        os.wait()
        for path in paths:
            started = time.perf_counter()
            child = subprocess.Popen(
                [sys.executable, "-m", "aogdsl", "parse", sys.argv[1], path], stdout=subprocess.DEVNULL
            )
            peak = os.wait4(child.pid, 0)[2].ru_maxrss // 1024
            rows.append(f"{time.perf_counter() - started:.1f} s | {peak} MB")
        print("| Pixels | API, ms per megapixel | Two threads | Command line | Memory | Objects | Without bands |")
        print("|---|---|---|---|---|---|---|")
        for path, size, row in zip(paths, SIZES, rows, strict=True):
            objects = model.parse(gray := load_gray(path), threads=None)
            one, two = fastest(model, gray, 1), fastest(model, gray, 2)
            with mock.patch("aogruntime.features.pyramid._BAND_PIXELS", 10**12):
                same = "the same" if model.parse(gray, threads=None) == objects else "OTHERS"
            api = f"{1e9 * one / gray.size:.0f} | {one / two:.2f}x"
            print(f"| {size[0]} x {size[1]} | {api} | {row} | {len(objects)} | {same} |", flush=True)
