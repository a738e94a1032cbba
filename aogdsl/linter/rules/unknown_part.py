"""`relate` or `around` names a part that its node does not have.

They name a part by its slot, and not by its node.
"""

from aogdsl.diagnostics import did_you_mean, listing
from aogdsl.ir import Around, Grammar
from aogdsl.linter.rules import Finding, Findings, own

RELIES_ON = own("part")
_MOST_HINTS = 20  # Each compares a name with all the slots.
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
        references += node.label.parts if isinstance(node.label, Around) else ()
        for count, unknown in enumerate(each for each in references if each.name not in slots):
            hint = _hint(unknown.name, slots) if count < _MOST_HINTS else None
            yield Finding(unknown, f"`{node.name}` has no part named `{unknown.name}`", hint)


def _hint(name: str, slots: dict[str, str]) -> str | None:
    holding = [slot for slot, node in slots.items() if node == name]
    return f"name its slot, {listing(holding)}" if holding else did_you_mean(name, slots)
