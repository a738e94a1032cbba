"""A part is too small to be seen, unless its object is over 300 px wide or, with `--data`, in any of the examples.

A part counts only where it is at least 0.55 times as wide as its detector's window. Below that it is `predicted`, and
adds nothing to the score. The sizes of nested parts multiply. A window that is not stated counts as the least
that training would choose.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from aogdsl.ir import Grammar, Node, Part
from aogdsl.ir.reach import children_first
from aogdsl.linter.rules import Finding, Findings, own
from aogdsl.linter.windows import least_width, scanning_alpha

if TYPE_CHECKING:
    from aogdsl.linter.data import Data

NEEDS_SOUND_GRAPH = True
SEVERITY = "warning"
RELIES_ON = own()
SMALLEST_VISIBLE = 0.55
_LARGE_OBJECT = 300
BAD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle(keypoints = "handle", size = 0.02)
}
terminal Handle { alpha  gamma }
"""
GOOD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle(keypoints = "handle", size = 0.3)
}
terminal Handle { alpha  gamma }
"""


def check(grammar: Grammar) -> Findings:
    for part, found, width in _least_widths(grammar):
        if width > _LARGE_OBJECT:
            yield _finding(part, f"`{part.slot}` is seen only where `{found.name}` is over {width:,.0f}px wide")


def check_data(grammar: Grammar, data: "Data") -> Findings:
    for part, found, width in _least_widths(grammar):
        if (widths := data.widths(found.name)) and widths[-1] < width <= _LARGE_OBJECT:
            message = f"`{part.slot}` is seen only where `{found.name}` is over {width:,.0f}px wide"
            yield _finding(part, f"{message}, and the widest example has {widths[-1]:,.0f}px")


def _finding(part: Part, message: str) -> Finding:
    return Finding(part, message, "give it a larger `size` or a smaller window, or leave it out")


def _least_widths(grammar: Grammar) -> Iterator[tuple[Part, Node, float]]:
    """Each part of a stated size, with the object in which it is largest and the width that this must have."""
    shares = {found.name: (1.0, found.name) for found in grammar.find}
    for node in reversed(children_first(grammar, list(shares))):
        share, found = shares[node.name]
        inner = [(part.node.name, share * (part.size[0] if part.size else 1)) for part in node.parts]
        for name, own_share in (*inner, *((case.node.name, share) for case in node.cases)):
            shares[name] = max(shares.get(name, (0.0, "")), (own_share, found))
        for part in node.parts:
            if (
                part.size
                and (alpha := scanning_alpha(grammar.nodes[part.node.name]))
                and node.name not in grammar.geometric
            ):
                yield part, grammar.nodes[found], SMALLEST_VISIBLE * least_width(alpha) / (share * part.size[0])
