"""No annotation has the label that a node needs, or none has its attributes.

A part that `at` or `keypoints` places does not need its label, and neither does a part of a geometric node or an
`external` one.
"""

from typing import TYPE_CHECKING

from aogdsl.diagnostics import did_you_mean, sample
from aogdsl.ir import Grammar, Label
from aogdsl.linter.rules import Finding, Findings, own
from aogdsl.syntax.tree import quoted

if TYPE_CHECKING:
    from aogdsl.linter.data import Data

RELIES_ON = own("parent", "options")
BAD = """
find Mug
terminal Mug { label "mugs"  alpha }
"""
GOOD = """
find Mug
terminal Mug { label "mug"  alpha }
"""


def check_data(grammar: Grammar, data: "Data") -> Findings:
    for node in data.used:
        if not isinstance(label := node.label, Label) or data.examples(node.name) or not data.needs_its_label(node):
            continue
        if label.name not in data.by_label:
            known = [quoted(name) for name in sorted(data.by_label)]
            hint = did_you_mean(quoted(label.name), known) or f"the labels are {sample(known)}"
            yield Finding(
                grammar.string_after(label, label.name), f"no annotation has the label {quoted(label.name)}", hint
            )
            continue
        stated = [each.attributes for each in data.by_label[label.name]]
        known = sorted({f"{key} = {each[key]}" for each in stated for key in label.attributes if key in each})
        hint = f"they have {sample(known or sorted({key for each in stated for key in each}))}"
        yield Finding(label, f"no {quoted(label.name)} has these attributes", hint)
