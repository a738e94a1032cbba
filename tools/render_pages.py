"""Render printed sheets on desks, with COCO labels, for the shipped rectangle model to train on.

python tools/render_pages.py FOLDER [COUNT] [SEED]
"""

import json
import string
import sys
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.float32]
Random = np.random.Generator


def noise(shape: tuple[int, ...], grain: tuple[float, float], random: Random) -> Image:
    coarse = random.normal(size=(int(shape[0] / grain[0]) + 2, int(shape[1] / grain[1]) + 2)).astype(np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def sheet(random: Random) -> Image:
    """Paragraphs, tables, photos and blank stretches, in one to three columns inside margins."""
    width, height = 600, int(600 * random.choice([1.41, 1.41, 1.29, random.uniform(0.6, 1.6)]))
    page = np.full((height, width), 255, np.uint8)
    margin = int(random.uniform(15, 80))
    top, end = margin, int((height - margin) * min(random.uniform(0.5, 1.4), 1))
    while end - top > 40:
        bottom = min(top + int(random.uniform(60, 450)), end)
        for column in np.array_split(page[top:bottom, margin:-margin], random.choice([1, 1, 2, 3]), axis=1):
            fill(column[:, :-12], random)
        page[bottom + 8 : bottom + 11, margin:-margin] = random.choice([255, 255, 30])
        top = bottom + 20
    faded = 255 - (255 - page.astype(np.float32)) * min(random.uniform(0.4, 1.4), 1)
    return faded * random.uniform(0.6, 0.92)


def fill(block: NDArray[np.uint8], random: Random) -> None:
    (height, width), kind = block.shape, random.random()
    if kind < 0.55:
        ink, scale = block.copy(), random.choice([0.3, 0.36, 0.5, 0.9], p=[0.35, 0.4, 0.15, 0.1])
        for y in range(int(30 * scale), height, int(scale * random.uniform(30, 60))):
            words = "".join(random.choice(list(string.ascii_lowercase + " " * 5), random.integers(20, 250)))
            cv2.putText(ink, words, (0, y), cv2.FONT_HERSHEY_SIMPLEX, scale, 10)
        block[:] = ink
    elif kind < 0.72:
        for y in np.linspace(0, height - 2, random.integers(2, 12), dtype=int):
            block[y : y + 2] = 30
        for x in np.linspace(0, width - 2, random.integers(2, 7), dtype=int):
            block[:, x : x + 2] = 30
    elif kind < 0.9:
        photo = (
            random.uniform(20, 200)
            + 40 * noise(block.shape, (60, 60), random)
            + 20 * noise(block.shape, (12, 12), random)
        )
        block[:] = np.clip(photo, 0, 255)


def lay(
    desk: Image, page: Image, centre: NDArray[np.float64], size: float, random: Random, pile: int = 0
) -> NDArray[np.float64]:
    """Put the page on the desk, over a pile of blank ones, as a tilted camera sees it. Returns its corners."""
    height, width = page.shape
    own = np.array([(0, 0), (width, 0), (width, height), (0, height)], float)
    turn = random.choice([0, 0, np.pi / 2]) + random.normal(0, random.choice([0.1, 0.4]))
    pitch, yaw = random.uniform(0, 0.8), random.normal(0, 0.12)
    for below in range(pile, -1, -1):
        slip, twist = (random.normal(0, 0.03, 2) @ (1, 1j), random.normal(0, 0.07)) if below else (0, 0)
        flat = (own - (width / 2, height / 2)) @ (1, 1j) / np.sqrt(width * height) * np.exp(1j * (turn + twist)) + slip
        depth = 1 - 0.5 * (flat.imag * np.sin(pitch) + flat.real * np.sin(yaw))
        corners = centre + size * np.column_stack([flat.real, flat.imag * np.cos(pitch)]) / depth[:, None]
        warp = cv2.getPerspectiveTransform(own.astype(np.float32), corners.astype(np.float32))
        face = np.full_like(page, page[0, 0] + random.normal(0, 3)) if below else cv2.blur(page, (2, 2))
        cover, ink = (cv2.warpPerspective(each, warp, desk.shape[::-1]) for each in (np.ones_like(page), face))
        desk *= 1 - random.uniform(0.02, 0.14) * np.roll(cv2.blur(cover, (5, 5)), random.integers(-1, 3, 2), (0, 1))
        desk[:] = desk * (1 - cover) + ink
    return corners


def litter(desk: Image, places: NDArray[np.float64], random: Random) -> None:
    """Pens, cables and cups, with their shadows."""
    for x, y in places.astype(int).tolist():
        kind, cover = random.random(), np.zeros_like(desk)
        way = np.exp(1j * (random.uniform(0, 2 * np.pi) + np.cumsum(random.normal(0, 0.12, 40))))
        if kind < 0.45:
            reach = random.uniform(25, 90) * way[0]
            cv2.line(cover, (x, y), (x + int(reach.real), y + int(reach.imag)), 1, int(random.integers(6, 22)))
        elif kind < 0.7:
            path = 16 * (np.cumsum(way) - way[:20].sum()) + complex(x, y)
            cv2.polylines(
                cover, [np.column_stack([path.real, path.imag]).astype(np.int32)], False, 1, int(random.integers(3, 9))
            )
        else:
            cv2.circle(cover, (x, y), int(random.uniform(12, 45)), 1, -1)
        desk *= 1 - 0.3 * np.roll(cv2.blur(cover, (11, 11)), random.integers(-6, 7, 2), (0, 1))
        desk += cover * (random.uniform(10, 220) - desk)


def photo(random: Random) -> tuple[Image, NDArray[np.float64]]:
    shape = [(450, 800), (480, 640), (640, 480)][random.integers(3)]
    frame = np.array(shape[::-1], float)
    while True:
        grain = [(2, 120), (120, 2), (3, 3), (40, 40)][random.integers(4)]
        page, cluttered, is_white = sheet(random), random.random() < 0.6, random.random() < 0.4
        gray = page[0, 0] + random.uniform(-15, 5) if is_white else random.uniform(30, 205)
        desk = gray + random.uniform(0, 1 if is_white else 6) * noise(shape, grain, random)
        for _ in range(random.integers(4) * cluttered):  # Other papers, each partly out of the picture.
            edge = np.roll([random.choice([-0.03, 1.03]), random.random()], random.integers(2))
            lay(desk, sheet(random) * random.uniform(0.4, 1), edge * frame, random.uniform(180, 420), random)
        litter(desk, random.random((random.integers(8) * cluttered, 2)) * frame, random)
        centre, size = frame * random.uniform(0.35, 0.65, 2), min(shape) * random.uniform(0.3, 0.75)
        corners = lay(desk, page, centre, size, random, pile=int(random.choice([0, 0, 1, 3])))
        if (corners > 3).all() and (corners < frame - 3).all():
            break
    litter(desk, centre + random.normal(0, 0.4 * size, (random.integers(7) * cluttered, 2)), random)
    desk = cv2.GaussianBlur(desk * (1 + 0.08 * noise(shape, (400, 400), random)), (0, 0), random.uniform(0.5, 1.5))
    return desk + random.uniform(0.4, 2.5) * noise(shape, (1, 1), random), corners


def render(folder: Path, count: int = 300, seed: int = 0) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    random, images, annotations = np.random.default_rng(seed), [], []
    for number in range(1, count + 1):
        pixels, corners = photo(random)
        cv2.imwrite(
            str(folder / f"{number}.jpg"), np.clip(pixels, 0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 88]
        )
        images.append({"id": number, "file_name": f"{number}.jpg", "width": pixels.shape[1], "height": pixels.shape[0]})
        shape = {"bbox": [*corners.min(axis=0), *np.ptp(corners, axis=0)], "segmentation": [corners.ravel().tolist()]}
        annotations.append({"id": number, "image_id": number, "category_id": 1, **shape})
    labels = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "rectangle"}]}
    (folder / "labels.json").write_text(json.dumps(labels))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    render(Path(sys.argv[1]), *map(int, sys.argv[2:]))
