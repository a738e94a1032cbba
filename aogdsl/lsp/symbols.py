"""What each name in a file refers to. The grammar may have any faults."""

import bisect
import functools
import os
from collections.abc import Iterator
from typing import NamedTuple

from aogdsl.diagnostics import Place, Span
from aogdsl.ir import Grammar
from aogdsl.syntax import tree

Definer = tree.Node | tree.Use | tree.Part | tree.Case | tree.Let


class Symbol(NamedTuple):
    definer: Definer
    prefix: str
    """That of its file, in the grammar."""
    owner: tree.Node | None = None

    @property
    def name(self) -> tree.Name | tree.String:
        return self.definer.slot if isinstance(self.definer, tree.Part) else self.definer.name

    @property
    def key(self) -> tuple[str, Place]:
        """The same in every grammar that uses its file."""
        return real_path(self.name.span.source.path), self.name.span.start


class Mention(NamedTuple):
    span: Span
    symbols: list[Symbol]
    """Several, for a value that the cases of an Or-node share."""


real_path = functools.lru_cache(256)(os.path.realpath)


class Symbols:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar, self.file = grammar, grammar.files[""]
        self.nodes: dict[str, Symbol] = {}
        self.uses: dict[str, Symbol] = {}
        for prefix, file in grammar.files.items():
            for each in file.declarations:
                if isinstance(each, tree.Node | tree.Use):
                    named = self.nodes if isinstance(each, tree.Node) else self.uses
                    named.setdefault(prefix + each.name.text, Symbol(each, prefix))

    def at(self, place: Place) -> Mention | None:
        """A cursor just after a name is still on it."""
        return next((each for each in self.mentions() if each.span.start <= place <= each.span.end), None)

    def definitions(self, place: Place) -> list[Span]:
        """The name of a used grammar, and its path, lead to the top of its file."""
        mention = self.at(place)
        on_path = (use for use in self.uses.values() if not use.prefix and use.definer.span.holds(place))
        spans = []
        for symbol in mention.symbols if mention else on_path:
            used = isinstance(symbol.definer, tree.Use) and self.grammar.files.get(
                f"{symbol.prefix}{symbol.name.text}."
            )
            spans.append(Span(used.span.source, 1, 1, 1, 1) if used else symbol.name.span)
        return spans

    def members(self, node: Symbol) -> list[Symbol]:
        """The parts and values of a node. Those of an Or-node are its cases'."""
        found, seen, pending = [], set(), [node]
        while pending:
            definer, prefix, _ = current = pending.pop()
            if isinstance(definer, tree.Node) and current.key not in seen:
                seen.add(current.key)
                for each in definer.statements:
                    if isinstance(each, tree.Let) or (isinstance(each, tree.Part) and current is node):
                        found.append(Symbol(each, prefix, definer))
                    elif isinstance(each, tree.Case) and (case := self.nodes.get(prefix + each.node.text)):
                        pending.append(case)
        return found

    def inside(self, symbols: list[Symbol]) -> list[Symbol]:
        """What may follow these and a dot."""
        return [member for node in map(self.node_of, symbols) if node for member in self.members(node)]

    def node_of(self, symbol: Symbol) -> Symbol | None:
        edge = symbol.definer
        return self.nodes.get(symbol.prefix + edge.node.text) if isinstance(edge, tree.Part) else None

    def mentions(self) -> Iterator[Mention]:
        """Every name of the grammar's own file that refers to something, definitions included."""
        for declaration in self.file.declarations:
            match declaration:
                case tree.Find(nodes=names):
                    for name in names:
                        yield from self._reference(name)
                case tree.Use(target=target, alias=alias):
                    yield Mention((alias or target).span, [Symbol(declaration, "")])
                case tree.Node(name=name):
                    node = Symbol(declaration, "")
                    yield Mention(name.span, [node])
                    members: dict[str, list[Symbol]] = {}
                    for member in self.members(node):
                        members.setdefault(member.name.text, []).append(member)
                    for statement in declaration.statements:
                        yield from self._in_statement(statement, declaration, members)

    def _in_statement(
        self, statement: tree.Statement, node: tree.Node, members: dict[str, list[Symbol]]
    ) -> Iterator[Mention]:
        if isinstance(statement, tree.Part | tree.Case | tree.Let):
            defined = Symbol(statement, "", node)
            yield Mention(defined.name.span, [defined])
        expressions: tuple[tree.Expression, ...] = ()
        match statement:
            case tree.Part(node=name) | tree.Case(node=name):
                yield from self._reference(name)
            case tree.Gamma(options=options):
                for name in _names(options, "from"):
                    yield from self._reference(name)
            case tree.Label(source=tree.Name(text="around"), options=options):
                expressions = _names(options, "part")
            case tree.Relate(first=first, second=second):
                expressions = first, second
            case tree.Let(value=measure) | tree.Measured(measure=measure):
                expressions = (measure,)
            case tree.Require(conditions=measures) | tree.Outline(points=measures):
                expressions = measures
        for first, *rest in _paths(expressions):
            symbols = members.get(first.text, [])
            for name in (first, *rest):
                if name is not first:
                    symbols = [each for each in self.inside(symbols) if each.name.text == name.text]
                if symbols:
                    yield Mention(name.span, symbols)

    def _reference(self, name: tree.Name) -> Iterator[Mention]:
        """`face.Eye` mentions a used grammar and a node."""
        words = name.text.split(".")
        first = bisect.bisect_left(self.file.tokens, name.span.start, key=lambda token: token.span.start)
        for count in range(1, len(words) + 1):
            if symbol := (self.nodes if count == len(words) else self.uses).get(".".join(words[:count])):
                yield Mention(self.file.tokens[first + 2 * count - 2].span, [symbol])


def _names(options: tree.Options, key: str) -> tuple[tree.Name, ...]:
    values = (option.value for option in options if option.key.text == key)
    items = (item for value in values for item in (value.items if isinstance(value, tree.Group) else (value,)))
    return tuple(item for item in items if isinstance(item, tree.Name))


def _paths(expressions: tuple[tree.Expression, ...]) -> Iterator[list[tree.Name]]:
    """The dotted names, such as `pair.a.length`."""
    pending = list(expressions)
    while pending:
        expression, after = pending.pop(), []
        while isinstance(expression, tree.Attribute):
            after.append(expression.name)
            expression = expression.owner
        if isinstance(expression, tree.Name):
            yield [expression, *reversed(after)]
        elif isinstance(expression, tree.Call):
            pending += expression.arguments
