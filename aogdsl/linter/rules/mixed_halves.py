"""A node is rigid, or it is geometric: built on `segments` or `flat`. A statement belongs to the other half.

Only geometric nodes have measures, `keep` and `alpha patch`, and only a geometric Or-node has an alpha. They always
have `beta`, and they have no `gamma`, `mirror`, `axis`, `around` or part options.
"""

from aogdsl.ir import ANY_ANGLE, GEOMETRIC_LEAVES, Around, Grammar, Node
from aogdsl.linter.rules import Finding, Findings, below

NEEDS_SOUND_GRAPH = True
RELIES_ON = below("part", "case", "alpha", "beta")
BAD = """
find Mug
and Mug {
  label "mug"
  alpha
  part handle: Handle(keypoints = "handle")
  require handle.width > 10px
}
terminal Handle { alpha  gamma }
"""
GOOD = """
find Bend
terminal Edge { alpha segments }
and Bend {
  beta
  part a: Edge
  part b: Edge
  require distance(a.start, b.start) < 8px
}
"""


def check(grammar: Grammar) -> Findings:
    for node in grammar.nodes.values():
        yield from _in_geometric(node, grammar) if node.name in grammar.geometric else _in_rigid(node)


def _in_rigid(node: Node) -> Findings:
    patch = node.alpha if node.alpha_kind == "patch" or node.kind == "or" else None
    keep = node.beta if node.beta and node.beta.keep else None
    if misfits := [each for each in (*node.lets, *node.requires, *node.measured, node.outline, patch, keep) if each]:
        first = min(misfits, key=lambda statement: statement.span.start)
        yield Finding(first, f"this needs a geometric node, and `{node.name}` is not built on segments")


def _in_geometric(node: Node, grammar: Grammar) -> Findings:
    is_not = f"`{node.name}` is geometric, so"
    for child in node.children:
        if child.name not in grammar.geometric:
            yield Finding(child, f"{is_not} it cannot hold the rigid `{child.name}`")
    if node.alpha and node.alpha_kind not in ((None, "patch") if node.children else GEOMETRIC_LEAVES):
        yield Finding(node.alpha, f"{is_not} its alpha is a patch", "write `alpha patch`")
    if node.parts and not node.beta:
        yield Finding(node, f"{is_not} it needs `beta` to be bound")
    for relation in node.relations:
        yield Finding(relation, f"{is_not} it relates measures", "as in `relate angle(a, b)`")
    for part in node.parts:
        if part.mirror or part.keypoints or part.at or part.size or part.rotation:
            yield Finding(part, f"{is_not} `require` places its parts, not options or `mirror`")
    yield from (Finding(case, f"{is_not} it has no `mirror`") for case in node.cases if case.mirror)
    if node.gamma:
        yield Finding(node.gamma, f"{is_not} it has no `gamma`")
    if node.axis or node.rotation not in (None, ANY_ANGLE) or isinstance(node.label, Around):
        yield Finding(node, f"{is_not} it has no `axis` or `around`, and turns freely", "limit a part's `heading`")
