"""A `require` can never hold, by itself or after those above it, so the node would never be bound.

Besides the stated limits, each function has its own: `angle` runs from 0 to 180 degrees, `overlap` and `support` from 0
to 1, and a distance is never negative.
"""

from aogdsl.ir import Grammar
from aogdsl.ir.limits import limits_of
from aogdsl.linter.rules import Finding, Findings, own

NEEDS_SOUND_GRAPH = True
RELIES_ON = own()
BAD = """
find Bend
terminal Edge { alpha segments }
and Bend {
  beta
  part a: Edge
  part b: Edge
  require distance(a.start, b.start) < 8px
  require angle(a, b) < 20deg
  require angle(a, b) > 70deg
}
"""
GOOD = """
find Bend
terminal Edge { alpha segments }
and Bend {
  beta
  part a: Edge
  part b: Edge
  require distance(a.start, b.start) < 8px
  require angle(a, b) in 20deg..70deg
}
"""


def check(grammar: Grammar) -> Findings:
    for _, clashes in limits_of(grammar).values():
        for statement, before, unit in clashes:
            known = before.describe(unit)
            hint = f"the measure is {known}" if known else None
            if statement.is_empty_range:
                hint = "put the smaller end of the range first"
            yield Finding(statement, "this can never hold", hint)
