"""Parse graphs: the answer to a parse."""

from enum import StrEnum
from typing import Any

from attrs import Factory, frozen

from aogruntime.plan.terms import Process

Point = tuple[float, float]


class State(StrEnum):
    SEEN = "seen"
    """Its own image evidence supports it."""
    PREDICTED = "predicted"
    """Placed by its parent, but too small to check or outside the picture."""
    MISSING = "missing"
    """Looked for where it should be, and not found. The box says where."""


@frozen
class Evidence:
    """Log odds from each process. They add up to the score."""

    alpha: float
    beta: float
    gamma: float
    prior: float


@frozen
class Parse:
    """An object, or one of its parts, or its context. Coordinates are pixels of the image as a viewer shows it."""

    node: str
    label: str | None
    state: State
    box: tuple[float, float, float, float]
    """Upright: x, y, width, height."""
    angle: float
    """Degrees, clockwise on screen."""
    corners: tuple[Point, Point, Point, Point]
    """Of the turned box, clockwise from its own top left."""
    mirrored: bool
    score: float
    probability: float
    """For a part or a context, from its own evidence alone and at even prior odds."""
    case: str | None
    """The Or-case taken. Nested choices are joined by dots."""
    parts: dict[str, "Parse"]
    keypoints: dict[str, Point]
    """Its own and those of all its parts."""
    context: "Parse | None" = None
    evidence: Evidence | None = None
    """Only objects have it."""
    found_by: tuple[Process, ...] = ()
    """The processes that proposed the object."""
    values: dict[str, Any] = Factory(dict)
    """Its `let`s: numbers, points (x, y), and segments as two points. Lengths are pixels and angles degrees."""
    outline: tuple[Point, ...] | None = None
    """Its polygon, or a segment's two ends."""
    calibrated: bool = True
    """False if no labels taught the model what its scores mean."""

    @property
    def summary(self) -> str:
        """One line: the node, its probability and its box."""
        x, y, width, height = map(round, self.box)
        name = f"{self.node}[{self.case}]" if self.case else self.node
        return f"{name} {self.probability:.3f} at ({x}, {y}) {width}x{height}"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """How IPython prints it, above all in a list."""
        printer.text(f"<{self.summary}>")

    def _repr_svg_(self) -> str:
        from aogruntime.drawing.parse_graph import parse_drawing

        return parse_drawing(self).svg

    def to_dict(self) -> dict[str, Any]:
        """The parse as JSON values."""
        plain: dict[str, Any] = {
            "node": self.node,
            "label": self.label,
            "state": self.state.value,
            "box": rounded(self.box),
            "angle": round(self.angle, 2),
            "corners": rounded(self.corners),
            "mirrored": self.mirrored,
            "score": self.score,
            "probability": self.probability,
            "case": self.case,
            "keypoints": {name: rounded(point) for name, point in self.keypoints.items()},
            "parts": {slot: part.to_dict() for slot, part in self.parts.items()},
        }
        if self.values:
            plain["values"] = {name: rounded(value) for name, value in self.values.items()}
        if self.outline:
            plain["outline"] = rounded(self.outline)
        if self.evidence:
            plain["calibrated"] = self.calibrated
            plain["evidence"] = {name: getattr(self.evidence, name) for name in ("alpha", "beta", "gamma", "prior")}
            plain["found_by"] = list(self.found_by)
        if self.evidence or self.context:
            plain["context"] = self.context and self.context.to_dict()
        return plain


def rounded(value: Any) -> Any:
    """Numbers to two places, and tuples of them as lists."""
    if not isinstance(value, tuple):
        return round(value, 2)
    return [rounded(each) if isinstance(each, tuple) else round(each, 2) for each in value]
