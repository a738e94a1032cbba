"""The highlighters must see in a text what the parser sees."""

import json
import re
import tomllib
from pathlib import Path
from pkgutil import resolve_name

import pytest
from pygments.token import Comment, Error, Keyword, Number, String

from aogdsl.diagnostics import Source
from aogdsl.syntax.parser import parse
from aogdsl.syntax.tokens import GREEK, keywords

ROOT = Path(__file__).parents[1]
PATHS = [*sorted(ROOT.glob("grammars/*.aog")), *sorted(ROOT.glob("tests/grammars/toys/*.aog"))]
TEXTS = [path.read_text(encoding="utf-8") for path in (*PATHS, ROOT / "tests/grammars/format/tidy.aog")]
CLASSES = {Keyword: "keyword.control", String: "string", Number: "constant.numeric", Comment: "comment"}


def by_parser(text):
    file = parse(Source("", text))
    named = dict.fromkeys(keywords(), Keyword) | {"STRING": String, "NUMBER": Number, "COMMENT": Comment}
    tokens = sorted((*file.tokens, *file.comments), key=lambda token: token.span.start)
    return [(token.text, named[token.type]) for token in tokens if token.type in named]


def by_pygments(text):
    entry_points = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["entry-points"]
    tokens = resolve_name(entry_points["pygments.lexers"]["aog"])().get_tokens(text)
    return [(word, each) for kind, word in tokens for each in (*CLASSES, Error) if kind in each]


def by_textmate(text):
    """On each line the earliest match wins, and of those the first pattern."""
    extension = json.loads((ROOT / "editors/vscode/package.json").read_text(encoding="utf-8"))
    path = ROOT / "editors/vscode" / extension["contributes"]["grammars"][0]["path"]
    rules = json.loads(path.read_text(encoding="utf-8"))["patterns"]
    scanner, found = re.compile("|".join(f"(?P<r{k}>{rule['match']})" for k, rule in enumerate(rules))), []
    for match in (match for line in text.split("\n") for match in scanner.finditer(line)):
        rule = rules[int(match.lastgroup[1:])]
        for group, scope in rule.get("captures", {0: rule}).items():
            word = match[match.lastindex + int(group)]
            found += [(word, each) for each, prefix in CLASSES.items() if scope["name"].startswith(prefix)]
    return found


def test_the_texts_hold_every_keyword():
    types = {token.type for text in TEXTS for token in parse(Source("", text)).tokens}
    assert types >= keywords().keys()


@pytest.mark.parametrize("highlighter", [by_pygments, by_textmate])
def test_keywords_strings_numbers_and_comments_are_the_parsers(highlighter):
    for text in TEXTS:
        assert highlighter(text) == by_parser(text)


def test_vim_knows_every_keyword():
    lines = re.findall(r"keyword aogKeyword (.*)", (ROOT / "editors/vim/syntax/aog.vim").read_text(encoding="utf-8"))
    assert set(" ".join(lines).split()) == {*keywords().values(), *GREEK}
