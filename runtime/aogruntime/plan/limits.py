"""How large a grammar may be. The linter holds grammars to these limits, and validation holds models to them."""

from collections.abc import Iterable, Iterator, Mapping
from graphlib import TopologicalSorter

MAX_DEPTH = 32
MAX_PARSE_NODES = 5000
"""A shared node counts each time."""
MAX_STEPS = 100_000
MAX_PARTS = 12
"""From here on, of one geometric node."""
MAX_SUBSETS = 256
MAX_KEEP = 1000
MAX_TERMS = 2000
"""From here on, of one measure with its `let`s written out."""
MAX_NESTING = 60


def oversize(children: Mapping[str, Iterable[str]]) -> Iterator[tuple[str, str]]:
    """The lowest node that is too deep or too large, if any is, and what is wrong with it."""
    depth: dict[str, int] = {}
    size: dict[str, int] = {}
    for name in TopologicalSorter(children).static_order():
        depth[name] = 1 + max((depth[child] for child in children.get(name, ())), default=0)
        size[name] = 1 + sum(size[child] for child in children.get(name, ()))
        if depth[name] > MAX_DEPTH:
            yield name, f"`{name}` nests more than {MAX_DEPTH} nodes deep"
            return
        if size[name] > MAX_PARSE_NODES:
            yield name, f"a parse of `{name}` would hold over {MAX_PARSE_NODES:,} nodes"
            return
