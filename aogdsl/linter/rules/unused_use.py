"""None of a used grammar's nodes is named.

The `find` of a used grammar is ignored, so `use` alone adds nothing.
"""

from aogdsl.ir import Grammar
from aogdsl.ir.soundness import references
from aogdsl.linter.rules import Finding, Findings
from aogdsl.syntax import tree

SEVERITY = "warning"
BAD = """
use face
find Cup
terminal Cup { label "cup"  alpha }
"""
GOOD = """
use face
find face.Face
"""


def check(grammar: Grammar) -> Findings:
    file = grammar.files[""]
    names = [each.name for each in references(grammar) if each.span.source is file.span.source]
    if grammar.lost or any(name not in grammar.nodes for name in names):  # Any fault may hide a use of it.
        return
    used = {name.partition(".")[0] for name in names if "." in name}
    for use in file.declarations:
        if isinstance(use, tree.Use) and use.name.text not in used:
            yield Finding(use, f"nothing of `{use.name.text}` is used", f"its nodes are named `{use.name.text}.Node`")
