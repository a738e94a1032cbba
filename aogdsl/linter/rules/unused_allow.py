"""A comment allows a rule that finds nothing there.

It would hide a later fault of that kind.
"""

SEVERITY = "warning"
BAD = """
find Cup
terminal Cup { label "cup"  alpha }  # aog: allow(unused-node)
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha }
"""
