"""`min_parts` is above the number of parts, so beta could never bind the node.

Optional parts do not count.
"""

from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings, own

RELIES_ON = own("part", "case")
BAD = """
find Mug
and Mug {
  label "mug"
  beta(min_parts = 2)
  part handle: Handle(keypoints = "handle")
}
terminal Handle { alpha  gamma }
"""
GOOD = """
find Mug
and Mug {
  label "mug"
  beta(min_parts = 1)
  part handle: Handle(keypoints = "handle")
}
terminal Handle { alpha  gamma }
"""


def check(grammar: Grammar) -> Findings:
    for node in grammar.nodes.values():
        if node.beta and node.min_parts > (count := len(node.required_parts)):
            yield Finding(
                node.beta, f"beta needs {node.min_parts} of the required parts, but `{node.name}` has {count}"
            )
