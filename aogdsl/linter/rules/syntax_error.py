"""The text is not in the language's form, or is not UTF-8.

The parser goes on from the next statement, and the other rules check what could be read.
"""

FIX = "mends `24 px`, `.5`, `1.`, curly or single quotes, `;` and `//`"
BAD = """
find Cup
terminal Cup { label "cup"  alpha boosted(size = 24 px) }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha boosted(size = 24px) }
"""
