"""Two cases of an Or-node are the same node, the same way round.

Nodes are shared, so nothing in a picture could tell these cases apart. For two looks, declare two nodes.
"""

from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings

SEVERITY = "warning"
BAD = """
find Cup
or Cup {
  label "cup"
  case left: Side
  case right: Side
}
terminal Side { alpha }
"""
GOOD = """
find Cup
or Cup {
  label "cup"
  case left: Side
  case right: mirror Side
}
terminal Side { alpha }
"""


def check(grammar: Grammar) -> Findings:
    for node in grammar.nodes.values():
        seen: dict[tuple[str, bool], str] = {}
        for case in node.cases:
            if (first := seen.setdefault((case.node.name, case.mirror), case.name)) != case.name:
                message = f"the cases `{first}` and `{case.name}` are both `{case.node.name}`"
                yield Finding(case, message, "give one a node of its own, or `mirror`")
