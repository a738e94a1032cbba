"""Samples as a folder of pictures with COCO labels."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from aogruntime.errors import AogError
from aogruntime.files import replacing
from aogruntime.graphs import Parse, rounded
from aogruntime.sampling import Sample
from aogruntime.structure import AndOrGraph

LABELS = "labels.json"
_HEAD = json.dumps({"info": {"description": "Drawn by aog sample"}})[:-1].encode()


def write_samples(samples: Iterable[Sample], graph: AndOrGraph, folder: Path) -> Path:
    """Earlier samples there are replaced, but no one's own labels are. Gives the labels file."""
    path, labels, images = folder / LABELS, _Labels(graph), []
    if path.exists():
        with path.open("rb") as old:
            if old.read(len(_HEAD)) != _HEAD:
                raise AogError(
                    f"{path} was not written by `aog sample`, and would be overwritten; choose another folder"
                )
    for number, sample in enumerate(samples, 1):
        name = f"sample-{number:04}.png"
        with replacing(folder / name) as file:
            sample.image.save(file, "PNG", compress_level=1)
            path.unlink(missing_ok=True)  # If the run is cut short, old labels must not describe new pictures.
        images.append({"id": number, "file_name": name, "width": sample.image.width, "height": sample.image.height})
        for parse in sample.graphs:
            labels.add(parse, number, None)
    with replacing(path) as file:
        file.write(_HEAD + b", " + json.dumps({"images": images, **labels.sections()}).encode()[1:] + b"\n")
    return path


class _Labels:
    def __init__(self, graph: AndOrGraph) -> None:
        self.graph = graph
        self.keypoints: dict[str, dict[str, None]] = {}
        """By category."""
        self.entries: list[tuple[str, dict[str, Any], dict[str, Any]]] = []

    def add(self, parse: Parse, image: int, parent: int | None) -> None:
        """An annotation for each label of the node and its cases. A found node without one goes by its name."""
        chain = self.graph.taken(parse.node, parse.case)
        found = [vertex.name for vertex in chain if vertex.name in self.graph.finds]
        categories: dict[str, dict[str, Any]] = {}
        # Segments form junctions and the like that no derivation lists, so labels of those would be incomplete.
        if found or not (chain[-1].geometric and chain[-1].links):
            for vertex in chain:
                if vertex.label is not None:
                    categories.setdefault(vertex.label, {}).update(vertex.attributes)
        is_line = bool(parse.outline and len(parse.outline) == 2)
        points = dict(zip(("start", "end"), parse.outline or (), strict=False)) if is_line else parse.keypoints
        for category, attributes in (categories or {name: {} for name in found[:1]}).items():
            entry = {"id": len(self.entries) + 1, "image_id": image, "bbox": rounded(parse.box), "iscrowd": 0}
            entry["area"] = rounded(parse.box[2] * parse.box[3])
            entry |= {"attributes": attributes} if attributes else {}
            entry |= {"parent_id": parent} if parent else {}
            if parse.outline and not is_line:
                entry["segmentation"] = [[rounded(value) for point in parse.outline for value in point]]
            self.keypoints.setdefault(category, {}).update(dict.fromkeys(points))
            self.entries.append((category, entry, points))
        whole = len(self.entries) if categories else parent
        for part in parse.parts.values():
            self.add(part, image, whole)

    def sections(self) -> dict[str, list[dict[str, Any]]]:
        ids = {name: number for number, name in enumerate(sorted(self.keypoints), 1)}
        annotations = []
        for category, entry, points in self.entries:
            triples = (
                (*rounded(points[name]), 2) if name in points else (0, 0, 0) for name in self.keypoints[category]
            )
            flat = [value for triple in triples for value in triple]
            annotations.append(
                entry
                | {"category_id": ids[category]}
                | ({"keypoints": flat, "num_keypoints": len(points)} if flat else {})
            )
        categories = [{"id": ids[name], "name": name, "keypoints": list(self.keypoints[name])} for name in ids]
        return {"categories": categories, "annotations": annotations}
