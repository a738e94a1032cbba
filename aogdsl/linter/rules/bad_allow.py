"""A `# aog:` comment is not in the form `allow(rule, ...)`, or names a rule that does not exist or cannot be allowed.

Warnings can be allowed, and so can `missing-find` and the errors under `--data`. Any other error leaves nothing to
compile.
"""

SEVERITY = "warning"
BAD = """
find Cup
terminal Cup { label "cup"  alpha }
terminal Spare { alpha }  # aog: allow(unused-nodes)
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha }
terminal Spare { alpha }  # aog: allow(unused-node)
"""
