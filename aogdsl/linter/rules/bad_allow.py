"""A `# aog:` comment is not in the form `allow(rule, ...)`, or names a rule that does not exist or cannot be allowed.

Warnings can be allowed, and so can `missing-find` and the errors under `--data`. Any other error leaves nothing to
compile.
"""

SEVERITY = "warning"
BAD = """
find Cup
terminal Cup { label "cup"  alpha }  # aog: allow(too-few-example)
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha }  # aog: allow(too-few-examples)
"""
