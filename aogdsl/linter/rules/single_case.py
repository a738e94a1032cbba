"""An Or-node has only one case, so there is nothing to choose.

Either a case is missing, or the case's node can stand in the Or-node's place.
"""

from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings, own

SEVERITY = "warning"
RELIES_ON = own("case")
BAD = """
find Cup
or Cup {
  label "cup"
  case left: Side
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
        if len(node.cases) == 1:
            hint = f"add another, or use `{node.cases[0].node.name}` in its place"
            yield Finding(node, f"`{node.name}` has only one case", hint)
