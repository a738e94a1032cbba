"""`relate` and `around` name parts of their own node, by slot."""

from aogdsl.diagnostics import did_you_mean, listing
from aogdsl.ir import Around, Grammar
from aogdsl.linter.rules import Finding, Findings, own

RELIES_ON = own("part")
BAD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle(keypoints = "handle")
  part rim: Handle(keypoints = "rim")
  relate Handle, rim
}
terminal Handle { alpha  gamma }
"""
GOOD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle(keypoints = "handle")
  part rim: Handle(keypoints = "rim")
  relate handle, rim
}
terminal Handle { alpha  gamma }
"""


def check(grammar: Grammar) -> Findings:
    for node in grammar.nodes.values():
        slots = {part.slot: part.node.name for part in node.parts}
        ends = (end for relation in node.relations for end in (relation.first, relation.second))
        references = [end for end in ends if "." not in end.name and end.name not in grammar.slot_owners]
        for reference in (*references, *(node.label.parts if isinstance(node.label, Around) else ())):
            if reference.name not in slots:
                holding = [slot for slot, name in slots.items() if name == reference.name]
                hint = did_you_mean(reference.name, slots) or (
                    f"name its slot, {listing(holding)}" if holding else None
                )
                yield Finding(reference, f"`{node.name}` has no part named `{reference.name}`", hint)
