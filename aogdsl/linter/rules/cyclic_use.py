"""A grammar uses itself, directly or through others.

Move the nodes that both files need into a third.
"""

BAD = """
# In the file grammar.aog:
use "grammar.aog" as again
find Cup
terminal Cup { label "cup"  alpha }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha }
"""
