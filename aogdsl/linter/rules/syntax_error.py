"""The text is not in the language's form, or is not UTF-8."""

BAD = """
find Cup
terminal Cup { label "cup"  alpha boosted(size = 24 px) }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha boosted(size = 24px) }
"""
