"""A grammar in the making. Its names are still words from the labels."""

from attrs import Factory, define

from aogruntime.learning.scenes import Example, Scene

Members = list[tuple[Scene, Example]]


@define(eq=False)
class Slot:
    words: str
    node: "Node"
    mirror: bool = False
    optional: bool = False
    keypoints: tuple[str, ...] = ()
    at: tuple[float, float] | None = None
    size: tuple[float, ...] = ()
    turns: bool = False
    remark: str = ""
    """A comment above it."""


@define(eq=False)
class Node:
    words: str
    label: str | None = None
    axis: tuple[str, str] | None = None
    tilt: int = 0
    """Degrees to each side. 180 is any rotation."""
    two_way: bool = False
    """Some examples are mirror images of the others."""
    slots: list[Slot] = Factory(list)
    remarks: dict[str, str] = Factory(dict)
    """Comments, by the keyword of the statement that they explain."""
