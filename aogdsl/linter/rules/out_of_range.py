"""A number is outside what its place allows, or a range is empty."""

BAD = """
find Cup
terminal Cup { label "cup"  alpha  rotation -20rad..20rad }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha  rotation -20deg..20deg }
"""
