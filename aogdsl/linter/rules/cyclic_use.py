"""A grammar uses itself, directly or through others."""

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
