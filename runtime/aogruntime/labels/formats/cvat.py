"""CVAT's own XML, for images and for video."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from aogruntime.labels import Annotation, Point, shapes
from aogruntime.labels.documents import as_written, is_xml, line_of, texts
from aogruntime.labels.pages import Page, Pages, Points, blaming, printable
from aogruntime.labels.splits import split_named
from aogruntime.plan.terms import Scalar

_CORNERS = "xtl", "ytl", "xbr", "ybr"
_ELLIPSE = "cx", "cy", "rx", "ry"
_MASK = "left", "top", "width", "height"


def recognises(document: Any) -> bool:
    return is_xml(document, "annotations")


def read(root: Element, file: Path, pages: Pages) -> None:
    pages.joins_pieces = True
    for label in map(texts, root.iterfind("meta/*/labels/label")):
        if "name" in label and "parent" not in label:  # Those with a parent are a skeleton's points.
            pages.category_ids.setdefault(printable(label["name"]), len(pages.category_ids) + 1)
    for image in root.iterfind("image"):
        with blaming(f"{file}: {line_of(image)}, <image>"):
            size = shapes.stated_size(image.get("width"), image.get("height"))
            name, subset = image.attrib["name"], image.get("subset", "")  # A project's export has a folder for each.
            page = pages.add(
                file,
                (f"{subset}/{name}" if subset else name,),
                size,
                int(image.attrib["id"]) if image.get("id") else None,
            )
        page.split = split_named(subset)
        for element in image:
            _add(element, element, page, pages)

    with blaming(f"{file}: <original_size>"):
        stated = texts(root.find("meta//original_size"))
        size = shapes.stated_size(stated.get("width"), stated.get("height"))
    frames: dict[int, Page] = {}
    for track in root.iterfind("track"):
        for element in track.iterfind("*[@frame]"):
            with blaming(f"{file}: {line_of(element)}, `frame`"):
                number = int(element.attrib["frame"])
            if not shapes.is_set(element.get("outside")):
                frames[number] = frames.get(number) or pages.add(file, (f"frame_{number:06}.png",), size, number)
                _add(element, track, frames[number], pages)


def _add(element: Element, named: Element, page: Page, pages: Pages) -> None:
    """`named` has the label and the group: the shape itself, or its track."""
    if element.tag == "tag" or shapes.is_set(element.get("outside")):
        return
    written = as_written(element, ("label", "points", "rotation", *_CORNERS, *_ELLIPSE, *_MASK))
    with pages.skipping(f"{pages.name(page.file)}: {written}") as place:
        attributes: dict[str, Scalar] = {"occluded": shapes.is_set(element.get("occluded"))}
        attributes |= {each.get("name", ""): (each.text or "").strip() for each in element.iterfind("attribute")}
        group = named.get("group_id")
        base = shapes.blank(named.get("label"), place, attributes, None if group == "0" else group)
        if element.tag == "points":
            page.points.append(Points.of(base, _points(element)))
        elif element.tag == "skeleton":
            joints = {shapes.named(joint.get("label")): joint for joint in element.iterfind("points")}
            pages.keypoint_names.setdefault(base.category, tuple(joints))
            shown = (name for name, joint in joints.items() if not shapes.is_set(joint.get("outside")))
            if points := {name: _points(joints[name])[0] for name in shown}:
                page.points.append(Points(points, base))
        else:
            page.shapes.append(_shape(element, base))


def _points(element: Element) -> list[Point]:
    return shapes.pairs(element.attrib["points"].strip("; ").replace(";", ",").split(","))


def _shape(element: Element, base: Annotation) -> Annotation:
    def values(names: tuple[str, ...]) -> list[float]:
        return shapes.numbers([*(element.attrib[name] for name in names), element.get("rotation") or 0])

    match element.tag:
        case "box":
            left, top, right, bottom, degrees = values(_CORNERS)
            return shapes.rectangle(base, (left, top, right - left, bottom - top), degrees)
        case "ellipse":
            x, y, across, down, degrees = values(_ELLIPSE)
            return shapes.centred(base, x, y, 2 * across, 2 * down, degrees)
        case "mask":
            return shapes.rectangle(base, values(_MASK)[:4])
        case "polygon":
            return shapes.polygon(base, _points(element))
        case "polyline":
            return shapes.line(base, _points(element))
        case "cuboid":
            names = tuple(f"{axis}{corner[1:]}{face}" for face in "12" for corner in ("xtl", "xbr") for axis in "xy")
            return shapes.rectangle(base, shapes.bounds(shapes.pairs(values(names)[:-1])))
    raise ValueError("this is no known shape")
