"""A name refers to no node."""

from aogdsl.diagnostics import did_you_mean
from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings

BAD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handel(keypoints = "handle")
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
    references = list(grammar.find)
    for node in grammar.nodes.values():
        references += [*node.children, *(node.gamma.parents if node.gamma else ())]
    unread = any(problem.code in ("missing-use", "cyclic-use") for problem in grammar.problems)
    for reference in references:
        if reference.name not in grammar.nodes and not (unread and "." in reference.name):
            yield Finding(
                reference, f"no node is named `{reference.name}`", did_you_mean(reference.name, grammar.nodes)
            )
