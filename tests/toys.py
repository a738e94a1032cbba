"""Labelled pictures of toy robots, for tests that need to train.

A robot has a body and a head. The head is square or round, and has two eyes that mirror each other and a mouth. Each
eye holds a lens and a brow, so the grammar can go three levels deep. A flag is an object with no symmetry.
"""

import json
import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

GRAMMARS = Path(__file__).parent / "grammars/toys"
KEYPOINTS = {
    "left_eye": (-0.23, -0.14),
    "right_eye": (0.23, -0.14),
    "mouth": (0.0, 0.25),
    "left_lens": (-0.23, -0.08),
    "left_brow": (-0.23, -0.28),
    "right_lens": (0.23, -0.08),
    "right_brow": (0.23, -0.28),
}
_ZOOM = 2


class Canvas:
    def __init__(self, seed, size=(240, 200), clutter=25):
        self.random = np.random.default_rng(seed)
        self.size, self.annotations = size, []
        self.image = Image.new("L", (size[0] * _ZOOM, size[1] * _ZOOM), int(self.random.integers(90, 150)))
        self.ink = ImageDraw.Draw(self.image)
        for _ in range(clutter):
            corner = self.random.uniform(0, self.image.size)
            box = [*corner, *(corner + self.random.uniform(6, 90, 2))]
            shape = self.random.choice([self.ink.ellipse, self.ink.rectangle, self.ink.line])
            shape(box, fill=int(self.random.integers(20, 235)), width=3)

    def _frame(self, x, y, width, angle, mirrored=False):
        turn, hand = width * np.exp(1j * math.radians(angle)), -1 if mirrored else 1

        def place(u, v):
            point = complex(x, y) + turn * complex(hand * u, v)
            return point.real, point.imag

        def polygon(points, gray):
            self.ink.polygon([tuple(_ZOOM * np.array(place(*point))) for point in points], fill=gray)

        return place, polygon

    def robot(self, x, y, width, angle=0, shape="square", body=True, head=True, hide=()):
        place, polygon = self._frame(x, y, width, angle)
        if body:
            polygon([(-1.0, 1.3), (-0.8, 0.6), (0.8, 0.6), (1.0, 1.3)], 30)
            polygon([(-0.3, 0.6), (0.3, 0.6), (0, 1.1)], 230)
            polygon(_disc(0, -0.85, 0.25), 25)
        if head:
            polygon(_disc(0, 0, 0.53) if shape == "round" else _bar(0, 0, 0.5, 0.5), 215)
        for side, name in ((-1, "left_eye"), (1, "right_eye")):
            if name not in hide:
                polygon(_bar(side * 0.23, -0.14, 0.19, 0.22), 215)
                polygon(_disc(side * 0.23, -0.08, 0.11), 20)
                polygon(_disc(side * 0.23, -0.08, 0.04), 250)
                polygon([(side * 0.4, -0.35), (side * 0.4, -0.22), (side * 0.07, -0.22)], 40)
        if "mouth" not in hide:
            polygon(_bar(0, 0.25, 0.24, 0.1), 30)
            for tooth in (-0.12, 0, 0.12):
                polygon(_bar(tooth, 0.25, 0.03, 0.07), 240)
        keypoints = [value for point in KEYPOINTS.values() for value in (*place(*point), 2)]
        self._note(1, x, y, width, width, keypoints=keypoints, attributes={"shape": shape})
        return self

    def flag(self, x, y, width, angle=0, mirrored=False):
        place, polygon = self._frame(x, y, width, angle, mirrored)
        polygon(_bar(0, 0, 0.5, 0.5), 225)
        polygon(_bar(-0.35, 0, 0.06, 0.45), 20)
        polygon([(-0.3, -0.45), (0.45, -0.2), (-0.3, 0.05)], 20)
        polygon(_disc(0.2, 0.3, 0.1), 90)
        keypoints = [*place(-0.35, 0), 2, *place(0.45, 0), 2]
        self._note(2, x, y, width, width, keypoints=keypoints, attributes={"flies": "left" if mirrored else "right"})
        return self

    def _note(self, category, x, y, width, height, **more):
        self.annotations.append(
            {"category_id": category, "bbox": [x - width / 2, y - height / 2, width, height], **more}
        )

    def pixels(self):
        small = np.asarray(self.image.filter(ImageFilter.GaussianBlur(0.8)).reduce(_ZOOM), float)
        noise = np.random.default_rng(0).normal(0, 2, small.shape)
        return np.clip(small + noise, 0, 255).astype(np.uint8)


