"""A relation joins a part to one that has another parent.

Only the parts of one node can be related. Each part is already tied to its own parent, so relate the two parents, or
move both parts into one node.
"""

from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings, own

RELIES_ON = own("part")
BAD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle(keypoints = "handle")
  part top: Top(keypoints = "rim")
  relate handle, knob
}
and Top { alpha  gamma  part knob: Handle(at = (0, -0.3)) }
terminal Handle { alpha  gamma }
"""
GOOD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle(keypoints = "handle")
  part top: Top(keypoints = "rim")
  relate handle, top
}
and Top { alpha  gamma  part knob: Handle(at = (0, -0.3)) }
terminal Handle { alpha  gamma }
"""


def check(grammar: Grammar) -> Findings:
    for node in grammar.nodes.values():
        slots = {part.slot for part in node.parts}
        for end in (end for relation in node.relations for end in (relation.first, relation.second)):
            outer, _, inner = end.name.partition(".")
            if inner:
                hint = f"did you mean `{outer}`?" if outer in slots else None
                yield Finding(end, f"`{end.name}` lies inside `{outer}`, and only siblings can be related", hint)
            elif end.name not in slots and (owner := grammar.slot_owners.get(end.name)):
                message = f"`{end.name}` is a part of `{owner}`, not of `{node.name}`"
                yield Finding(end, message, "only siblings can be related")
