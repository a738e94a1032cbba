"""A part is placed wholly outside its parent, or is much wider than it.

`at` and `size` are in widths of the parent, from its centre, so its sides are at -0.5 and 0.5. Unless the parent's
window or the labels give its shape, it is taken to be up to three times as tall as it is wide.
"""

from typing import TYPE_CHECKING

from aogdsl.ir import Grammar, Node, Part
from aogdsl.linter.rules import Finding, Findings, own

if TYPE_CHECKING:
    from aogdsl.linter.data import Data

SEVERITY = "warning"
RELIES_ON = own()
_WIDEST = 1.25
_TALLEST_PARENT = 3.0
BAD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle(at = (0.9, 0.5), size = 0.3)
}
terminal Handle { alpha  gamma }
"""
GOOD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle(at = (0.4, 0), size = 0.3)
}
terminal Handle { alpha  gamma }
"""


def check(grammar: Grammar) -> Findings:
    for node in grammar.nodes.values():
        for part in node.parts:
            if part.size and part.size[0] > _WIDEST:
                message = f"`{part.slot}` is {part.size[0]:g} times as wide as `{node.name}`"
                yield Finding(part, message, "`size` is in widths of the parent")
            elif _is_outside(part, _stated_aspect(node)):
                yield _outside(node, part)


def check_data(grammar: Grammar, data: "Data") -> Findings:
    for node in data.used:
        if (aspect := data.aspect(node.name)) and not node.rotation:
            yield from (_outside(node, part) for part in node.parts if _is_outside(part, aspect))


def _stated_aspect(node: Node) -> float:
    window = node.alpha and node.alpha.size
    return window[1] / window[0] if window and len(window) == 2 else _TALLEST_PARENT


def _is_outside(part: Part, aspect: float) -> bool:
    if not part.at:
        return False
    size = part.size or (_default_width(),)
    return 2 * abs(part.at[0]) > 1 + size[0] or 2 * abs(part.at[1]) > aspect + size[-1]


def _default_width() -> float:
    from aogruntime.plan.training import DEFAULT_PART_WIDTH  # Most lints need not wait for the steps' classes.

    return DEFAULT_PART_WIDTH


def _outside(node: Node, part: Part) -> Finding:
    return Finding(
        part, f"`{part.slot}` lies outside `{node.name}`", "`at` is in widths of the parent, from its centre"
    )
