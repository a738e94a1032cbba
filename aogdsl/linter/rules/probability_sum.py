"""The cases' probabilities must sum to one. Cases without `p` share what is left."""

from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings, own

RELIES_ON = own("case", "options")
BAD = """
find Cup
or Cup {
  label "cup"
  case tall: Tall(p = 0.7)
  case wide: Wide(p = 0.4)
}
terminal Tall { label "cup"(tall = true)  alpha }
terminal Wide { alpha }
"""
GOOD = """
find Cup
or Cup {
  label "cup"
  case tall: Tall(p = 0.7)
  case wide: Wide
}
terminal Tall { label "cup"(tall = true)  alpha }
terminal Wide { alpha }
"""


def check(grammar: Grammar) -> Findings:
    for node in grammar.nodes.values():
        stated = [case.p for case in node.cases if case.p is not None]
        total = sum(stated)
        if len(stated) < len(node.cases) and total >= 1:
            yield Finding(node, f"the stated probabilities sum to {total:g}, which leaves nothing for the other cases")
        elif stated and len(stated) == len(node.cases) and abs(total - 1) > 0.011:  # Three times 0.33 will do.
            yield Finding(node, f"the probabilities of `{node.name}` sum to {total:g}, not 1")
