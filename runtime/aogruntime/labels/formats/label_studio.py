"""Label Studio's JSON and JSON-MIN. Coordinates are percentages of the picture's width and height."""

import cmath
import math
from pathlib import Path
from typing import Any

from attrs import Factory, define

from aogruntime.labels import Annotation, Point, shapes
from aogruntime.labels.locating import stem
from aogruntime.labels.pages import Page, Pages, Points, blaming, quoted
from aogruntime.plan.terms import Scalar

_GEOMETRY = "x", "y", "width", "height", "radiusX", "radiusY", "rotation", "points"


@define
class _Region:
    """A shape, its label and its choices may be separate results with one id."""

    entry: str
    value: dict[str, Any] = Factory(dict)
    attributes: dict[str, Scalar] = Factory(dict)
    parent: str | None = None


def recognises(document: Any) -> bool:
    task = document[0] if isinstance(document, list) and document else document
    return isinstance(task, dict) and ("annotation_id" in task or isinstance(task.get("data"), dict))


def read(document: Any, file: Path, pages: Pages) -> None:
    seen = set[object]()
    for index, task in enumerate(document if isinstance(document, list) else [document]):
        entry = f"{pages.name(file)}: [{index}]"
        with blaming(f"{file}: [{index}]"):
            results = _results(task, entry, pages)
            if results is None or (task.get("id", index) in seen and "data" not in task):
                pages.note("tasks that are unlabelled, cancelled or repeated, left out", entry)
                continue
            seen.add(task.get("id", index))
            sized = next((each for each in results.values() if each.get("original_width")), {})
            size = shapes.stated_size(sized.get("original_width"), sized.get("original_height"))
            number = task["id"] if isinstance(task.get("id"), int | str) else None
            _fill(pages.add(file, _names(task), size, number), results, pages)


def _names(task: dict[str, Any]) -> tuple[str, ...]:
    data = task.get("data", task)
    texts = [value for value in data.values() if isinstance(value, str)]
    stored = data.get("image") or next((text for text in texts if stem(text.partition("?")[0]) != text), None)
    if not isinstance(stored, str):
        raise ValueError("the task does not name one picture")
    return stored, *([task["file_upload"]] if stem(name := task.get("file_upload") or "") != name else [])


def _results(task: dict[str, Any], entry: str, pages: Pages) -> dict[str, dict[str, Any]] | None:
    """The results of the task's one annotation, by their places. Of several, the ground truth or else the newest."""
    if "data" not in task:  # JSON-MIN has each tool's values under the tool's name.
        lists = {name: values for name, values in task.items() if isinstance(values, list)}
        found = {f"{entry}.{name}[{k}]": value for name, values in lists.items() for k, value in enumerate(values)}
        results = {place: value | {"value": value} for place, value in found.items() if isinstance(value, dict)}
        return results if task.get("annotation_id") else None
    passes = [(k, each) for k, each in enumerate(task.get("annotations") or ()) if not each.get("was_cancelled")]
    if not passes:
        return None
    if len(passes) > 1:
        pages.note("tasks labelled more than once, read from the ground truth or else the newest", entry)
    k, best = max(passes, key=lambda pair: (bool(pair[1].get("ground_truth")), pair[1].get("updated_at") or ""))
    return {f"{entry}.annotations[{k}].result[{i}]": result for i, result in enumerate(best["result"])}


def _fill(page: Page, results: dict[str, dict[str, Any]], pages: Pages) -> None:
    regions: dict[str, _Region] = {}
    related: dict[str, list[str]] = {}
    for entry, result in results.items():
        with pages.skipping(entry):
            if result.get("type") == "relation":
                related.setdefault(result["from_id"], []).append(str(result["to_id"]))
                related.setdefault(result["to_id"], []).append(str(result["from_id"]))
            elif result.get("original_width") or not result["value"].keys().isdisjoint(_GEOMETRY):
                region = regions.setdefault(str(result.get("id", entry)), _Region(entry))
                region.value |= result["value"]
                region.parent = str(result["parentID"]) if result.get("parentID") else region.parent
                if choices := result["value"].get("choices"):
                    region.attributes[str(result.get("from_name"))] = ", ".join(choices)

    groups = shapes.roots({key: region.parent for key, region in regions.items() if region.parent})
    areas: dict[str, Annotation] = {}
    points: dict[str, tuple[Annotation, Point]] = {}
    for key, region in regions.items():
        value = region.value
        written = ", ".join(f"{name} {quoted(value[name])}" for name in _GEOMETRY if name in value)
        with pages.skipping(f"{region.entry}, {written}".strip(", ")) as place:
            if not page.size:
                raise KeyError("original_width")
            label = next((names[0] for name, names in value.items() if name.endswith("labels") and names), None)
            base = shapes.blank(label or shapes.UNNAMED, place, region.attributes, groups.get(key))
            if "x" in value and value.keys().isdisjoint(("height", "radiusX")):
                points[key] = base, _pixels(page.size, value["x"], value["y"])
            else:
                areas[key] = _shape(value, base, page.size)
    page.shapes += areas.values()
    for key, (base, point) in points.items():
        owner = next((areas[other] for other in (regions[key].parent, *related.get(key, ())) if other in areas), None)
        page.points.append(Points({base.category: point}, base, owner))


def _pixels(size: tuple[int, int], x: Any, y: Any) -> Point:
    across, down = shapes.numbers((x, y))
    return across * size[0] / 100, down * size[1] / 100


def _shape(value: dict[str, Any], base: Annotation, size: tuple[int, int]) -> Annotation:
    if "points" in value:
        return shapes.polygon(base, [_pixels(size, *point) for point in shapes.listed(value["points"])])
    if "x" not in value:
        raise ValueError("only rectangles, ellipses, polygons and keypoints are read")
    (x, y), (degrees,) = _pixels(size, value["x"], value["y"]), shapes.numbers([value.get("rotation") or 0])
    if "radiusX" in value:
        across, down = _pixels(size, value["radiusX"], value["radiusY"])
        return shapes.centred(base, x, y, 2 * across, 2 * down, degrees)
    width, height = _pixels(size, value["width"], value["height"])
    centre = complex(x, y) + complex(width, height) / 2 * cmath.rect(1, math.radians(degrees))  # It turns about (x, y).
    return shapes.centred(base, centre.real, centre.imag, width, height, degrees)
