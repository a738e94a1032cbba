"""A measure names a part, value, attribute or function that does not exist."""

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
