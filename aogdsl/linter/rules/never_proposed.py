"""No process can ever propose a node that is to be found. A process runs only if it is written.

Alpha needs nothing else. Beta needs `min_parts` parts that can be detected, and gamma a parent that can be found
without this node.
"""

from aogdsl.ir import Grammar
from aogdsl.ir.reach import Reach
from aogdsl.linter.rules import Finding, Findings, family

NEEDS_SOUND_GRAPH = True
RELIES_ON = family("part", "case", "parent", "alpha", "beta", "gamma", "half")
BAD = """
find Mug
and Mug {
  label "mug"
  part handle: Handle(keypoints = "handle")
}
terminal Handle { alpha  gamma }
"""
GOOD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle(keypoints = "handle")
}
terminal Handle { alpha  gamma }
"""


def check(grammar: Grammar) -> Findings:
    reach = Reach(grammar)
    for found in grammar.find:
        if not reach.proposed(found.name):
            yield Finding(
                found, f"nothing can propose `{found.name}`", "give it `alpha`, or `beta` over parts with `alpha`"
            )
