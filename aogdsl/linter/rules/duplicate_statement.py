"""A statement or option that may stand only once stands twice."""

FIX = "removes a second statement that says the same as the first"
BAD = """
find Cup
terminal Cup { label "cup"  alpha  alpha boosted }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha boosted }
"""
