"""An Or-node has nothing to choose from."""

from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings, own

RELIES_ON = own("case", "part")
BAD = """
find Cup
or Cup {
  label "cup"
}
"""
GOOD = """
find Cup
or Cup {
  label "cup"
  case tall: Tall
  case wide: Wide
}
terminal Tall { label "cup"(tall = true)  alpha }
terminal Wide { alpha }
"""


def check(grammar: Grammar) -> Findings:
    for node in grammar.nodes.values():
        if node.kind == "or" and not node.cases:
            yield Finding(node, f"`{node.name}` has no cases", "add `case name: Node`")
