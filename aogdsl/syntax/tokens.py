"""From text to tokens, whatever the text. Slips that have one meaning are reported, and read as they were meant."""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

from aogdsl.diagnostics import Edit, Problem, Source, Span
from aogdsl.syntax.builders import lark_parser
from aogdsl.syntax.tree import Token

END = "$END"
GREEK = {"α": "alpha", "β": "beta", "γ": "gamma"}
DECLARATIONS = ("grammar", "find", "use", "and", "or", "terminal")
STATEMENTS = (
    *("label", "axis", "rotation", "alpha", "beta", "gamma"),
    *("part", "case", "relate", "let", "require", "outline"),
)


class _Slip(NamedTuple):
    pattern: str
    type: str
    message: str
    mend: Callable[[str], str] | None


_DIGITS = "a number has digits on both sides of its point"
_SLIPS = {
    "spaced_unit": _Slip(
        r"[0-9]+(?:\.[0-9]+)?[ \t]+(?:px|deg|rad)\b",
        "NUMBER",
        "a unit follows its number with no space",
        lambda text: "".join(text.split()),
    ),
    "point_first": _Slip(r"(?<![\w.)])\.[0-9]+[A-Za-z]*(?![\w])", "NUMBER", _DIGITS, lambda text: f"0{text}"),
    "point_last": _Slip(r"[0-9]+\.(?=[ \t]*[,)}]|[ \t]*$)", "NUMBER", _DIGITS, lambda text: f"{text}0"),
    "quotes": _Slip(
        r"""'[^'"#\n]*'|[“„][^"„“”\n]*[“”]|‘[^"‘’\n]*’""",  # noqa: RUF001
        "STRING",
        "strings take straight double quotes",
        lambda text: f'"{text[1:-1]}"',
    ),
    "semicolon": _Slip(r";+", "", "statements need no separator", lambda _: ""),
    "slashes": _Slip(r"//.*", "", "a comment starts with `#`", lambda text: f"#{text[2:]}"),
    "block_comment": _Slip(r"/\*(?s:.*?)(?:\*/|\Z)", "", "a comment starts with `#`, and ends with its line", None),
}


class Tokens(NamedTuple):
    code: list[Token]
    """The last is `END`. A `}`, and any character that no statement has, is of the type `OTHER`."""
    comments: list[Token]
    slips: list[Problem]


@functools.cache
def keywords() -> dict[str, str]:
    """The reserved word of each keyword terminal."""
    return {each.name: each.name.strip("_").lower() for each in lark_parser().terminals if each.priority > 0}


@functools.cache
def _scanner() -> re.Pattern[str]:
    terminals = [each for each in lark_parser().terminals if each.priority == 0 and each.name != "SPACE"]
    terminals.sort(key=lambda each: each.pattern.value == ".")  # After `..`.
    patterns = {name: slip.pattern for name, slip in _SLIPS.items()}
    patterns |= {each.name: each.pattern.to_regexp() for each in terminals} | {"NEWLINE": r"\n", "OTHER": r"\S"}
    choices = "|".join(f"(?P<{name}>{pattern})" for name, pattern in patterns.items())
    return re.compile(rf"(?=[\S\n])(?:{choices})", re.MULTILINE)


def tokenize(source: Source) -> Tokens:
    """Every word is a `NAME` here. Only the parser knows where one is a keyword."""
    code: list[Token] = []
    comments, slips = [], []
    line, line_start = 1, 0
    for match in _scanner().finditer(source.text):
        kind, text = match.lastgroup or "", match.group()
        first_line, column = line, match.start() - line_start + 1
        if "\n" in text:
            line, line_start = line + text.count("\n"), match.start() + text.rindex("\n") + 1
            if kind == "NEWLINE":
                continue
        span = Span(source, first_line, column, line, match.end() - line_start + 1)
        if slip := _SLIPS.get(kind):
            kind, text = slip.type, slip.mend(text) if slip.mend else ""
            if not text and not source.text[match.end() : match.end() + 1].isspace():
                text = " " * (match.end() < len(source.text))  # The words on either side must stay apart.
            fix = Edit(span, text) if slip.mend else None
            slips.append(Problem("syntax-error", slip.message, span, f"write `{text}`" if kind else None, fix=fix))
        if kind == "COMMENT":
            comments.append(Token(span, kind, text.rstrip()))
        elif kind:
            code.append(Token(span, kind, text))
    last = code[-1].span if code else Span(source, 1, 1, 1, 1)
    code.append(Token(Span(source, last.end_line, last.end_column, last.end_line, last.end_column), END, ""))
    return Tokens(code, comments, slips)


def comments(text: str) -> list[str]:
    return [comment.text for comment in tokenize(Source.of("", text)).comments]
