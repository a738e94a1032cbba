"""How the checks refuse."""

from collections.abc import Hashable, Sequence


def demand(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def demand_within(low: float, value: float, high: float, what: str) -> None:
    if not low <= value <= high:
        raise ValueError(f"{what} must be from {low:g} to {high:g}, and is {value:g}")


def demand_distinct(names: Sequence[Hashable], what: str) -> None:
    if not 0 < len(names) == len(set(names)):
        raise ValueError(f"{what} are missing or repeated")
