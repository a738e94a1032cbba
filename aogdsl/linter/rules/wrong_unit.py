"""Lengths take `px` and angles `deg` or `rad`. Fractions and counts take no unit.

An angle without a unit is refused, because degrees and radians are so easily taken for each other.
"""

FIX = "adds a missing `px` to an option, and respells units such as `°` and `pixels`"
BAD = """
find Cup
terminal Cup { label "cup"  alpha  rotation -20..20 }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha  rotation -20deg..20deg }
"""
