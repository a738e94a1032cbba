"""Render things on a workbench, with LabelMe labels, for the tutorial and the how-to to work on.

python tools/render_bench.py padlocks|plates FOLDER
"""

import cmath
import json
import math
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

SIZE = 320, 240
ZOOM = 2
SCREWS = {
    "top_left": -0.39 - 0.23j,
    "top_right": 0.39 - 0.23j,
    "bottom_left": -0.39 + 0.23j,
    "bottom_right": 0.39 + 0.23j,
}
Outline = list[complex]


def disc(centre: complex, radius: float, start: float = 0, end: float = 360) -> Outline:
    return [centre + cmath.rect(radius, angle) for angle in np.radians(np.linspace(start, end, 25))]


def bar(centre: complex, width: float, height: float, direction: complex = 1) -> Outline:
    return [centre + direction * complex(x * width, y * height) / 2 for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]


class Bench:
    """A picture and its labels. Things are drawn in a frame whose unit is their width."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random, self.shapes, self.truth = random, [], {}
        self.image = Image.new("L", (SIZE[0] * ZOOM, SIZE[1] * ZOOM), int(random.integers(70, 150)))
        self.pen = ImageDraw.Draw(self.image)
        for _ in range(22):
            self.stand(random.uniform(8, 70), 180, (0, 0))
            shape = disc(0, 0.3) if random.random() < 0.3 else bar(0, 1, random.uniform(0.05, 0.7))
            self.paint(shape, random.uniform(30, 220))

    def stand(self, width: float, tilt: float, margins: tuple[float, float]) -> None:
        """Put the frame somewhere. The margins are in widths."""
        edges = width * np.array(margins)
        self.origin = complex(*self.random.uniform(edges, SIZE - edges))
        self.unit = cmath.rect(width, math.radians(self.random.uniform(-tilt, tilt)))

    def pixels(self, outline: Outline) -> np.ndarray:
        points = self.origin + self.unit * np.array(outline)
        return np.column_stack([points.real, points.imag])

    def paint(self, outline: Outline, gray: float) -> None:
        self.pen.polygon((ZOOM * self.pixels(outline) - 0.5).ravel().tolist(), fill=int(gray))

    def label(self, name: str, outline: Outline) -> None:
        """A point, or a box round the outline, by a hand that is a pixel unsure."""
        points = self.pixels(outline)
        points = points if len(points) == 1 else np.array([points.min(axis=0), points.max(axis=0)])
        points += self.random.uniform(-1, 1, points.shape)
        kind = "point" if len(points) == 1 else "rectangle"
        self.shapes.append({"label": name, "shape_type": kind, "points": points.round(1).tolist()})

    def save(self, path: Path) -> None:
        gray = np.asarray(self.image.filter(ImageFilter.GaussianBlur(0.9)).reduce(ZOOM), float)
        light = self.random.uniform(0.75, 1.1) + np.linspace(-1, 1, SIZE[0]) * self.random.uniform(-0.15, 0.15)
        gray = gray * light + self.random.normal(0, 3, gray.shape)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(gray.clip(0, 255).astype(np.uint8)).save(path, quality=90)
        labels = {"shapes": self.shapes, "imagePath": path.name, "imageWidth": SIZE[0], "imageHeight": SIZE[1]}
        path.with_suffix(".json").write_text(json.dumps(labels | self.truth))


def padlock(bench: Bench, is_test: bool, number: int) -> None:
    """The first test pictures have a rag over the shackle."""
    random = bench.random
    bench.stand(random.uniform(50, 90), 8, (0.8, 0.8))
    brass, rise = random.uniform(160, 225), random.uniform(0.2, 0.28)
    shackle = [-0.36, *disc(-rise * 1j, 0.36, 180, 360), 0.36, 0.22, *disc(-rise * 1j, 0.22, 360, 180), -0.22]
    bench.paint(shackle, random.uniform(225, 250))
    bench.paint(body := bar(0.3j, 1, 0.72), 40)
    bench.paint(bar(0.3j, 0.94, 0.66), brass)
    bench.paint(disc(0.24j, 0.1), 25)
    bench.paint([0.24j, 0.08 + 0.5j, -0.08 + 0.5j], 25)
    bench.label("padlock", shackle + body)
    bench.label("shackle", [-(rise + 0.29) * 1j])
    bench.label("keyhole", [0.32j])
    for side, x in (("left", -0.35), ("right", 0.35)):
        bench.paint(disc(x + 0.52j, 0.055), 70)
        bench.label(f"{side}_rivet", [x + 0.52j])
    if is_test and number <= 3:
        bench.paint(bar(-0.45j, 1.3, 0.65, cmath.rect(1, random.uniform(-0.2, 0.2))), random.uniform(60, 130))


def plate(bench: Bench, is_test: bool, number: int) -> None:
    """Every third plate lacks a screw, and shows the hole."""
    random = bench.random
    bench.stand(random.uniform(170, 230), 6, (0.55, 0.42))
    steel = random.uniform(150, 200)
    bench.paint(outline := bar(0, 1, 0.68), 45)
    bench.paint(bar(0, 0.98, 0.66), steel)
    bench.label("plate", outline)
    lacking = list(SCREWS)[number // 3 % 4] if number % 3 == 0 else None
    for name, centre in SCREWS.items():
        if name == lacking:
            bench.paint(disc(centre, 0.032), 30)
            continue
        bench.paint(head := disc(centre, 0.06), 60)
        bench.paint(disc(centre, 0.05), random.uniform(205, 240))
        slot = cmath.rect(1, random.uniform(0, math.pi))
        for direction in (slot, slot * 1j):
            bench.paint(bar(centre, 0.075, 0.014, direction), 50)
        bench.label("screw", head)
    bench.paint(dial := disc(0, 0.24), 35)
    bench.paint(disc(0, 0.215), 240)
    for tick in np.exp(1j * np.radians(np.linspace(135, 405, 10))):
        bench.paint(bar(0.19 * tick, 0.035, 0.01, tick), 40)
    reading = random.uniform(0, 10)
    needle = cmath.rect(1, math.radians(135 + 27 * reading))
    bench.paint([0.17 * needle, (-0.03 + 0.018j) * needle, (-0.03 - 0.018j) * needle], 20)
    bench.paint(disc(0, 0.026), 20)
    bench.label("gauge", dial)
    bench.label("hub", [0])
    bench.label("tip", [0.17 * needle])
    bench.truth = {"lacks": lacking, "reading": reading}


def main(subject: str, folder: str) -> None:
    draw, random = {"padlocks": padlock, "plates": plate}[subject], np.random.default_rng(0)
    for split, count in (("train", 30), ("test", 12)):
        for number in range(1, count + 1):
            draw(bench := Bench(random), split == "test", number)
            bench.save(Path(folder, split, f"{number:02}.jpg"))


if __name__ == "__main__":
    main(*sys.argv[1:])
