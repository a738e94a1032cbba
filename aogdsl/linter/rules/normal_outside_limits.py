"""The mean of a stated normal is a value that its measure cannot take.

Every binding would lie in the normal's tail, and be scored as unlikely.
"""

from aogdsl.ir import Grammar
from aogdsl.ir.limits import limits_of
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
  require angle(a, b) < 20deg
  relate angle(a, b) ~ normal(90deg, 5deg)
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
  require angle(a, b) in 70deg..110deg
  relate angle(a, b) ~ normal(90deg, 5deg)
}
"""


def check(grammar: Grammar) -> Findings:
    for name, (limits, clashes) in limits_of(grammar).items():
        for stated, measure, mean, unit in () if clashes else measures_of(grammar).of(name).means:
            if not (known := limits.of(measure)).low.value <= mean <= known.high.value:
                message = f"the mean, {mean:g}{unit}, is outside the measure's limits"
                yield Finding(stated, message, f"the measure is {known.describe(unit)}")
