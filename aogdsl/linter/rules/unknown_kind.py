"""`alpha` names a kind of detector that does not exist."""

BAD = """
find Cup
terminal Cup { label "cup"  alpha boost }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha boosted }
"""
