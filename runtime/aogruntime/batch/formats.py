"""Results as text, JSON lines and COCO. Each writer turns one image at a time into text, so output streams."""

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from aogruntime.batch.jobs import Job, Parsed
from aogruntime.graphs import Parse, State, rounded
from aogruntime.model import Model

_to_json = json.JSONEncoder(check_circular=False).encode


class Writer(Protocol):
    def image(self, job: Job, parsed: Parsed) -> str: ...

    def end(self) -> str:
        return ""


class Text(Writer):
    def image(self, job: Job, parsed: Parsed) -> str:
        count = len(parsed.objects)
        return "\n".join([f"{job.name}: {count} object{'s' * (count != 1)}", *map(describe, parsed.objects)]) + "\n"


class JsonLines(Writer):
    def __init__(self, run: str) -> None:
        self.run = run

    def image(self, job: Job, parsed: Parsed) -> str:
        picture = {"image": str(job.path), "image_id": job.id, **_frame(job)}
        picture |= {"width": parsed.width, "height": parsed.height, "run": self.run}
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

    def __init__(self, model: Model, category_ids: dict[str, int | str]) -> None:
        self.keypoint_order = model.parameters.keypoint_order
        self.ids = dict(category_ids or model.parameters.category_ids)
        fresh = (number for number in itertools.count(1) if number not in self.ids.values())
        for name in (*model.plan.labels.values(), *model.finds):
            if name not in self.ids:
                self.ids[name] = next(fresh)
        self.separator = "[\n"

    def image(self, job: Job, parsed: Parsed) -> str:
        picture = {"image_id": job.id, "file_name": str(job.path), **_frame(job)}
        items = [self._item(found, score, picture) for found, score in results_of(parsed.objects)]
        if not items:
            return ""
        text, self.separator = self.separator + _to_json(items)[1:-1], ",\n"
        return text

    def end(self) -> str:
        return "[]\n" if self.separator == "[\n" else "\n]\n"

    def _item(self, found: Parse, score: float, picture: dict[str, Any]) -> dict[str, Any]:
        category = found.label or found.node
        item = {
            **picture,
            "category_id": self.ids[category],
            "category": category,
            "bbox": rounded(found.box),
            "score": score,
        }
        if (names := self.keypoint_order.get(category)) and (points := found.keypoints):
            item["keypoints"] = [
                value for n in names for value in ((*rounded(points[n]), 2) if n in points else (0, 0, 0))
            ]
        if (outline := found.outline) and len(outline) > 2:
            item["segmentation"] = [[value for point in outline for value in rounded(point)]]
        return item


def writer(format: str, model: Model, category_ids: dict[str, int | str], run: str) -> Writer:
    return Coco(model, category_ids) if format == "coco" else JsonLines(run) if format == "jsonl" else Text()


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
