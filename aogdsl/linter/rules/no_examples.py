"""Training cannot tell where a node is. It needs a label, or a parent that has one."""

from aogdsl.ir import Grammar
from aogdsl.ir.reach import Reach
from aogdsl.linter.rules import Finding, Findings

NEEDS_SOUND_GRAPH = True
BAD = """
find Mug
terminal Mug { alpha }
"""
GOOD = """
find Mug
terminal Mug { label "mug"  alpha }
"""


def check(grammar: Grammar) -> Findings:
    reach = Reach(grammar)
    for name in reach.used():
        is_root = not grammar.slots_of(name) and not grammar.choices_of(name)
        if is_root and name not in grammar.geometric and not reach.has_examples(name):
            yield Finding(grammar.nodes[name], f"`{name}` has no examples", 'add `label "name"`')
