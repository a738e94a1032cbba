"""Parts, relations, measures and beta belong to And-nodes, and cases to Or-nodes."""

BAD = """
find Cup
terminal Cup { label "cup"  alpha  part handle: Handle(keypoints = "handle") }
terminal Handle { alpha  gamma }
"""
GOOD = """
find Cup
and Cup { label "cup"  alpha  part handle: Handle(keypoints = "handle") }
terminal Handle { alpha  gamma }
"""
