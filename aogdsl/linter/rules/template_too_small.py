"""An `active_basis` window is smaller than the papers' Gabor filter, of 17 px.

Filters shrink with the window, but only down to 7 px, so there is room for just a few elements, and each reads mostly
what lies round the object. For small objects, use another kind of alpha.
"""

from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings

SEVERITY = "warning"
PAPER_FILTER = 17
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
        if node.alpha and node.alpha.kind == "active_basis" and node.alpha.size and min(node.alpha.size) < PAPER_FILTER:
            message = f"a window of {min(node.alpha.size)}px is smaller than a Gabor filter of {PAPER_FILTER}px"
            yield Finding(node.alpha, message, "make it 32px or more, or write bare `alpha`")