def _disc(x, y, radius):
    return [(x + radius * math.cos(t), y + radius * math.sin(t)) for t in np.linspace(0, 2 * math.pi, 24)]


def _bar(x, y, half_width, half_height):
    return [(x + u * half_width, y + v * half_height) for u, v in ((-1, -1), (1, -1), (1, 1), (-1, 1))]


def robot_scene(seed):
    canvas = Canvas(seed)
    uniform = canvas.random.uniform
    shape = "round" if seed % 4 == 0 else "square"
    canvas.robot(uniform(65, 85), uniform(75, 110), uniform(40, 60), uniform(-10, 10), shape)
    return canvas.robot(uniform(180, 205), uniform(40, 150), uniform(12, 28), uniform(-10, 10), shape)


def flag_scene(seed, turned):
    canvas = Canvas(seed)
    uniform = canvas.random.uniform
    angle = uniform(-180, 180) if turned else 0
    return canvas.flag(uniform(50, 190), uniform(50, 150), uniform(35, 60), angle, not turned and seed % 3 == 0)


def write_coco(folder, canvases, first_id=1):
    folder.mkdir(parents=True, exist_ok=True)
    images, annotations = [], []
    for number, canvas in enumerate(canvases, first_id):
        Image.fromarray(canvas.pixels()).save(folder / f"{number}.png", compress_level=1)
        images.append({"id": number, "file_name": f"{number}.png", "width": canvas.size[0], "height": canvas.size[1]})
        for each in canvas.annotations:
            extra = {
                "id": len(annotations) + 1,
                "image_id": number,
                "iscrowd": 0,
                "area": each["bbox"][2] * each["bbox"][3],
            }
            annotations.append(extra | each)
    categories = [
        {"id": 1, "name": "head", "keypoints": list(KEYPOINTS)},
        {"id": 2, "name": "flag", "keypoints": ["pole", "tip"]},
        {"id": 3, "name": "arrow"},
    ]
    (folder / "labels.json").write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )
    return folder / "labels.json"


def drawing(strokes=(), polygons=(), size=(240, 200), paper=220):
    """Thin dark strokes and filled polygons. Points are complex numbers, and each polygon comes with its gray."""
    image = Image.new("L", (size[0] * 4, size[1] * 4), paper)
    ink = ImageDraw.Draw(image)
    for points, gray in polygons:
        ink.polygon([(4 * p.real - 0.5, 4 * p.imag - 0.5) for p in points], fill=gray)
    for points in strokes:
        ink.line([(4 * p.real - 0.5, 4 * p.imag - 0.5) for p in points], fill=30, width=5)
    return np.asarray(image.reduce(4))


class ArrowScene:
    """One arrow, and forks that keep to the same limits but are lopsided and short in the shaft."""

    size = (240, 200)

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        self.tip, *others = random.permutation([60 + 55j, 175 + 55j, 60 + 145j, 175 + 145j]) + random.uniform(-5, 5, 4)
        turn = np.exp(1j * random.uniform(0, 2 * np.pi, 4))
        self.strokes = [(self.tip, self.tip + turn[0] * arm) for arm in (45, 20 * np.exp(0.7j), 20 * np.exp(-0.7j))]
        for place, way in zip(others, turn[1:], strict=True):
            arms = random.uniform(18, 32, 3) * np.exp(
                1j * np.array([0, random.uniform(0.5, 0.7), -random.uniform(1.1, 1.5)])
            )
            self.strokes += [(place, place + way * arm) for arm in arms]
        self.annotations = [{"category_id": 3, "bbox": [self.tip.real - 8, self.tip.imag - 8, 16, 16]}]

    def pixels(self):
        return drawing(self.strokes)
