"""A `require` holds for every value that its measure can take.

The usual cause is the wrong unit, or a percentage for a share.
"""

from aogdsl.ir import Grammar
from aogdsl.ir.limits import Limits, subject
from aogdsl.ir.measures import measures_of
from aogdsl.linter.rules import Finding, Findings, own

NEEDS_SOUND_GRAPH = True
SEVERITY = "warning"
RELIES_ON = own()
BAD = """
find Bend
terminal Edge { alpha segments }
and Bend {
  beta
  part a: Edge
  part b: Edge
  require distance(a.start, b.start) < 8px
  require angle(a, b) < 20rad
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
  require angle(a, b) < 20deg
}
"""


def check(grammar: Grammar) -> Findings:
    natural = Limits()
    for name in grammar.geometric:
        for statement, conditions, unit in measures_of(grammar).of(name).requires:
            if all(map(natural.always, conditions)):
                known = natural.of(subject(conditions[0])).describe(unit)
                yield Finding(statement, "this always holds", f"the measure is {known}" if known else None)
