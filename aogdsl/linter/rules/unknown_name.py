"""A measure names a part, value, attribute or function that does not exist.

An Or-node has only the values that all its cases share.
"""

from aogdsl.linter.rules import below

RELIES_ON = below("part", "case", "alpha", "let", "outline", "half")
BAD = """
find Bend
terminal Edge { alpha segments }
and Bend {
  beta
  part a: Edge
  part b: Edge
  require distance(a.begin, b.start) < 8px
}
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
