"""None of a node's examples has a keypoint that its `axis` or one of its parts names.

A part that also has `at`, or a label of its own, can do without its keypoints.
"""

from typing import TYPE_CHECKING

from aogdsl.diagnostics import did_you_mean, sample
from aogdsl.ir import Grammar, Located
from aogdsl.linter.rules import Finding, Findings, family
from aogdsl.syntax.tree import quoted

if TYPE_CHECKING:
    from aogdsl.linter.data import Data

RELIES_ON = family("label", "parent")
BAD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle(keypoints = "handel")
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


def check_data(grammar: Grammar, data: "Data") -> Findings:
    for node in data.used:
        if (present := data.keypoints(node.name)) is None:
            continue
        needed: list[tuple[Located, str]] = [(node, name) for name in node.axis or ()]
        for part in node.parts:
            if part.at is None and not data.reach.labelled(part.node.name):
                needed += [(part, name) for name in part.keypoints]
        known = [quoted(name) for name in sorted(present)]
        for place, name in needed:
            if name not in present:
                hint = did_you_mean(quoted(name), known) or f"their keypoints are {sample(known)}"
                message = f"no example of `{node.name}` has the keypoint {quoted(name)}"
                yield Finding(grammar.string_after(place, name), message, hint)
