"""The data lacks a part's label, but has one that is spelt nearly the same.

Training would go on without the part's annotations, and place the part by itself.
"""

from typing import TYPE_CHECKING

from aogdsl.diagnostics import closest
from aogdsl.ir import Grammar, Label
from aogdsl.linter.rules import Finding, Findings, own
from aogdsl.syntax.tree import quoted

if TYPE_CHECKING:
    from aogdsl.linter.data import Data

SEVERITY = "warning"
RELIES_ON = own()
BAD = """
find Mug
and Mug {
  label "mug"
  alpha
  part beside: Jug(at = (0.3, 0))
}
terminal Jug { label "Jugs"  alpha  gamma }
"""
GOOD = """
find Mug
and Mug {
  label "mug"
  alpha
  part beside: Jug(at = (0.3, 0))
}
terminal Jug { label "jug"  alpha  gamma }
"""


def check_data(grammar: Grammar, data: "Data") -> Findings:
    labels = [(node, node.label) for node in data.used if isinstance(node.label, Label)]
    spare = data.by_label.keys() - {label.name for _, label in labels}
    for node, label in labels:
        is_spared = label.name not in data.by_label and not data.needs_its_label(node)
        if is_spared and (meant := closest(label.name, sorted(spare), likeness=0.8)):
            message = f"no annotation has the label {quoted(label.name)}"
            yield Finding(grammar.string_after(label, label.name), message, f"did you mean `{quoted(meant)}`?")
