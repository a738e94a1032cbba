"""Results as text, JSON lines and COCO. Each writer turns one image at a time into text, so output streams."""

import itertools
import json
from collections import ChainMap
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from aogruntime.batch.jobs import Job, Parsed
from aogruntime.graphs import Parse, State
from aogruntime.model import Model
from aogruntime.wording import counted, printable

_POINT = "%.2f, %.2f"
_BOX, _KEYPOINT = f"{_POINT}, {_POINT}", f"{_POINT}, 2"
_to_json = json.JSONEncoder(check_circular=False).encode


class Writer(Protocol):
    def image(self, job: Job, parsed: Parsed) -> str: ...

    def end(self) -> str:
        return ""


class Text(Writer):
    def image(self, job: Job, parsed: Parsed) -> str:
        heading = f"{printable(job.name)}: {counted(len(parsed.objects), 'object')}"
        return "\n".join([heading, *map(describe, parsed.objects)]) + "\n"


class JsonLines(Writer):
    def __init__(self, run: str) -> None:
        self.run = run

    def image(self, job: Job, parsed: Parsed) -> str:
        picture = {"image": str(job.path), "image_id": job.id, **_frame(job)}
        picture |= {"width": parsed.width, "height": parsed.height, "run": self.run}
        picture |= {"drawing": job.drawing.name} if job.drawing else {}
        return _to_json(picture | {"objects": [found.to_dict() for found in parsed.objects]}) + "\n"


def _frame(job: Job) -> dict[str, float]:
    return {name: value for name, value in (("frame", job.frame), ("seconds", job.seconds)) if value is not None}


def describe(found: Parse) -> str:
    """One object as an indented tree."""
    lines = [f"{_name(found)} {found.probability:.3f} {_place(found)}, found by {'+'.join(found.found_by)}"]
    lines[0] += "" if found.calibrated else " (uncalibrated)"
    if evidence := found.evidence:
        terms = ", ".join(f"{name} {getattr(evidence, name):+.1f}" for name in ("alpha", "beta", "gamma", "prior"))
        lines.append(f"  score {found.score:+.1f}: {terms}")
    return "\n".join([*lines, *_below(found, "  ")])


def _below(found: Parse, indent: str) -> Iterator[str]:
    if found.evidence and (shown := {**({"outline": found.outline} if found.outline else {}), **found.values}):
        yield indent + ", ".join(f"{name} {_short(value)}" for name, value in shown.items())
    members = [*found.parts.items(), *([("(context)", found.context)] if found.context else [])]
    width = max((len(f"{slot}: {_name(member)}") for slot, member in members), default=0)
    for slot, member in members:
        yield f"{indent}{f'{slot}: {_name(member)}':{width}}  {member.state:9} {_place(member)}"
        yield from _below(member, indent + "  ")


def _short(value: Any) -> str:
    return f"({', '.join(map(_short, value))})" if isinstance(value, tuple) else f"{round(value, 1):g}"


def _name(found: Parse) -> str:
    return f"{found.node}[{found.case}]" if found.case else found.node


def _place(found: Parse) -> str:
    x, y, width, height = map(round, found.box)
    return f"at ({x}, {y}) {width}x{height}" + (f" turned {found.angle:+.0f}deg" if abs(found.angle) >= 5 else "")


class Coco(Writer):
    """A COCO results list. Categories have the ids of the input's labels, or else those of the training labels."""

    def __init__(self, models: Sequence[Model], category_ids: dict[str, int | str]) -> None:
        self.keypoint_order = ChainMap(*(model.parameters.keypoint_order for model in models))
        self.ids = dict(category_ids or models[0].parameters.category_ids)
        fresh = (number for number in itertools.count(1) if number not in self.ids.values())
        for name in (name for model in models for name in (*model.plan.labels.values(), *model.finds)):
            if name not in self.ids:
                self.ids[name] = next(fresh)
        self.categories = {name: _members({"category_id": id, "category": name}) for name, id in self.ids.items()}
        self.separator = "[\n"

    def image(self, job: Job, parsed: Parsed) -> str:
        picture = _members({"image_id": job.id, "file_name": str(job.path), **_frame(job)})
        items = [f"{{{picture}, {self._item(found, score)}}}" for found, score in results_of(parsed.objects)]
        if not items:
            return ""
        text, self.separator = self.separator + ", ".join(items), ",\n"
        return text

    def end(self) -> str:
        return "[]\n" if self.separator == "[\n" else "\n]\n"

    def _item(self, found: Parse, score: float) -> str:
        """Formatted directly: rounding each number and then printing it takes three times as long."""
        category = found.label or found.node
        item = f'{self.categories[category]}, "bbox": [{_BOX % found.box}], "score": {float(score)!r}'
        if (names := self.keypoint_order.get(category)) and (points := found.keypoints):
            placed = [_KEYPOINT % points[name] if name in points else "0, 0, 0" for name in names]
            item += f', "keypoints": [{", ".join(placed)}]'
        if (outline := found.outline) and len(outline) > 2:
            item += f', "segmentation": [[{", ".join([_POINT % point for point in outline])}]]'
        return item


def _members(values: dict[str, Any]) -> str:
    """A JSON object without its braces."""
    return _to_json(values)[1:-1]


def writer(format: str, models: Sequence[Model], category_ids: dict[str, int | str], run: str) -> Writer:
    return Coco(models, category_ids) if format == "coco" else JsonLines(run) if format == "jsonl" else Text()


def results_of(objects: Sequence[Parse], with_parts: bool = True) -> Iterator[tuple[Parse, float]]:
    """Objects and their seen, labelled parts, with the scores that they have in COCO results."""
    shared = set[object]()
    for found in objects:
        yield found, found.probability
        for part in _labelled_parts(found) if with_parts else ():
            if (key := (part.label, part.box)) not in shared:
                shared.add(key)
                yield part, found.probability * part.probability


def _labelled_parts(found: Parse) -> Iterator[Parse]:
    for part in found.parts.values():
        if part.label and part.state is State.SEEN:
            yield part
        yield from _labelled_parts(part)
