"""Over a fifth of the labelled objects are smaller than the grammar can find.

A scan finds objects from its window's width up. Parts reach no smaller ones, but context does. A window that is not
stated follows the data, down to the area of a square of 22 px.
"""

import bisect
import functools
import math
from typing import TYPE_CHECKING

from aogdsl.ir import Around, Grammar
from aogdsl.linter.rules import Finding, Findings
from aogdsl.linter.windows import least_width, scanning_alpha

if TYPE_CHECKING:
    from aogdsl.linter.data import Data

SEVERITY = "warning"
_MOST_MISSED = 0.2
_SLACK = 0.85  # A scan also finds what is a little smaller than its window.
BAD = """
find Mug
terminal Mug { label "mug"  alpha active_basis(size = 64px) }
"""
GOOD = """
find Mug
terminal Mug { label "mug"  alpha active_basis(size = 40px) }
"""


def check_data(grammar: Grammar, data: "Data") -> Findings:
    reach = data.reach

    @functools.cache
    def from_below(name: str) -> float:
        node = grammar.nodes[name]
        widths = [from_below(case.node.name) for case in node.cases]
        if node.alpha:
            widths.append(least_width(node.alpha, data.aspect(name) or 1) if scanning_alpha(node) else 0)
        by_parts = sorted(from_below(part.node.name) / (part.size or (1,))[0] for part in reach.voters(node))
        return min([*widths, *by_parts[node.min_parts - 1 :]], default=math.inf)

    @functools.cache
    def smallest(name: str) -> float:
        widths = [from_below(name)]
        for parent, part in grammar.predictors_of(name):
            share = 1 / parent.label.scale if isinstance(parent.label, Around) else part.size[0] if part.size else 0
            widths.append(smallest(parent.name) * share if reach.predicts(parent, part) else math.inf)
        return min(widths)

    for node in data.found:
        if node.name not in grammar.geometric and (least := smallest(node.name)) < math.inf:
            widths = data.widths(node.name)
            if (missed := bisect.bisect_left(widths, _SLACK * least)) > _MOST_MISSED * len(widths):
                message = f"{missed:,} of {len(widths):,} examples of `{node.name}` are narrower than {least:.0f}px"
                hint = "state a smaller window, as in `template(size = 12px)`, or parse with `--min-size`"
                yield Finding(node.alpha or node, f"{message}, the least that can be found", hint)
