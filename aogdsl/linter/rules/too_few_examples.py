"""An object or a case has under 10 examples, under 100 for `boosted`, or under 300 for `network`.

Trees and networks learn few examples by heart. Bare `alpha` chooses a kind that suits their number.
"""

from typing import TYPE_CHECKING

from aogdsl.ir import Grammar, Label
from aogdsl.linter.rules import Finding, Findings, own
from aogruntime.wording import counted

if TYPE_CHECKING:
    from aogdsl.linter.data import Data

SEVERITY = "warning"
RELIES_ON = own("parent")
_FEWEST = 10
_FEWEST_FOR = {"boosted": 100, "network": 300}
BAD = """
find Jug
terminal Jug { label "jug"  alpha }
"""
GOOD = """
find Mug
terminal Mug { label "mug"  alpha }
"""


def check_data(grammar: Grammar, data: "Data") -> Findings:
    for node in data.used:
        count = len(data.examples(node.name))
        if not isinstance(node.label, Label) or not count or not data.needs_its_label(node):
            continue
        has = f"`{node.name}` has only {counted(count, 'example')}"
        if count < _FEWEST:
            yield Finding(node.label, has, f"label at least {_FEWEST}, and 30 if you can")
        elif node.alpha and count < _FEWEST_FOR.get(node.alpha.kind or "", 0):
            yield Finding(node.alpha, f"{has}, too few for `{node.alpha.kind}`", "write bare `alpha`")
