"""The rules' explanations, for `aog lint --explain`, editors and the manual."""

from aogdsl.linter import all_rules
from aogdsl.linter.rules import severity

_EXAMPLE_DATA = (
    "The examples assume labels with three `jug`s, and with 30 `mug`s that are 40 px wide, point every way, and have\n"
    "the keypoints `handle` and `rim` and the attribute `tall`."
)


def summary(code: str) -> str:
    return " ".join((all_rules()[code].__doc__ or "").split("\n\n")[0].split())


def explain(code: str) -> str:
    """One rule, in Markdown."""
    rule = all_rules()[code]
    facts = [f"{_kind(code).capitalize()}."]
    facts += [f"`--fix` {rule.FIX}."] if hasattr(rule, "FIX") else []
    paragraphs = [f"## {code}", (rule.__doc__ or "").strip(), " ".join(facts)]
    paragraphs += [_EXAMPLE_DATA] if _needs_data(code) else []
    examples = (("Bad:", getattr(rule, "BAD_IN_SHORT", rule.BAD)), ("Good:", rule.GOOD))
    paragraphs += [f"{title}\n\n```\n{text.strip()}\n```" for title, text in examples]
    return "\n\n".join(paragraphs) + "\n"


def rules_page() -> str:
    head = "# Lint rules\n\nGenerated from `aogdsl/linter/rules/`. [Linting](linting.md) tells how to run them.\n"
    rows = "".join(f"| [`{code}`](#{code}) | {_kind(code)} | {summary(code)} |\n" for code in all_rules())
    return "\n".join([head, f"| Rule | Kind | Fault |\n|---|---|---|\n{rows}", *map(explain, all_rules())])


def _needs_data(code: str) -> bool:
    return not hasattr(all_rules()[code], "check") and hasattr(all_rules()[code], "check_data")


def _kind(code: str) -> str:
    return severity(all_rules()[code]) + ", with `--data`" * _needs_data(code)
