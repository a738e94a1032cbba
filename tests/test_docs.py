import re
from pathlib import Path

import aogdsl
from aogdsl.linter import all_rules

ROOT = Path(__file__).parents[1]


def test_the_manual_lists_every_rule(golden):
    page = ROOT / "docs/language.md"
    rows = "".join(f"| `{code}` | {' '.join(rule.__doc__.split())} |\n" for code, rule in all_rules().items())
    table = f"<!-- rules -->\n| Code | Meaning |\n|---|---|\n{rows}<!-- /rules -->"
    golden(page, re.sub("<!-- rules -->.*<!-- /rules -->", table, page.read_text(encoding="utf-8"), flags=re.DOTALL))


def test_the_grammars_in_the_docs_lint_clean():
    pages = (page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    grammars = [text for page in pages for text in re.findall(r"```aog\n(.*?)```", page, re.DOTALL)]
    assert grammars
    for text in grammars:
        assert aogdsl.lint(aogdsl.loads(text)) == []
