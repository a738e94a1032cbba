"""Measures: the expressions of `let`, `require`, `relate` and `outline`, and the one table of their functions.

The type checker, the runtime and the manual all draw on the table. Lengths are in pixels and angles in degrees.
"""

from collections.abc import Iterator

from attrs import frozen


@frozen(cache_hash=True)
class Constant:
    value: float


@frozen(cache_hash=True)
class Read:
    """A value of a part: its slot, the slots below that, and the value's name. A segment's own is `LINE`."""

    path: tuple[str, ...]


@frozen(cache_hash=True)
class Call:
    function: str
    arguments: "tuple[Measure, ...]"


Measure = Constant | Read | Call
LINE, CENTRE, WIDTH, OUTLINE = "(line)", "centre", "width", "outline"


def walk(measure: Measure) -> Iterator[Measure]:
    """The measure and all inside it, each once."""
    seen, pending = {measure}, [measure]
    while pending:
        yield (item := pending.pop())
        fresh = [each for each in dict.fromkeys(item.arguments) if each not in seen] if isinstance(item, Call) else []
        seen.update(fresh)
        pending += fresh


def slots_in(measure: Measure) -> frozenset[str]:
    return frozenset(item.path[0] for item in walk(measure) if isinstance(item, Read))


@frozen
class Function:
    signatures: tuple[str, ...]
    """Each is the argument types, then `->`, then the result's. A bar parts alternatives."""
    meaning: str
    cost: int = 1
    """Roughly, next to a subtraction. Cheap limits are checked first."""


def _for_quantities(signature: str) -> tuple[str, ...]:
    return tuple(signature.replace("Q", quantity) for quantity in ("length", "angle", "number"))


FUNCTIONS = {
    "distance": Function(("point|segment point|segment -> length",), "The nearest approach.", 3),
    "gap": Function(
        ("segment segment -> length",), "Sideways, from the first's line to where the second runs beside it.", 3
    ),
    "offset": Function(("segment point -> length",), "From the segment's line to the point; positive on its right.", 2),
    "along": Function(("segment point -> length",), "How far past the segment's start the point lies.", 2),
    "angle": Function(("segment segment -> angle",), "Between their directions, from 0 to 180.", 5),
    "turn": Function(("segment segment -> angle",), "From the first's direction to the second's, from -180 to 180.", 5),
    "heading": Function(("segment -> angle",), "Its direction on screen, from -180 to 180; 0 points right.", 5),
    "overlap": Function(("segment segment -> number",), "The share of the shorter that runs beside the longer.", 3),
    "crossing": Function(("segment segment -> point",), "Where their lines cross. Undefined if they are parallel.", 3),
    "line": Function(("point point -> segment",), "From the first point to the second."),
    "ray": Function(("point segment length -> segment",), "From the point, so far in the segment's direction.", 3),
    "middle": Function(("point point -> point",), "Halfway between them."),
    "support": Function(("segment|outline -> number",), "The share of it that lies on detected segments.", 30),
    "size": Function(("outline -> length",), "The root of its area.", 3),
    "coverage": Function(("outline -> number",), "Its area over the picture's.", 3),
    "convexity": Function(("outline -> angle",), "Its least clockwise turn at a corner; above 0 if it is convex.", 15),
    "abs": Function(_for_quantities("Q -> Q"), "Without its sign."),
    "min": Function(_for_quantities("Q Q -> Q"), "The smaller."),
    "max": Function(_for_quantities("Q Q -> Q"), "The larger."),
}
OPERATORS = {
    "+": Function((*_for_quantities("Q Q -> Q"), "point vector -> point", "vector vector -> vector"), "Sum."),
    "-": Function(
        (*_for_quantities("Q Q -> Q"), "point point -> vector", "point vector -> point", "vector vector -> vector"),
        "Difference.",
    ),
    "*": Function(
        (
            *_for_quantities("number Q -> Q"),
            *_for_quantities("Q number -> Q"),
            "number vector -> vector",
            "vector number -> vector",
        ),
        "Product.",
    ),
    "/": Function(
        (*_for_quantities("Q number -> Q"), *_for_quantities("Q Q -> number"), "vector number -> vector"), "Quotient."
    ),
    "<": Function(_for_quantities("Q Q -> truth"), "Less."),
    "<=": Function(_for_quantities("Q Q -> truth"), "Less or equal."),
}
SEGMENT_ATTRIBUTES = {
    "start": Function(("segment -> point",), "Where it starts."),
    "end": Function(("segment -> point",), "Where it ends."),
    "centre": Function(("segment -> point",), "Its middle."),
    "length": Function(("segment -> length",), "Its length.", 2),
}
INTERNAL = {
    "else": Function((), "The first if it is defined, else the second."),
    "outline": Function((), "The polygon through the points."),
}
ALL_FUNCTIONS = FUNCTIONS | OPERATORS | SEGMENT_ATTRIBUTES | INTERNAL


def cost(measure: Measure) -> int:
    return sum(ALL_FUNCTIONS[item.function].cost for item in walk(measure) if isinstance(item, Call))


def show(measure: Measure, names: dict[Measure, str] | None = None) -> str:
    """The measure as text. Those in `names` go by their name."""
    if names and measure in names:
        return names[measure]
    match measure:
        case Constant(value):
            return f"{value:g}"
        case Read(path):
            return ".".join(name for name in path if name != LINE)
        case Call(function, arguments):
            shown = [show(argument, names) for argument in arguments]
            if function in SEGMENT_ATTRIBUTES:
                return f"{shown[0]}.{function}"
            if function in ("<", "<="):
                return f"{shown[0]} {function} {shown[1]}"
            return (
                f"({shown[0]} {function} {shown[1]})"
                if function in (*OPERATORS, "else")
                else f"{function}({', '.join(shown)})"
            )
