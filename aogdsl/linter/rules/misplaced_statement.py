"""Parts, relations, measures and beta belong to And-nodes, and cases to Or-nodes."""

BAD = """
find Cup
terminal Cup { label "cup"  alpha  beta }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha }
"""
