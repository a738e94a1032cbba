"""A `let` depends on itself.

The order of `let`s means nothing, so a second one cannot build on a first of the same name.
"""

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
