import re
from pathlib import Path

import aogdsl
from aogdsl.linter.manual import rules_page
from aogruntime.plan.measures import FUNCTIONS

ROOT = Path(__file__).parents[1]


def with_table(page, header, rows):
    table = "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
    text = page.read_text(encoding="utf-8")
    start, end = text.index("<!-- generated -->"), text.index("<!-- /generated -->")
    return f"{text[:start]}<!-- generated -->\n{table}{text[end:]}"


def test_the_manual_lists_every_rule(golden):
    golden(ROOT / "docs/rules.md", rules_page())


def test_the_manual_lists_every_function(golden):
    def row(name, function):
        *arguments, _, result = (word.replace("|", " or ") for word in function.signatures[0].split())
        if len(function.signatures) > 1:
            arguments, result = ["x"] * len(arguments), "as x"
        return f"`{name}({', '.join(arguments)})`", result, function.meaning

    rows = [row(*item) for item in FUNCTIONS.items()]
    golden(ROOT / "docs/geometry.md", with_table(ROOT / "docs/geometry.md", ("Function", "Gives", "Meaning"), rows))


def test_the_grammars_in_the_docs_lint_clean():
    pages = (page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    grammars = [text for page in pages for text in re.findall(r"```aog\n(.*?)```", page, re.DOTALL)]
    assert grammars
    for text in grammars:
        assert aogdsl.lint(aogdsl.loads(text)) == []
