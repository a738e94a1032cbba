"""A keyword may name a part, but never a node."""

from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings
from aogdsl.syntax.parser import keywords

BAD = """
find mirror
terminal mirror { label "mirror"  alpha }
"""
GOOD = """
find Mirror
terminal Mirror { label "mirror"  alpha }
"""


def check(grammar: Grammar) -> Findings:
    for node in grammar.nodes.values():
        word = node.name.rpartition(".")[2]
        if word in keywords().values() or word in ("α", "β", "γ"):
            yield Finding(node, f"`{word}` is a keyword, so it cannot name a node", f"call it `{word.capitalize()}`")
