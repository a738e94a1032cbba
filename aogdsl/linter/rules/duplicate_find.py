"""`find` names a node twice.

The node is still reported once. Perhaps another was meant.
"""

from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings

SEVERITY = "warning"
BAD = """
find Cup, Cup
terminal Cup { label "cup"  alpha }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha }
"""


def check(grammar: Grammar) -> Findings:
    seen = set()
    for found in grammar.find:
        if found.name in seen:
            yield Finding(found, f"`{found.name}` is already to be found")
        seen.add(found.name)
