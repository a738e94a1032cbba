"""Without `find`, a grammar reports nothing.

A file that is only ever used by others may say `# aog: allow-file(missing-find)`.
"""

from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings, own

RELIES_ON = own("find", "declaration")
CAN_BE_ALLOWED = True
BAD = """
terminal Cup { label "cup"  alpha }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha }
"""


def check(grammar: Grammar) -> Findings:
    if not grammar.find:
        root = next((name for name in grammar.nodes if "." not in name and not grammar.slots_of(name)), "Node")
        yield Finding(grammar, "the grammar does not say what to find", f"add `find {root}`")
