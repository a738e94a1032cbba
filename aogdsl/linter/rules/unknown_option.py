"""A statement is given an option that it does not have."""

BAD = """
find Cup
terminal Cup { label "cup"  alpha boosted(tree = 200) }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha boosted(trees = 200) }
"""
