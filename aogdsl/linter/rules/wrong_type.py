"""A value is of another kind than its place takes.

Labels and keypoints are quoted, since they are names in the data. Nodes and slots are not.
"""

FIX = "adds or removes the quotes round a word"
BAD = """
find Cup
terminal Cup { label cup  alpha }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha }
"""
