"""The outcome of an evaluation, as objects, text and JSON values."""

from pathlib import Path
from typing import Any

import attrs
from attrs import field, frozen

from aogruntime.evaluation.curves import Ranking
from aogruntime.evaluation.matching import Rule
from aogruntime.graphs import Point, rounded
from aogruntime.wording import counted, printable

Box = tuple[float, float, float, float]
_HEADER = "", "labels", "found", "false", "precision", "recall", "AP", "strict AP", "centre off"


@frozen
class Shape:
    box: Box
    outline: tuple[Point, ...] | None = None


@frozen
class Mistake:
    image: Path
    label: Shape | None
    """The label that was missed, or the one nearest to a false alarm."""
    result: Shape | None
    """The false alarm, or the result nearest to a miss."""
    probability: float | None
    cause: str
    """For a miss: not proposed, too unsure, misplaced or shared. Otherwise: background, misplaced or duplicate."""

    def to_dict(self) -> dict[str, Any]:
        label, result = (shape and rounded(shape.box) for shape in (self.label, self.result))
        return attrs.asdict(self, recurse=False) | {"image": str(self.image), "label": label, "result": result}


@frozen
class Category:
    """Counts and errors are at the threshold. A figure that the labels cannot give is None."""

    is_part: bool
    matched_by: Rule
    objects: int
    found: int
    false_alarms: int | None
    precision: float | None
    recall: float | None
    average_precision: float | None
    strict_average_precision: float | None
    """The mean over overlaps from 0.5 to 0.95: COCO's headline figure."""
    centre_error: float | None
    """The mean distance from a found label's centre to its result's, as a share of the root of the label's area."""
    keypoint_error: float | None
    """The same for keypoints, of which none counts for more than 0.25."""
    keypoint_errors: dict[str, float]
    worst_misses: tuple[Mistake, ...] = field(repr=False)
    worst_false_alarms: tuple[Mistake, ...] = field(repr=False)
    ranking: Ranking = field(repr=False, eq=False)

    def to_dict(self) -> dict[str, Any]:
        plain = attrs.asdict(self, recurse=False, filter=attrs.filters.exclude("ranking"))
        return plain | {
            "worst_false_alarms": [each.to_dict() for each in self.worst_false_alarms],
            "worst_misses": [each.to_dict() for each in self.worst_misses],
            "precision_by_recall": None if self.average_precision is None else self.ranking.precisions().tolist(),
        }


@frozen
class Evaluation:
    images: int
    threshold: float
    overlap: float
    distance: float
    partial: bool
    categories: dict[str, Category]
    unlabelled: tuple[str, ...]
    """What the model also reports, but the labels do not know."""

    def to_dict(self) -> dict[str, Any]:
        categories = {name: each.to_dict() for name, each in self.categories.items()}
        return attrs.asdict(self, recurse=False) | {"categories": categories, "unlabelled": list(self.unlabelled)}

    def __str__(self) -> str:
        rules = {
            "box": f"boxes match at an overlap of {self.overlap:g}",
            "outline": f"outlines match at an overlap of {self.overlap:g}",
            "centre": f"centres match within {self.distance:g} px",
        }
        used = dict.fromkeys(rules[each.matched_by] for each in self.categories.values())
        lines = [f"{counted(self.images, 'image')}, threshold {self.threshold:g}; {', '.join(used)}", ""]
        rows: list[tuple[str, ...]] = [_HEADER]
        for name, each in self.categories.items():
            shares = each.precision, each.recall, each.average_precision, each.strict_average_precision
            counts = ("-" if count is None else str(count) for count in (each.objects, each.found, each.false_alarms))
            rows.append((name + " (part)" * each.is_part, *counts, *map(_percent, (*shares, each.centre_error))))
        lines += _table(rows)
        for name, each in self.categories.items():
            if each.keypoint_errors:
                lines += ["", f"Keypoints of {name} are off by {_percent(each.keypoint_error)} of its size:"]
                lines += _table([(f"  {point}", _percent(error)) for point, error in each.keypoint_errors.items()])
        if self.partial:
            lines += ["", "The labels are partial, so false alarms, precision and AP are unknown."]
        if self.unlabelled:
            lines += ["", f"Not in the labels, so not scored: {', '.join(self.unlabelled)}"]
        return "\n".join(map(printable, lines))


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _table(rows: list[tuple[str, ...]]) -> list[str]:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows]
