"""Training cannot tell where a node is. It needs a label, or a place in a parent that has one."""

from aogdsl.ir import Grammar
from aogdsl.ir.reach import Reach
from aogdsl.linter.rules import Finding, Findings

NEEDS_SOUND_GRAPH = True
BAD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle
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
    reach = Reach(grammar)
    for name in reach.used():
        node = grammar.nodes[name]
        if name in grammar.geometric:
            continue
        if not reach.has_examples(name):
            if not grammar.slots_of(name) and not grammar.choices_of(name):
                yield Finding(node, f"`{name}` has no examples", 'add `label "name"`')
            continue
        for part in node.parts:
            if not part.keypoints and part.at is None and not reach.labelled(part.node.name):
                hint = f"give it `keypoints` or `at`, or give `{part.node.name}` a `label`"
                yield Finding(part, f"training cannot tell where `{part.slot}` is", hint)
