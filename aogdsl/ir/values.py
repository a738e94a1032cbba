"""The types of option values, with their units. Each reader returns a plain value or raises `BadValue`."""

import math
from collections.abc import Callable, Container
from typing import Any, TypeVar

from aogdsl.diagnostics import Edit, Problem, did_you_mean, listing
from aogdsl.ir import ANY_ANGLE, Degrees, Reference
from aogdsl.syntax import tree
from aogruntime.plan.terms import Scalar

T = TypeVar("T")
Reader = Callable[[tree.Value], T]

_DEGREES_IN = {"deg": 1.0, "rad": 180 / math.pi}
_MEANINGS = {"": "a plain number", "px": "a length", "deg": "an angle", "rad": "an angle"}
_SPELLINGS = {
    **dict.fromkeys(("px", "pixel", "pixels"), "px"),
    **dict.fromkeys(("deg", "°", "degree", "degrees"), "deg"),
    **dict.fromkeys(("rad", "radian", "radians"), "rad"),
}


class BadValue(Exception):
    def __init__(
        self, code: str, message: str, at: tree.Syntax, hint: str | None = None, fix: Edit | None = None
    ) -> None:
        self.problem = Problem(code, message, at.span, hint, fix=fix)


def respelt_unit(number: tree.Number, wanted: Container[str]) -> Edit | None:
    """The fix for another spelling of a wanted unit."""
    unit = _SPELLINGS.get(number.unit.lower())
    end, written = number.span.end_point, number.span.text
    if unit is None or unit not in wanted or not written.endswith(number.unit):
        return None
    return Edit(end._replace(column=end.column - len(number.unit)), unit)


def _quantity(value: tree.Value, units: tuple[str, ...]) -> tree.Number:
    wanted = _MEANINGS[units[0]]
    if not isinstance(value, tree.Number):
        raise BadValue("wrong-type", f"expected {wanted}", value)
    if value.unit not in units:
        found = _MEANINGS.get(value.unit, f"the unknown unit `{value.unit}`")
        hint = f"write {listing(f'{value.value:g}{unit}' for unit in units)}" if units[0] else "it takes no unit"
        lacks_px = units == ("px",) and not value.unit and value.value > 1  # A fraction was not meant as pixels.
        fix = Edit(value.span.end_point, "px") if lacks_px else respelt_unit(value, units)
        raise BadValue("wrong-unit", f"expected {wanted}, found {found}", value, hint, fix)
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
        is_word = isinstance(value, tree.Name) and value.span.text == value.text
        fix = Edit(value.span, f'"{value.span.text}"') if is_word else None
        raise BadValue("wrong-type", "expected a quoted string", value, fix and f"write {fix.text}", fix)
    return value.text


def reference(value: tree.Value | tree.Expression) -> Reference:
    if not isinstance(value, tree.Name):
        is_word = isinstance(value, tree.String) and value.text.isascii() and value.text.isidentifier()
        fix = Edit(value.span, value.span.text[1:-1]) if is_word else None
        raise BadValue("wrong-type", "expected a name", value, fix and "write it without quotes", fix)
    return Reference(value.span, value.text)


def slot_path(value: tree.Expression) -> Reference:
    """A slot, or one inside another, as in `head.eye`."""
    inner, owner = [], value
    while isinstance(owner, tree.Attribute):
        inner.append(owner.name.text)
        owner = owner.owner
    return Reference(value.span, ".".join([reference(owner).name, *reversed(inner)]))


def attribute(value: tree.Value) -> Scalar:
    if isinstance(value, tree.Name) and value.text in ("true", "false"):
        return value.text == "true"
    if isinstance(value, tree.Name) and (flag := value.text.lower()) in ("true", "false"):
        raise BadValue(
            "wrong-type", "expected a number, a quoted string, `true` or `false`", value, f"did you mean `{flag}`?"
        )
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
