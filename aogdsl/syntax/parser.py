"""Parsing `.aog` text."""

import functools
import re
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import lark

from aogdsl.diagnostics import GrammarError, Source, Span
from aogdsl.syntax import tree
from aogdsl.syntax.messages import explain

_NUMBER = re.compile(r"([0-9.]+)(.*)")


@functools.cache
def lark_parser(strict: bool = False) -> lark.Lark:
    definition = files(__package__).joinpath("aog.lark").read_text(encoding="utf-8")
    return lark.Lark(definition, parser="lalr", propagate_positions=True, strict=strict)


@functools.cache
def keywords() -> dict[str, str]:
    """The reserved word of each keyword terminal."""
    return {each.name: each.name.strip("_").lower() for each in lark_parser().terminals if each.priority > 0}


def parse(source: Source) -> tree.File:
    """Raises `GrammarError` at the first syntax error."""
    try:
        parsed = lark_parser().parse(source.text)
    except lark.UnexpectedInput as error:
        raise GrammarError([explain(error, source, lark_parser(), keywords())]) from None
    built: dict[int, Any] = {}
    for subtree in parsed.iter_subtrees():  # Children come first, and no nesting can exhaust the stack.
        meta = subtree.meta
        place = (1, 1, 1, 1) if meta.empty else (meta.line, meta.column, meta.end_line, meta.end_column)
        children = [built[id(child)] if isinstance(child, lark.Tree) else child for child in subtree.children]
        built[id(subtree)] = _BUILDERS[subtree.data](Span(source, *place), *children)
    file: tree.File = built[id(parsed)]
    return file


def _number(span: Span, minus: str | None, token: str) -> tree.Number:
    digits, unit = _NUMBER.findall(token)[0]
    return tree.Number(span, -float(digits) if minus else float(digits), unit)


def _operation(span: Span, left: tree.Expression, operator: str, right: tree.Expression) -> tree.Call:
    return tree.Call(span, tree.Name(span, str(operator)), (left, right))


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
    "start": lambda span, *declarations: tree.File(span, declarations),
    "grammar_name": tree.GrammarName,
    "find": lambda span, *nodes: tree.Find(span, nodes),
    "use": tree.Use,
    "node": lambda span, kind, name, *statements: tree.Node(span, str(kind), name, statements),
    "part": lambda span, slot, optional, mirror, *rest: tree.Part(span, slot, bool(optional), bool(mirror), *rest),
    "case": lambda span, name, mirror, *rest: tree.Case(span, name, bool(mirror), *rest),
    "label": tree.Label,
    "axis": tree.Axis,
    "rotation": tree.Rotation,
    "alpha": lambda span, kind, options: tree.Alpha(span, kind, options or ()),
    "beta": tree.Beta,
    "gamma": tree.Gamma,
    "relate": tree.Relate,
    "options": lambda _, *options: options,
    "option": tree.Option,
    "group": lambda span, *items: tree.Group(span, items),
    "range": tree.Range,
    "name": lambda span, token: tree.Name(span, str(token)),
    "reference": lambda span, *tokens: tree.Name(span, ".".join(tokens)),
    "number": _number,
    "unsigned": lambda span, token: _number(span, None, token),
    "measured": tree.Measured,
    "let": tree.Let,
    "require": _require,
    "outline": lambda span, *points: tree.Outline(span, points),
    "operation": _operation,
    "negation": _negation,
    "attribute": tree.Attribute,
    "call": lambda span, function, *arguments: tree.Call(span, function, arguments),
    "string": lambda span, token: tree.String(span, token[1:-1]),
}
