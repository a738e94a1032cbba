"""Some permitted subset of a geometric node's parts leaves a part free to lie anywhere, so all pairs would be tried.

Bound it by `distance(x, y) < limit`, by two such limits to one point, or by a `gap` together with an `overlap`.
"""

from aogdsl.diagnostics import listing
from aogdsl.ir import Grammar
from aogdsl.ir.measures import measures_of
from aogdsl.ir.patterns import unbounded_parts
from aogdsl.linter.rules import Finding, Findings, below

NEEDS_SOUND_GRAPH = True
RELIES_ON = below("part", "case", "alpha", "beta", "options", "let", "require", "outline", "half")
BAD = """
find Bend
terminal Edge { alpha segments }
and Bend {
  beta
  part a: Edge
  part b: Edge
  require angle(a, b) < 20deg
}
"""
GOOD = """
find Bend
terminal Edge { alpha segments }
and Bend {
  beta
  part a: Edge
  part b: Edge
  require angle(a, b) < 20deg
  require gap(a, b) < a.length
  require overlap(a, b) > 0.5
}
"""


def check(grammar: Grammar) -> Findings:
    for node in grammar.nodes.values():
        if node.name in grammar.geometric and node.beta and measures_of(grammar).of(node.name).is_whole:
            found = list(unbounded_parts(grammar, node))
            if not found:
                yield Finding(node.beta, f"no permitted subset of the parts of `{node.name}` can be bound")
            if loose := [(slots, unbounded) for slots, unbounded in found if unbounded]:
                slots, unbounded = loose[-1]
                free, others = unbounded[0], [slot for slot in slots if slot not in unbounded]
                message = f"with the parts {listing(slots, 'and')}, nothing keeps `{free}` near {listing(others)}"
                yield Finding(node.beta, message, f"add `require distance({others[0]}.centre, {free}.centre) < ...`")
