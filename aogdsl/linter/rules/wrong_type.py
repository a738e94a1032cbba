"""A value is of another kind than its place takes."""

BAD = """
find Cup
terminal Cup { label cup  alpha }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha }
"""
