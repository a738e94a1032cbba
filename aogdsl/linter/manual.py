"""The rules' explanations, for `aog lint --explain`, editors and the manual."""

from aogdsl.linter import all_rules


def explain(code: str) -> str:
    """One rule, in Markdown."""
    rule = all_rules()[code]
    return f"## {code}\n\n{rule.__doc__}\n"


def rules_page() -> str:
    return "\n".join(["# Lint rules\n", *map(explain, all_rules())])
