"""Pascal VOC XML, as the data set, labelImg and others write it: a file for each picture."""

import math
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from aogruntime.labels import Annotation, shapes
from aogruntime.labels.documents import is_xml, line_of, texts
from aogruntime.labels.locating import names_beside
from aogruntime.labels.pages import Pages, blaming, quoted
from aogruntime.plan.terms import Scalar


def recognises(document: Any) -> bool:
    return is_xml(document, "annotation")


def read(root: Element, file: Path, pages: Pages) -> None:
    stated, size = texts(root), texts(root.find("size"))
    names = names_beside(file, stated.get("filename"), stated.get("path"))
    with blaming(f"{file}: <size>"):
        page = pages.add(file, names, shapes.stated_size(size.get("width"), size.get("height")), None)
    for number, whole in enumerate(root.iterfind("object"), 1):
        parts = list(whole.iter("part"))
        group, ignored = number if parts else None, shapes.is_set(whole.findtext("difficult"))
        for element in (whole, *parts):
            box = texts(element.find("bndbox")) or texts(element.find("robndbox"))
            written = quoted(" ".join(f"{name}={value}" for name, value in box.items()))
            with pages.skipping(f"{pages.name(file)}: {line_of(element)}, <{element.tag}> {written}".strip()) as place:
                base = shapes.blank(element.findtext("name"), place, _attributes(element), group, ignored)
                page.shapes.append(_shape(base, box, texts(element.find("polygon"))))


def _attributes(element: Element) -> dict[str, Scalar]:
    listed = (texts(attribute) for attribute in element.iterfind("attributes/attribute"))
    own = {name: value for name, value in texts(element).items() if name != "name"}
    return {**own, **{each["name"]: each.get("value", "") for each in listed if "name" in each}}


def _shape(base: Annotation, box: dict[str, str], polygon: dict[str, str]) -> Annotation:
    if "x3" in polygon:
        corners = range(1, len(polygon) // 2 + 1)
        return shapes.polygon(base, shapes.pairs(polygon[f"{axis}{k}"] for k in corners for axis in "xy"))
    if "cx" in box:  # roLabelImg's turned box.
        x, y, width, height, angle = shapes.numbers(box[name] for name in ("cx", "cy", "w", "h", "angle"))
        return shapes.centred(base, x, y, width, height, math.degrees(angle))
    left, top, right, bottom = shapes.numbers(box[name] for name in ("xmin", "ymin", "xmax", "ymax"))
    return shapes.rectangle(base, (left, top, right - left, bottom - top), shapes.exported_turn(base.attributes))
