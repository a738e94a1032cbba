"""COCO JSON."""

from pathlib import Path
from typing import Any

from aogruntime.labels import Annotation, Point, id_text, shapes
from aogruntime.labels.pages import Page, Pages, blaming, field_of


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("images"), list)


def read(document: dict[str, Any], file: Path, pages: Pages) -> None:
    with blaming(f"{file}: `categories` and `annotations` must be lists"):
        categories, entries = (list(document.get(section) or ()) for section in ("categories", "annotations"))
    names: dict[str, tuple[str, tuple[str, ...]]] = {}
    for index, category in enumerate(categories):
        with blaming(f"{file}: categories[{index}]"):
            name, keypoints = shapes.named(category["name"]), tuple(map(shapes.named, category.get("keypoints") or ()))
            names[id_text(category["id"])] = name, keypoints
            pages.category_ids[name], pages.keypoint_names[name] = _id(category), keypoints

    found: dict[str, Page] = {}
    for index, image in enumerate(document["images"]):
        with blaming(f"{file}: images[{index}]"):
            if id_text(image["id"]) in found:
                raise ValueError(f"another image already has the id {image['id']!r}")
            size = shapes.stated_size(image.get("width"), image.get("height"))
            found[id_text(image["id"])] = pages.add(file, (str(image["file_name"]),), size, _id(image))

    # Some files number their annotations afresh in each image.
    tied = (entry for entry in entries if isinstance(entry, dict) and entry.get("parent_id") not in (None, -1))
    groups = shapes.roots({_key(entry, "id"): _key(entry, "parent_id") for entry in tied})
    source = pages.name(file)
    for index, entry in enumerate(entries):
        with pages.skipping(f"{source}: annotations[{index}]{field_of(entry, 'bbox')}") as place:
            if id_text(entry["image_id"]) not in found:
                raise ValueError(f"no image has the id {entry['image_id']!r}")
            if id_text(entry["category_id"]) not in names:
                raise ValueError(f"no category has the id {entry['category_id']!r}")
            name, keypoints = names[id_text(entry["category_id"])]
            group = groups.get(_key(entry, "id")) if groups else None
            crowd = shapes.is_set(entry.get("iscrowd")) or shapes.is_set(entry.get("ignore"))
            base = shapes.blank(name, place, shapes.scalars(entry.get("attributes")), group, crowd)
            found[id_text(entry["image_id"])].shapes.append(_shape(entry, base, keypoints, pages))


def _id(entry: dict[str, Any]) -> int | str:
    return entry["id"] if isinstance(entry["id"], int | str) else int(entry["id"])


def _key(entry: dict[str, Any], field: str) -> str:
    return f"{id_text(entry.get('image_id'))}/{id_text(entry.get(field, id(entry)))}"


def _shape(entry: dict[str, Any], base: Annotation, names: tuple[str, ...], pages: Pages) -> Annotation:
    keypoints: dict[str, Point] = {}
    pieces: list[list[Point]] = []
    if flat := entry.get("keypoints"):
        with pages.skipping(base.place, "keypoints"):
            names = names or tuple(map(str, range(len(flat) // 3)))
            keypoints = shapes.placed(names, shapes.numbers(flat, 3 * len(names)), 3)
    if isinstance(segmentation := entry.get("segmentation"), list) and segmentation:  # A mask has only its box.
        with pages.skipping(base.place, "polygons"):
            pieces = [shapes.pairs(piece) for piece in segmentation]
    box = shapes.numbers(entry["bbox"], 4) if entry.get("bbox") else [0, 0, 0, 0]
    if not any(box) and (points := [point for piece in pieces for point in piece] or list(keypoints.values())):
        box = list(shapes.bounds(points))
        pages.note("objects with points but no box, boxed round their points", base.place)
    elif not entry.get("bbox"):
        raise KeyError("bbox")
    outline = tuple(pieces[0]) if len(pieces) == 1 and len(pieces[0]) > 2 else None
    if outline:
        return shapes.drawn(base, (box[0], box[1], box[2], box[3]), keypoints, outline)
    return shapes.rectangle(base, box, 0 if pieces else shapes.exported_turn(base.attributes), keypoints)
