"""What steps are made of."""

import itertools
from typing import Literal, get_args

from attrs import field, frozen

Process = Literal["alpha", "beta", "gamma"]
PROCESSES: tuple[Process, ...] = get_args(Process)
PROCESS_SUBSETS = tuple(frozenset(each) for count in (1, 2, 3) for each in itertools.combinations(PROCESSES, count))
Scalar = bool | int | float | str


@frozen(kw_only=True)
class Step:
    origin: str = field(eq=False)
    """The statement that asked for this step, as file:line:column."""


@frozen
class Edge:
    """A decomposition edge. Its parameters are stored under `key`."""

    parent: str
    slot: str
    node: str
    mirrored: bool = False
    optional: bool = False

    @property
    def key(self) -> str:
        return f"{self.parent}.{self.slot}"


@frozen
class Branch:
    """A switching edge."""

    name: str
    node: str
    mirrored: bool = False


def relation_key(node: str, slots: tuple[str, str]) -> str:
    return f"{node}.{slots[0]}~{slots[1]}"
