"""Results as text, JSON lines and COCO. Each writer turns one image at a time into text, so output streams."""

import itertools
import json
from collections.abc import Iterator
from typing import Any, Protocol

from aogruntime.batch.jobs import Job, Parsed
from aogruntime.graphs import Parse, State, rounded
from aogruntime.model import Model


class Writer(Protocol):
    def image(self, job: Job, parsed: Parsed) -> str: ...

    def end(self) -> str:
        return ""


class Text(Writer):
    def image(self, job: Job, parsed: Parsed) -> str:
        count = len(parsed.objects)
        return "\n".join([f"{job.path}: {count} object{'s' * (count != 1)}", *map(describe, parsed.objects)]) + "\n"


class JsonLines(Writer):
    def image(self, job: Job, parsed: Parsed) -> str:
        picture = {"image": str(job.path), "image_id": job.id, "width": parsed.width, "height": parsed.height}
        return json.dumps(picture | {"objects": [found.to_dict() for found in parsed.objects]}) + "\n"


PLAIN: dict[str, Writer] = {"text": Text(), "jsonl": JsonLines()}


def describe(found: Parse) -> str:
    """One object as an indented tree."""
    lines = [f"{_name(found)} {found.probability:.3f} {_place(found)}, found by {'+'.join(found.found_by)}"]
    if evidence := found.evidence:
        terms = ", ".join(f"{name} {getattr(evidence, name):+.1f}" for name in ("alpha", "beta", "gamma", "prior"))
        lines.append(f"  score {found.score:+.1f}: {terms}")
    return "\n".join([*lines, *_below(found, "  ")])


def _below(found: Parse, indent: str) -> Iterator[str]:
    members = [*found.parts.items(), *([("(context)", found.context)] if found.context else [])]
    width = max((len(f"{slot}: {_name(member)}") for slot, member in members), default=0)
    for slot, member in members:
        yield f"{indent}{f'{slot}: {_name(member)}':{width}}  {member.state:9} {_place(member)}"
        yield from _below(member, indent + "  ")


def _name(found: Parse) -> str:
    return f"{found.node}[{found.case}]" if found.case else found.node


def _place(found: Parse) -> str:
    x, y, width, height = map(round, found.box)
    return f"at ({x}, {y}) {width}x{height}" + (f" turned {found.angle:+.0f}deg" if abs(found.angle) >= 5 else "")


class Coco(Writer):
    """A COCO results list. Categories have the ids of the input's labels, or else those of the training labels."""

    def __init__(self, model: Model, category_ids: dict[str, int | str]) -> None:
        self.keypoint_order = model.parameters.keypoint_order
        self.ids = dict(category_ids or model.parameters.category_ids)
        fresh = (number for number in itertools.count(1) if number not in self.ids.values())
        for name in (*model.plan.labels.values(), *model.finds):
            if name not in self.ids:
                self.ids[name] = next(fresh)
        self.separator = "[\n"

    def image(self, job: Job, parsed: Parsed) -> str:
        text = []
        for item in (item for found in parsed.objects for item in self._items(found, 1.0)):
            text += [self.separator, json.dumps({"image_id": job.id, "file_name": str(job.path), **item})]
            self.separator = ",\n"
        return "".join(text)

    def end(self) -> str:
        return "[]\n" if self.separator == "[\n" else "\n]\n"

    def _items(self, found: Parse, whole: float) -> Iterator[dict[str, Any]]:
        """`whole` is the probability of the object to which this node belongs."""
        if found.evidence or (found.label and found.state is State.SEEN):
            category = found.label or found.node
            item: dict[str, Any] = {"category_id": self.ids[category], "category": category, "bbox": rounded(found.box)}
            item["score"] = whole * found.probability
            if found.keypoints and (names := self.keypoint_order.get(category)):
                placed = (found.keypoints.get(name) for name in names)
                item["keypoints"] = [
                    value for point in placed for value in ((*rounded(point), 2) if point else (0, 0, 0))
                ]
            yield item
        for part in found.parts.values():
            yield from self._items(part, found.probability if found.evidence else whole)
