"""Two nodes, two used grammars, or two parts or cases of one node have the same name."""

from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings

BAD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle(keypoints = "handle")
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
    for node in grammar.nodes.values():
        seen = set()
        for name, edge in (*((part.slot, part) for part in node.parts), *((case.name, case) for case in node.cases)):
            if name in seen:
                yield Finding(edge, f"`{node.name}` has two {'parts' if node.parts else 'cases'} named `{name}`")
            seen.add(name)
