"""A detector's window is smaller than the filters that fill it.

`active_basis` needs the 17 px of the papers' Gabor filter. Its filters shrink with the window, but only down to 7 px.
`template` and `boosted` need 12 and 10 px. In less, there is room for just a few features, and each reads mostly what
lies round the object. To find smaller objects, parse with `--min-size`.
"""

from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings

SEVERITY = "warning"
_LEAST_SIDE = {"network": 10, "active_basis": 17, "template": 12, "boosted": 10}
BAD = """
find Cup
terminal Cup { label "cup"  alpha active_basis(size = 12px) }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha active_basis(size = 40px) }
"""


def check(grammar: Grammar) -> Findings:
    for node in grammar.nodes.values():
        least = _LEAST_SIDE.get(node.alpha_kind or "", 0)
        if node.alpha and node.alpha.size and (side := min(node.alpha.size)) < least:
            message = f"a window of {side}px is too small for the filters of `{node.alpha.kind}`"
            yield Finding(node.alpha, message, f"make it at least {least}px, or leave `size` out")
