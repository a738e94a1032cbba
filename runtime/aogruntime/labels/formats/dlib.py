"""The XML of dlib's imglab."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from aogruntime.labels import Point, shapes
from aogruntime.labels.documents import as_written, is_xml, line_of
from aogruntime.labels.pages import Pages, blaming

_BOX = "left", "top", "width", "height"
_ATTRIBUTES = "difficult", "truncated", "occluded", "ignore", "pose", "angle", "age", "gender"


def recognises(document: Any) -> bool:
    return is_xml(document, "dataset") and document.find("images") is not None


def read(root: Element, file: Path, pages: Pages) -> None:
    pages.ignores_exif = True
    for image in root.iterfind("images/image"):
        with blaming(f"{file}: {line_of(image)}, <image>"):
            size = shapes.stated_size(image.get("width"), image.get("height"))
            page = pages.add(file, (image.attrib["file"],), size, None)
        for box in image.iterfind("box"):
            with pages.skipping(f"{pages.name(file)}: {as_written(box, _BOX)}") as place:
                attributes = shapes.scalars({name: box.get(name) for name in _ATTRIBUTES})
                base = shapes.blank(box.findtext("label", "").strip() or shapes.UNNAMED, place, attributes)
                keypoints: dict[str, Point] = {}
                for part in box.iterfind("part"):
                    with pages.skipping(f"{pages.name(file)}: {line_of(part)}, <part>", "keypoints"):
                        x, y = shapes.numbers((part.attrib["x"], part.attrib["y"]))
                        keypoints[shapes.named(part.get("name"))] = x, y
                sides = shapes.numbers(box.attrib[name] for name in _BOX)
                page.shapes.append(shapes.rectangle(base, sides, keypoints=keypoints))
