"""The COCO JSON reader."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any

from aogruntime.errors import LabelError
from aogruntime.labels import Annotation, LabelledImage, LabelSet
from aogruntime.plan.terms import Scalar


def read_coco(path: Path) -> LabelSet:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise LabelError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise LabelError(f"{path}: not COCO JSON: {error}") from None
    if not isinstance(document, dict) or not isinstance(document.get("images"), list):
        raise LabelError(f"{path}: not COCO labels: it has no list of `images`")

    names, keypoint_names = {}, {}
    for index, category in _entries(path, document, "categories"):
        with _blame(path, f"categories[{index}]"):
            names[category["id"]] = str(category["name"])
            keypoint_names[str(category["name"])] = tuple(map(str, category.get("keypoints") or ()))

    found: dict[int | str, list[Annotation]] = {}
    for index, image in _entries(path, document, "images"):
        with _blame(path, f"images[{index}]"):
            if image["id"] in found:
                raise ValueError(f"another image already has the id {image['id']!r}")
            found[image["id"]] = []
    for index, entry in _entries(path, document, "annotations"):
        with _blame(path, f"annotations[{index}]"):
            if entry["image_id"] not in found:
                raise ValueError(f"no image has the id {entry['image_id']!r}")
            if entry["category_id"] not in names:
                raise ValueError(f"no category has the id {entry['category_id']!r}")
            name = names[entry["category_id"]]
            found[entry["image_id"]].append(_annotation(entry, name, keypoint_names[name]))

    images = []
    for index, image in _entries(path, document, "images"):
        with _blame(path, f"images[{index}]"):
            size = (int(image["width"]), int(image["height"])) if image.get("width") and image.get("height") else None
            images.append(
                LabelledImage(_locate(path, image["file_name"]), image["id"], size, tuple(found[image["id"]]))
            )
    return LabelSet(path, tuple(images), {name: number for number, name in names.items()}, keypoint_names)


def _entries(path: Path, document: dict[str, Any], section: str) -> Iterator[tuple[int, Any]]:
    with _blame(path, section):
        return enumerate(document.get(section) or ())


@contextmanager
def _blame(path: Path, place: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise LabelError(f"{path}: {place} has no {error}") from None
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise LabelError(f"{path}: {place}: {error}") from None


def _numbers(entry: dict[str, Any], field: str, count: int) -> list[float]:
    values = [float(value) for value in entry[field]]
    if len(values) != count or not all(map(math.isfinite, values)):
        raise ValueError(f"`{field}` must be {count} finite numbers, not {entry[field]}")
    return values


def _annotation(entry: dict[str, Any], category: str, keypoint_names: tuple[str, ...]) -> Annotation:
    x, y, width, height = _numbers(entry, "bbox", 4)
    flat = _numbers(entry, "keypoints", 3 * len(keypoint_names)) if entry.get("keypoints") and keypoint_names else []
    placed = zip(keypoint_names, flat[::3], flat[1::3], flat[2::3], strict=False)
    return Annotation(
        category,
        (min(x, x + width), min(y, y + height), abs(width), abs(height)),  # Some tools keep the drag's direction.
        {name: (u, v) for name, u, v, visibility in placed if visibility > 0},
        {name: value for name, value in (entry.get("attributes") or {}).items() if isinstance(value, Scalar)},
        bool(int(entry.get("iscrowd") or 0)),
        _outline(entry.get("segmentation")),
    )


def _outline(segmentation: object) -> tuple[tuple[float, float], ...] | None:
    """The polygon, if there is just one. Masks and objects in several pieces have only their box."""
    if not isinstance(segmentation, list) or len(segmentation) != 1 or len(segmentation[0]) < 6:
        return None
    flat = _numbers({"segmentation": segmentation[0]}, "segmentation", len(segmentation[0]) // 2 * 2)
    return tuple(zip(flat[::2], flat[1::2], strict=True))


def _locate(labels: Path, stored: str) -> Path:
    """Where the picture is: as stored, or by the tail of its path beside the labels or in an `images` folder."""
    as_stored = labels.parent / stored.replace("\\", "/")
    if as_stored.exists():
        return as_stored
    parts = PureWindowsPath(stored).parts
    folders = labels.parent, labels.parent / "images", labels.absolute().parent.parent / "images"
    guesses = (folder.joinpath(*parts[skip:]) for skip in range(len(parts)) for folder in folders)
    return next((guess for guess in guesses if guess.is_file()), as_stored)
