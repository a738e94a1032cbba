"""A grammar is past a limit.

It may nest 32 nodes deep and use 100 other grammars. One parse may hold 5,000 nodes, counting a shared node each time.
A geometric node may have 12 parts, in 256 permitted subsets, and 300 statements of measures.
"""

from aogdsl.ir import Grammar
from aogdsl.ir.patterns import is_too_large
from aogdsl.ir.soundness import sound
from aogdsl.linter.rules import Finding, Findings
from aogruntime.plan.limits import oversize

MAX_MEASURES = 300

BAD = "find N0\n" + "".join(f"and N{k} {{ part inner: N{k + 1} }}\n" for k in range(40)) + "terminal N40 { alpha }"
BAD_IN_SHORT = """
find N0
and N0 { part inner: N1 }
and N1 { part inner: N2 }
# ... and so on, down to N40.
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha }
"""


def check(grammar: Grammar) -> Findings:
    for node in grammar.nodes.values():
        if node.name in grammar.geometric and is_too_large(node):
            yield Finding(node, f"`{node.name}` has too many subsets of parts to join", "group the parts into nodes")
        if len(node.lets) + len(node.requires) + len(node.measured) > MAX_MEASURES:
            yield Finding(node, f"`{node.name}` has over {MAX_MEASURES} statements of measures")
    graph = {name: [child.name for child in node.children] for name, node in sound(grammar).nodes.items()}
    for name, fault in oversize(graph):
        yield Finding(grammar.nodes[name], fault)
