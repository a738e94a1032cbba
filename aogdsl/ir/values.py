"""The types of option values, with their units. Each reader returns a plain value or raises `BadValue`."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

from aogdsl.diagnostics import Problem, did_you_mean, listing
from aogdsl.ir import ANY_ANGLE, Degrees, Reference
from aogdsl.syntax import tree
from aogruntime.plan.terms import Scalar

T = TypeVar("T")
Reader = Callable[[tree.Value], T]

_DEGREES_IN = {"deg": 1.0, "rad": 180 / math.pi}
_MEANINGS = {"": "a plain number", "px": "a length", "deg": "an angle", "rad": "an angle"}


class BadValue(Exception):
    def __init__(self, code: str, message: str, at: tree.Syntax, hint: str | None = None) -> None:
        self.problem = Problem(code, message, at.span, hint)


def _quantity(value: tree.Value, units: tuple[str, ...]) -> tree.Number:
    wanted = _MEANINGS[units[0]]
    if not isinstance(value, tree.Number):
        raise BadValue("wrong-type", f"expected {wanted}", value)
    if value.unit not in units:
        found = _MEANINGS.get(value.unit, f"the unknown unit `{value.unit}`")
        hint = f"write {listing(f'{value.value:g}{unit}' for unit in units)}" if units[0] else "it takes no unit"
        raise BadValue("wrong-unit", f"expected {wanted}, found {found}", value, hint)
    return value


def number(low: float, high: float, unit: str = "") -> Reader[float]:
    def read(value: tree.Value) -> float:
        amount = _quantity(value, (unit,)).value
        if not low <= amount <= high:
            raise BadValue("out-of-range", f"{amount:g}{unit} is not between {low:g}{unit} and {high:g}{unit}", value)
        return amount

    return read


def whole(low: int, high: int, unit: str = "") -> Reader[int]:
    def read(value: tree.Value) -> int:
        amount = number(low, high, unit)(value)
        if amount != int(amount):
            raise BadValue("wrong-type", "expected a whole number", value)
        return int(amount)

    return read


def angle(value: tree.Value) -> float:
    quantity = _quantity(value, ("deg", "rad"))
    degrees = quantity.value * _DEGREES_IN[quantity.unit]
    if abs(degrees) > 360.5:
        hint = f"did you mean `{quantity.value:g}deg`?" if quantity.unit == "rad" else None
        raise BadValue("out-of-range", "this is more than a full turn", value, hint)
    return degrees


def angles(value: tree.Value) -> Degrees:
    """One angle, a range or `any`."""
    if isinstance(value, tree.Name) and value.text == "any":
        return ANY_ANGLE
    if isinstance(value, tree.Number):
        return angle(value), angle(value)
    if not isinstance(value, tree.Range):
        raise BadValue("wrong-type", "expected an angle, a range of angles or `any`", value, "as in `-20deg..20deg`")
    low, high = angle(value.low), angle(value.high)
    if low > high:
        raise BadValue("out-of-range", "this range is empty", value, "put the smaller angle first")
    return ANY_ANGLE if high - low >= 360 else (low, high)


def string(value: tree.Value) -> str:
    if not isinstance(value, tree.String):
        hint = f'write "{value.text}"' if isinstance(value, tree.Name) else None
        raise BadValue("wrong-type", "expected a quoted string", value, hint)
    return value.text


def reference(value: tree.Value | tree.Expression) -> Reference:
    if not isinstance(value, tree.Name):
        hint = "write it without quotes" if isinstance(value, tree.String) else None
        raise BadValue("wrong-type", "expected a name", value, hint)
    return Reference(value.span, value.text)


def attribute(value: tree.Value) -> Scalar:
    if isinstance(value, tree.Name) and value.text in ("true", "false"):
        return value.text == "true"
    return number(-1e15, 1e15)(value) if isinstance(value, tree.Number) else string(value)


def several(read: Reader[T], fewest: int = 1, most: float = math.inf) -> Reader[tuple[T, ...]]:
    """Values in brackets. One alone needs none."""

    def read_all(value: tree.Value) -> tuple[T, ...]:
        items = value.items if isinstance(value, tree.Group) else (value,)
        if not fewest <= len(items) <= most:
            count = f"{fewest}" if fewest == most else f"{fewest} or {most}"
            raise BadValue("wrong-type", f"expected {count} value{'s' * (most > 1)}, found {len(items)}", value)
        return tuple(map(read, items))

    return read_all


def read_options(
    options: tree.Options, readers: dict[str, Reader[Any]], owner: str, problems: list[Problem]
) -> dict[str, Any]:
    """The options that are right. Each that is not adds a problem."""
    values, seen = {}, set()
    for option in options:
        key = option.key.text
        try:
            if key not in readers:
                hint = did_you_mean(key, readers) or f"it takes {listing(readers, 'and')}"
                raise BadValue("unknown-option", f"{owner} has no option `{key}`", option.key, hint)
            if key in seen:
                raise BadValue("duplicate-statement", f"`{key}` is given twice", option.key)
            seen.add(key)
            values[key] = readers[key](option.value)
        except BadValue as bad:
            problems.append(bad.problem)
    return values
