"""LabelMe JSON: a file for each picture."""

import math
from pathlib import Path
from typing import Any

from aogruntime.labels import Annotation, Point, shapes
from aogruntime.labels.locating import names_beside
from aogruntime.labels.pages import Pages, Points, blaming, field_of


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("shapes"), list)


def read(document: dict[str, Any], file: Path, pages: Pages) -> None:
    pages.joins_pieces = True
    with blaming(file):
        size = shapes.stated_size(document.get("imageWidth"), document.get("imageHeight"))
    page = pages.add(file, names_beside(file, document.get("imagePath")), size, None)
    for index, entry in enumerate(document["shapes"]):
        with pages.skipping(f"{pages.name(file)}: shapes[{index}]{field_of(entry, 'points')}") as place:
            attributes = shapes.scalars(entry.get("flags")) | shapes.scalars(entry.get("attributes"))
            difficult = shapes.is_set(entry.get("difficult"))
            base = shapes.blank(entry["label"], place, attributes, entry.get("group_id"), difficult)
            points = shapes.listed(entry["points"])
            if (kind := entry.get("shape_type") or "polygon") in ("point", "points"):
                page.points.append(Points.of(base, points))
            else:
                page.shapes.append(_shape(kind, base, points))


def _shape(kind: str, base: Annotation, points: list[Point]) -> Annotation:
    match kind, points:
        case "rectangle" | "mask", [_, _, *_]:  # The corners come in the order of the drag.
            return shapes.rectangle(base, shapes.bounds(points))
        case "circle", [centre, rim]:
            return shapes.centred(base, *centre, 2 * math.dist(centre, rim), 2 * math.dist(centre, rim))
        case "rotation" | "oriented_rectangle", [a, b, c, _]:
            angle = math.degrees(math.atan2(b[1] - a[1], b[0] - a[0]))
            return shapes.centred(base, (a[0] + c[0]) / 2, (a[1] + c[1]) / 2, math.dist(a, b), math.dist(b, c), angle)
        case "polygon", _:
            return shapes.polygon(base, points)
        case "line" | "linestrip", _:
            return shapes.line(base, points)
    raise ValueError(f"a `{kind}` with {len(points)} points is no known shape")
