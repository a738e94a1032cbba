"""By their `axis`, over a fifth of the labelled objects are turned further than `rotation` searches.

At angle 0 the axis points right. A node without `rotation` is searched only there.
"""

import math
from typing import TYPE_CHECKING

from aogdsl.ir import UPRIGHT, Grammar
from aogdsl.linter.rules import Finding, Findings, own

if TYPE_CHECKING:
    from aogdsl.linter.data import Data

SEVERITY = "warning"
RELIES_ON = own("rotation", "label", "parent")
_MOST_MISSED = 0.2
_SLACK = 20  # Degrees that a detector bridges by itself.
BAD = """
find Mug
terminal Mug { label "mug"  axis "handle", "rim"  rotation -20deg..20deg  alpha }
"""
GOOD = """
find Mug
terminal Mug { label "mug"  axis "handle", "rim"  rotation any  alpha }
"""


def check_data(grammar: Grammar, data: "Data") -> Findings:
    for node in data.found:
        inherits = not node.rotation and (grammar.slots_of(node.name) or grammar.choices_of(node.name))
        if not node.axis or inherits or node.cases:
            continue
        (start, end), (low, high) = node.axis, node.rotation or UPRIGHT
        marked = (each.keypoints for each in data.examples(node.name) if {start, end} <= each.keypoints.keys())
        angles = [math.degrees(math.atan2(at[end][1] - at[start][1], at[end][0] - at[start][0])) for at in marked]
        missed = sum((angle - low + _SLACK) % 360 > high - low + 2 * _SLACK for angle in angles)
        if missed > _MOST_MISSED * len(angles):
            message = f"{missed:,} of {len(angles):,} examples of `{node.name}` are turned out of its range"
            yield Finding(node, message, "widen `rotation`, or write `rotation any`")
