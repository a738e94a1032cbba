"""`relate` and `around` name parts of their own node, by slot. Only siblings can be related."""

from aogdsl.diagnostics import did_you_mean
from aogdsl.ir import Around, Grammar
from aogdsl.linter.rules import Finding, Findings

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
        slots = [part.slot for part in node.parts]
        references = [end for relation in node.relations for end in (relation.first, relation.second)]
        for reference in (*references, *(node.label.parts if isinstance(node.label, Around) else ())):
            if reference.name not in slots:
                message = f"`{node.name}` has no part named `{reference.name}`"
                yield Finding(reference, message, did_you_mean(reference.name, slots))
