"""YOLO text: for each picture a file with a row for each box, polygon or pose, in fractions of the picture."""

from pathlib import Path
from typing import Any

import attrs
import yaml
from attrs import Factory, frozen

from aogruntime.errors import LabelError
from aogruntime.labels import Annotation, shapes
from aogruntime.labels.documents import read_bytes
from aogruntime.labels.pages import Page, Pages, blaming, printable, quoted

NAME_LISTS = "classes.txt", ".names", "_darknet.labels"
_MOST_KEYPOINTS = 10_000


@frozen
class Classes:
    names: dict[int, str] = Factory(dict)
    keypoints: int = 0
    columns: int = 3
    """Numbers for each keypoint."""
    keypoint_names: dict[str, tuple[str, ...]] = Factory(dict)
    """By the class's number or its name."""


def lines(file: Path) -> list[str]:
    try:
        return read_bytes(file).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise LabelError(f"{file}: this is not UTF-8 text; save it as UTF-8") from None


def read_settings(file: Path) -> dict[str, Any]:
    """The YAML file, if it names classes. Every value is text: a class may be called `no`."""
    try:
        settings = yaml.load(read_bytes(file), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise LabelError(f"{file}: not valid YAML: {' '.join(str(error).split())}") from None
    return settings if isinstance(settings, dict) and settings.keys() & {"names", "nc"} else {}


def is_name_list(file: Path) -> bool:
    return file.name.casefold().endswith(NAME_LISTS)


def read_classes(file: Path) -> Classes:
    if is_name_list(file):
        return Classes({number: name for number, name in enumerate(map(printable, lines(file))) if name})
    settings = read_settings(file)
    with blaming(f"{file}: `names`"):
        names = settings.get("names", [])
        numbered = enumerate(names) if isinstance(names, list) else names.items()
        names = {int(number): printable(name) for number, name in numbered}
    with blaming(f"{file}: `kpt_shape`"):
        count, columns = map(int, settings.get("kpt_shape", (0, 3)))
        if not 0 <= count <= _MOST_KEYPOINTS or columns not in (2, 3):
            raise ValueError(f"it must be a number of keypoints up to {_MOST_KEYPOINTS:,}, and 2 or 3")
    with blaming(f"{file}: `kpt_names`"):
        listed = settings.get("kpt_names", {})
        listed = dict.fromkeys(names.values(), listed) if isinstance(listed, list) else listed
        keypoint_names = {key: tuple(map(shapes.named, its)) for key, its in listed.items()}
        if any(len(its) != count for its in keypoint_names.values()):
            raise ValueError(f"each class needs {count}, as `kpt_shape` says")
    return Classes(names, count, columns, keypoint_names)


def read(pairs: list[tuple[Path, Path | None]], classes: Classes, pages: Pages) -> None:
    """Each pair is a labels file and its picture. If the file does not exist, the picture is background."""
    pages.in_fractions = True
    pages.category_ids |= {name: number for number, name in classes.names.items()}
    for file, picture in pairs:
        page = pages.add(file, (picture.name,) if picture else (), None, None)
        page.picture = picture
        for number, row in enumerate(lines(file) if file.is_file() else (), 1):
            if row.strip() and not row.lstrip().startswith("#"):
                _add_row(row, f"{pages.name(file)}: line {number}, {quoted(row.strip())}", classes, page, pages)


def _add_row(row: str, place: str, classes: Classes, page: Page, pages: Pages) -> None:
    with pages.skipping(place):
        first, *values = shapes.numbers(row.split())
        if first < 0 or first % 1 or (classes.names and first not in classes.names):
            raise ValueError(f"no class has the number {first:g}")
        number = int(first)
        category = classes.names.get(number, str(number))
        pages.category_ids.setdefault(category, number)
        if max(values[:4], default=0) > 2:
            raise ValueError("coordinates must be fractions of the picture, from 0 to 1")
        page.shapes.append(_shape(shapes.blank(category, place, {}), number, values, classes, pages))


def _shape(base: Annotation, number: int, values: list[float], classes: Classes, pages: Pages) -> Annotation:
    if len(values) < 4:
        raise ValueError("a row needs a class and at least four numbers")
    if len(values) < 6:  # A fifth is a detector's confidence.
        return shapes.centred(base, *values[:4])
    count, rest = classes.keypoints, values[4:]
    if not count and rest and len(rest) % 3 == 0 and set(rest[2::3]) <= {0, 1, 2} and (2 in rest or len(rest) % 2):
        count = len(rest) // 3  # No polygon has a 2 in it, or half a point.
    if not count:
        return shapes.polygon(base, shapes.pairs(values))
    given = classes.keypoint_names.get(str(number)) or classes.keypoint_names.get(base.category)
    names = given or tuple(map(str, range(count)))
    pages.keypoint_names.setdefault(base.category, names)
    flat = shapes.numbers(values, 4 + count * classes.columns)[4:]
    return attrs.evolve(shapes.centred(base, *values[:4]), keypoints=shapes.placed(names, flat, classes.columns))
