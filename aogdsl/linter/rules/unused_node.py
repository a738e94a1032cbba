"""Nothing that is to be found needs this node, so it is neither trained nor searched for."""

from aogdsl.ir import Grammar
from aogdsl.ir.reach import Reach
from aogdsl.linter.rules import Finding, Findings, family

NEEDS_SOUND_GRAPH = True
SEVERITY = "warning"
RELIES_ON = family("parent", "part", "case", "find", "declaration", "gamma", "label")
BAD = """
find Mug
and Mug {
  label "mug"
  alpha
}
terminal Handle { alpha }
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
    used = set(Reach(grammar).used())
    for node in grammar.nodes.values():
        if node.name not in used and "." not in node.name:
            yield Finding(node, f"`{node.name}` is never used", "make it a part or a case, or `find` it")
