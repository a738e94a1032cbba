"""A node contains itself, directly or through others, so its parses would never end."""

from aogdsl.ir import Grammar
from aogdsl.linter.rules import Finding, Findings

BAD = """
find Mug
and Mug {
  label "mug"
  alpha
  part inner: Mug(keypoints = "handle")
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
    finished = set[str]()
    for root in grammar.nodes.values():
        trail = {root.name: iter(root.children)}  # From the root to the node in hand, each with its children to come.
        while trail and root.name not in finished:
            child = next(next(reversed(trail.values())), None)
            if child is None:
                finished.add(trail.popitem()[0])
            elif child.name in trail:
                route = [*list(trail)[list(trail).index(child.name) :], child.name]
                yield Finding(child, f"`{child.name}` contains itself", " -> ".join(route))
            elif child.name in grammar.nodes and child.name not in finished:
                trail[child.name] = iter(grammar.nodes[child.name].children)
