"""A `let` depends on itself."""

BAD = """
find Bend
terminal Edge { alpha segments }
and Bend {
  beta
  part a: Edge
  part b: Edge
  require distance(a.start, b.start) < 8px
  let tip = middle(tip, a.start)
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
  let tip = middle(b.start, a.start)
}
"""
