"""Nothing can detect a part or a case: it has no `alpha`, and no `beta` over parts that can be detected.

Such a part is never seen and adds nothing to a score, and such a case never proposes an object. `gamma` only says where
to look.
"""

from aogdsl.ir import Grammar
from aogdsl.ir.reach import Reach
from aogdsl.linter.rules import Finding, Findings, below

NEEDS_SOUND_GRAPH = True
SEVERITY = "warning"
RELIES_ON = below("part", "case", "alpha", "beta", "options", "half")
BAD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle(keypoints = "handle")
}
terminal Handle { gamma }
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
    reach, found = Reach(grammar), {each.name for each in grammar.find}
    for name in reach.used():
        node, slots = grammar.nodes[name], grammar.slots_of(name)
        # Context alone may find an object. And where a node below is at fault, that one is reported.
        is_echo = (node.beta or node.cases) and not all(reach.detected(child.name) for child in node.children)
        if (slots or grammar.choices_of(name)) and not (reach.detected(name) or name in found or is_echo):
            message = f"nothing can detect the {'part' if slots else 'case'} `{name}`"
            yield Finding(node, message, "give it `alpha` or `beta`" if node.parts else "give it `alpha`")
