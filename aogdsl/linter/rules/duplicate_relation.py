"""A part is related to itself, or a pair or a measure is related twice.

The same evidence would count twice.
"""

from aogdsl.diagnostics import removal
from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings

FIX = "removes the second, if it says the same"
BAD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle(keypoints = "handle")
  part rim: Handle(keypoints = "rim")
  relate handle, rim
  relate rim, handle
}
terminal Handle { alpha  gamma }
"""
GOOD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle(keypoints = "handle")
  part rim: Handle(keypoints = "rim")
  relate handle, rim
}
terminal Handle { alpha  gamma }
"""


def check(grammar: Grammar) -> Findings:
    for node in grammar.nodes.values():
        seen = set()
        for relation in node.relations:
            ends = frozenset((relation.first.name, relation.second.name))
            if len(ends) == 1:
                yield Finding(relation, f"`{relation.first.name}` is related to itself")
            elif ends in seen:
                message = f"`{relation.first.name}` and `{relation.second.name}` are already related"
                yield Finding(relation, message, fix=removal(relation.span))
            seen.add(ends)
