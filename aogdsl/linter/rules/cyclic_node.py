"""A node contains itself, directly or through others, so its parses would never end."""

from aogdsl.ir import Grammar
from aogdsl.ir.soundness import cycles
from aogdsl.linter.rules import Finding, Findings

BAD = """
find Mug
and Mug {
  label "mug"
  alpha
  part inner: Mug(keypoints = "handle")
}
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
    for reference, route in cycles(grammar):
        yield Finding(reference, f"`{reference.name}` contains itself", " -> ".join(route))
