"""Beta binds a node from its parts, and a terminal has none.

A terminal is detected by `alpha`, or predicted by `gamma`. A node with parts is declared with `and`.
"""

BAD = """
find Cup
terminal Cup { label "cup"  alpha  beta }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha }
"""
