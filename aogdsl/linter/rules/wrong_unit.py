"""Lengths take `px` and angles `deg` or `rad`. Fractions and counts take no unit."""

BAD = """
find Cup
terminal Cup { label "cup"  alpha  rotation -20..20 }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha  rotation -20deg..20deg }
"""
