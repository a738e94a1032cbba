"""A name refers to no node.

The nodes of a used grammar are named `grammar.Node`.
"""

from collections import Counter

from aogdsl.diagnostics import Edit
from aogdsl.ir import WHOLE_GRAMMAR, Grammar
from aogdsl.ir.soundness import guesses, references
from aogdsl.linter.rules import Finding, Findings, own

RELIES_ON = own("node")
FIX = "mends the letter case, where only one node fits"
BAD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handel(keypoints = "handle")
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
    has_unread_use = bool(grammar.lost.get(WHOLE_GRAMMAR, frozenset()) & {"use", "declaration"})
    spellings = Counter(name.lower() for name in grammar.nodes)
    for reference in references(grammar):
        written = "".join(reference.span.text.split())
        if reference.name in grammar.nodes or (has_unread_use and "." in written):
            continue
        prefix, meant = reference.name.removesuffix(written), guesses(grammar).get(reference.name) or ""
        meant = meant.removeprefix(prefix) if meant.startswith(prefix) else ""
        is_sure = meant.lower() == written.lower() and spellings[reference.name.lower()] == 1
        hint, fix = f"did you mean `{meant}`?" if meant else None, Edit(reference.span, meant) if is_sure else None
        yield Finding(reference, f"no node is named `{reference.name}`", hint, fix)
