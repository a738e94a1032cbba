"""Parts, relations and beta belong to And-nodes, and cases to Or-nodes. An Or-node has no alpha of its own."""

BAD = """
find Cup
terminal Cup { label "cup"  alpha  beta }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha }
"""
