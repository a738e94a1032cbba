"""`gamma` has no parent to predict from.

It predicts a node from an And-node of which it is a part. So it cannot stand on a root, and `from` can name only such
a parent. For a case, put it on the Or-node.
"""

from aogdsl.diagnostics import listing
from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings, own

NEEDS_SOUND_GRAPH = True
RELIES_ON = own("parent")
BAD = """
find Cup
terminal Cup { label "cup"  alpha  gamma }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha }
"""


def check(grammar: Grammar) -> Findings:
    for node in grammar.nodes.values():
        if not node.gamma:
            continue
        parents = dict.fromkeys(parent.name for parent, _ in grammar.slots_of(node.name))
        if not parents:
            hint = "put `gamma` on its Or-node" if grammar.choices_of(node.name) else None
            yield Finding(node.gamma, f"`{node.name}` is no node's part, so nothing can predict it", hint)
            continue
        for named in node.gamma.parents:
            if named.name in grammar.nodes and named.name not in parents:
                message = f"`{node.name}` is not a part of `{named.name}`"
                yield Finding(named, message, f"it is a part of {listing(parents, 'and')}")
