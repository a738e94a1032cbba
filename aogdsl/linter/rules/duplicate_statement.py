"""A statement or option that may stand only once stands twice."""

BAD = """
find Cup
terminal Cup { label "cup"  alpha  alpha boosted }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha boosted }
"""
