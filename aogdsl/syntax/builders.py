"""The LALR parser of `aog.lark`, and how each of its rules becomes syntax."""

import functools
import os
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import lark

from aogdsl.diagnostics import Span
from aogdsl.syntax import tree

DEFINITION = Path(__file__).with_name("aog.lark")
_NUMBER = re.compile(r"([0-9.]+)(.*)")
_PUNCTUATION = frozenset("(){},:=.~") | {".."}


@functools.cache
def lark_parser() -> lark.Lark:
    """It takes one `statement` or one `head` of a declaration at a time, so that an error spoils no other."""
    return lark.Lark(
        DEFINITION.read_text(encoding="utf-8"),
        start=["head", "statement"],
        parser="lalr",
        lexer="basic",
        keep_all_tokens=True,
        transformer=SimpleNamespace(name=_name, **{rule: _located(build) for rule, build in _BUILDERS.items()}),
        cache=_tables_file(),
    )


def _tables_file() -> str | bool:
    """Making the tables takes longer than a whole lint. Lark's own place for them is open to other users."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "aogdsl"
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        return str(folder / f"parser-{lark.__version__}")
    return False


class _Bracketed(NamedTuple):
    """Brackets widen the span of what holds them, and not that of what they hold."""

    span: Span
    inside: Any


def _located(build: Callable[..., Any]) -> Callable[[list[Any]], Any]:
    """Give a builder the span of its children, and those of them that say something."""

    def build_from(children: list[Any]) -> Any:
        arguments = []
        for child in children:
            if not isinstance(child, tree.Token):
                arguments.append(child.inside if isinstance(child, _Bracketed) else child)
            elif child.type[0] != "_" and child.text not in _PUNCTUATION:
                arguments.append(child.text)
        first = children[0] or children[1]  # A number may lack its sign.
        return build(first.span.through(children[-1].span), *arguments)

    return build_from


def _name(children: list[tree.Token]) -> tree.Name:
    return tree.Name(children[0].span, children[0].text)


def _number(span: Span, minus: str | None, token: str) -> tree.Number:
    digits, unit = _NUMBER.findall(token)[0]
    return tree.Number(span, -float(digits) if minus else float(digits), unit)


def _string(span: Span, token: str) -> tree.String:
    """Accents are composed, as they are in the labels that are read."""
    return tree.String(span, unicodedata.normalize("NFC", token[1:-1].replace('""', '"')))


def _operation(span: Span, left: tree.Expression, operator: str, right: tree.Expression) -> tree.Call:
    return tree.Call(span, tree.Name(span, operator), (left, right))


def _negation(span: Span, _: str, operand: tree.Expression) -> tree.Expression:
    if isinstance(operand, tree.Number):
        return tree.Number(span, -operand.value, operand.unit)
    return _operation(span, tree.Number(span, -1.0, ""), "*", operand)


def _require(span: Span, left: tree.Expression, operator: str, right: tree.Expression | tree.Range) -> tree.Require:
    if isinstance(right, tree.Range):
        return tree.Require(span, (_operation(span, right.low, "<=", left), _operation(span, left, "<=", right.high)))
    sides = (right, left) if operator.startswith(">") else (left, right)
    return tree.Require(span, (_operation(span, sides[0], operator.replace(">", "<"), sides[1]),))


_BUILDERS: dict[str, Callable[..., Any]] = {
    "grammar_name": tree.GrammarName,
    "find": lambda span, *nodes: tree.Find(span, nodes),
    "use": lambda span, target, alias=None: tree.Use(span, target, alias),
    "node": lambda span, kind, name: tree.Node(span, kind, name, ()),
    "part": lambda span, slot, optional, mirror, node, options=(): tree.Part(
        span, slot, bool(optional), bool(mirror), node, options
    ),
    "case": lambda span, name, mirror, node, options=(): tree.Case(span, name, bool(mirror), node, options),
    "label": lambda span, source, options=(): tree.Label(span, source, options),
    "axis": tree.Axis,
    "rotation": tree.Rotation,
    "alpha": lambda span, kind=None, options=(): tree.Alpha(span, kind, options),
    "beta": lambda span, options=(): tree.Beta(span, options),
    "gamma": lambda span, options=(): tree.Gamma(span, options),
    "relate": tree.Relate,
    "options": lambda span, *options: _Bracketed(span, options),
    "option": tree.Option,
    "group": lambda span, *items: tree.Group(span, items),
    "range": tree.Range,
    "reference": lambda span, *words: tree.Name(span, ".".join(words)),
    "number": _number,
    "unsigned": lambda span, token: _number(span, None, token),
    "measured": lambda span, measure, distribution=None: tree.Measured(span, measure, distribution),
    "let": tree.Let,
    "require": _require,
    "outline": lambda span, *points: tree.Outline(span, points),
    "operation": _operation,
    "negation": _negation,
    "bracketed": _Bracketed,
    "attribute": tree.Attribute,
    "call": lambda span, function, *arguments: tree.Call(span, function, arguments),
    "string": _string,
}
