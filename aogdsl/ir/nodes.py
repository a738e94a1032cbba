"""Typing one node's statements."""

from typing import Any, Literal, cast

from aogdsl import ir
from aogdsl.diagnostics import Problem, did_you_mean, listing, removal
from aogdsl.ir import signatures, values
from aogdsl.ir.values import BadValue, read_options
from aogdsl.syntax import tree

_ALLOWED_IN = {
    "part": ("and",),
    "relate": ("and",),
    "beta": ("and",),
    "case": ("or",),
    "let": ("and",),
    "require": ("and",),
    "outline": ("and",),
}
_REPEATABLE = {
    "part": "parts",
    "case": "cases",
    "relate": "relations",
    "measured": "measured",
    "let": "lets",
    "require": "requires",
}


def is_allowed_in(keyword: str, kind: str) -> bool:
    return kind in _ALLOWED_IN.get(keyword, (kind,))


def build_node(node: tree.Node, prefix: str, problems: list[Problem], broken: list[tree.Broken]) -> ir.Node:
    """`prefix` qualifies the names of nodes in a used grammar. What is left out adds to `problems` and `broken`."""
    builder = _StatementBuilder(prefix, problems)
    single: dict[str, Any] = {}
    written: dict[str, tree.Statement] = {}
    repeated: dict[str, list[Any]] = {field: [] for field in _REPEATABLE.values()}
    for statement in node.statements:
        form = type(statement).__name__.lower()
        keyword = "relate" if form == "measured" else form
        known = len(problems)
        try:
            if (keyword, node.kind) == ("beta", "terminal"):
                hint = "detect it with `alpha`, or declare it with `and` and give it parts"
                raise BadValue(
                    "beta-on-leaf", f"`{node.name.text}` is a terminal, and has no parts to bind", statement, hint
                )
            if not is_allowed_in(keyword, node.kind):
                kinds = _ALLOWED_IN[keyword]
                message = f"`{keyword}` does not belong in `{node.kind} {node.name.text}`"
                raise BadValue("misplaced-statement", message, statement, f"it belongs in {listing(kinds)} nodes")
            if keyword in single:
                fix = removal(statement.span) if written[keyword].span.text == statement.span.text else None
                raise BadValue("duplicate-statement", f"`{node.name.text}` already has `{keyword}`", statement, fix=fix)
            if form in _REPEATABLE:
                repeated[_REPEATABLE[form]].append(builder.build(statement))
            else:
                single[keyword], written[keyword] = builder.build(statement), statement
        except BadValue as bad:
            problems.append(bad.problem)
            named = (statement.node.text,) if isinstance(statement, tree.Part | tree.Case) else ()
            broken.append(tree.Broken(statement.span, keyword, named))
        else:
            for problem in problems[known:]:  # An unknown kind may be a misspelt keyword.
                broken.append(
                    tree.Broken(problem.span, tree.UNKNOWN if problem.code == "unknown-kind" else "options", ())
                )
    kind = cast(Literal["and", "or", "terminal"], node.kind)
    edges: dict[str, Any] = {field: tuple(items) for field, items in repeated.items()}
    return ir.Node(node.name.span, kind, prefix + node.name.text, **single, **edges)


class _StatementBuilder:
    def __init__(self, prefix: str, problems: list[Problem]) -> None:
        self.prefix, self.problems = prefix, problems

    def build(self, statement: tree.Statement) -> object:
        match statement:
            case tree.Part(span, slot, optional, mirror, node, options):
                given = read_options(options, signatures.PART, "a part", self.problems)
                return ir.Part(slot.span, slot.text, self._node(node), optional, mirror, **given)
            case tree.Case(span, name, mirror, node, options):
                given = read_options(options, signatures.CASE, "a case", self.problems)
                return ir.Case(name.span, name.text, self._node(node), mirror, **given)
            case tree.Label():
                return self._label(statement)
            case tree.Axis(_, start, end):
                return start.text, end.text
            case tree.Rotation(_, value):
                return values.angles(value)
            case tree.Alpha():
                return self._alpha(statement)
            case tree.Beta(span, options):
                return ir.Beta(span, **read_options(options, signatures.BETA, "`beta`", self.problems))
            case tree.Gamma(span, options):
                parents = read_options(options, signatures.GAMMA, "`gamma`", self.problems).get("from", ())
                return ir.Gamma(span, tuple(ir.Reference(each.span, self.prefix + each.name) for each in parents))
            case tree.Relate(span, first, second):
                return ir.Relation(span, values.slot_path(first), values.slot_path(second))
            case tree.Measured() | tree.Let() | tree.Require() | tree.Outline():
                return statement

    def _node(self, name: tree.Name) -> ir.Reference:
        return ir.Reference(name.span, self.prefix + name.text)

    def _label(self, label: tree.Label) -> ir.Label | ir.Around:
        if isinstance(label.source, tree.Name) and label.source.text == "around":
            if not any(option.key.text == "part" for option in label.options):
                raise BadValue("wrong-type", "`around` needs a part", label, "as in `around(part = face)`")
            given = read_options(label.options, signatures.AROUND, "`around`", self.problems)
            return ir.Around(label.span, given.pop("part", ()), **given)
        readers: signatures.Signature = {option.key.text: values.attribute for option in label.options}
        return ir.Label(
            label.span, values.string(label.source), read_options(label.options, readers, "", self.problems)
        )

    def _alpha(self, alpha: tree.Alpha) -> ir.Alpha:
        if alpha.kind is None:
            return ir.Alpha(alpha.span)
        kind, kinds = alpha.kind.text, signatures.ALPHA_KINDS
        if kind not in kinds:
            hint = did_you_mean(kind, [*kinds, "beta", "gamma"]) or f"the kinds are {listing(kinds, 'and')}"
            self.problems.append(Problem("unknown-kind", f"no kind of alpha is named `{kind}`", alpha.kind.span, hint))
            return ir.Alpha(alpha.span)
        given = read_options(alpha.options, kinds[kind], f"`{kind}`", self.problems)
        if kind == "external":
            if not any(option.key.text == "name" for option in alpha.options):
                hint = 'as in `external(name = "people", category = "person")`'
                self.problems.append(Problem("wrong-type", "`external` needs a name", alpha.kind.span, hint))
            return ir.Alpha(alpha.span, kind, supplier=(given.get("name", ""), given.get("category")))
        return ir.Alpha(alpha.span, kind, given.pop("size", None), given)
