"""Time and memory on pictures that make joins and scans explode: python benchmarks/clutter.py

Each case runs in a process of its own. Memory is that process's peak.
"""

import itertools
import resource
import string
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from PIL import Image, ImageDraw

import aogdsl


def picture(kind: str, side: int) -> np.ndarray:
    random = np.random.default_rng(0)
    if kind == "noise":
        return random.integers(0, 256, (side, side), np.uint8)
    if kind == "text":
        tile = Image.new("L", (1000, 1000), 255)
        lines = ("".join(random.choice(list(string.ascii_letters + " " * 10), 130)) for _ in range(50))
        ImageDraw.Draw(tile).multiline_text((0, 0), "\n".join(lines), font_size=18)
        return np.tile(tile, (side // 1000,) * 2)
    y, x = np.ogrid[:side, :side]
    mortar = (y % 14 < 3) | ((x + 18 * (y // 14) * (kind == "bricks")) % 36 < 3)
    return np.where(mortar, np.uint8(210), np.uint8(90))


def measure(name: str, kind: str, side: int) -> str:
    model, image = aogdsl.load_model(name), picture(kind, side)
    model.parse(image[:300, :300])
    started = time.perf_counter()
    model.parse(image)
    seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{seconds:.2f} s, {peak:.0f} MB"


if __name__ == "__main__":
    kinds = ("text", "bricks", "grid", "noise")
    print(f"| Model | Megapixels | {' | '.join(kinds)} |\n|---|---|{'---|' * len(kinds)}")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name, side in itertools.product(("junctions", "rectangle", "face"), (1000, 4000)):
            cells = [pool.submit(measure, name, kind, side).result() for kind in kinds]
            print(f"| {name} | {side**2 // 10**6} | {' | '.join(cells)} |", flush=True)
