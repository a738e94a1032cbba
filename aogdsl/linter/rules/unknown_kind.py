"""`alpha` names a kind of detector that does not exist.

Bare `alpha` lets training choose.
"""

BAD = """
find Cup
terminal Cup { label "cup"  alpha boost }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha boosted }
"""
