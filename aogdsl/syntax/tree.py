"""The syntax tree: what was written, and where. Nothing here is checked beyond its form."""

from attrs import define, field, frozen

from aogdsl.diagnostics import Problem, Span

UNKNOWN = "?"


@define(eq=False)
class Token:
    span: Span
    type: str
    """A terminal of `aog.lark`."""
    text: str


@frozen
class Syntax:
    span: Span = field(eq=False, repr=False)


@frozen
class Name(Syntax):
    text: str


@frozen
class String(Syntax):
    text: str


def quoted(text: str) -> str:
    """The text as a string of the language."""
    return '"{}"'.format(text.replace('"', '""'))


@frozen
class Number(Syntax):
    value: float
    unit: str


@frozen
class Range(Syntax):
    low: Number
    high: Number


@frozen
class Group(Syntax):
    items: tuple["Value", ...]


Value = Name | String | Number | Range | Group


@frozen
class Option(Syntax):
    key: Name | String
    value: Value


Options = tuple[Option, ...]


@frozen
class Part(Syntax):
    slot: Name
    optional: bool
    mirror: bool
    node: Name
    options: Options


@frozen
class Case(Syntax):
    name: Name
    mirror: bool
    node: Name
    options: Options


@frozen
class Label(Syntax):
    source: String | Name
    options: Options


@frozen
class Axis(Syntax):
    start: String
    end: String


@frozen
class Rotation(Syntax):
    value: Value


@frozen
class Alpha(Syntax):
    kind: Name | None
    options: Options


@frozen
class Beta(Syntax):
    options: Options


@frozen
class Gamma(Syntax):
    options: Options


@frozen
class Call(Syntax):
    """A function, or an operator such as `+`, `<` or `else`."""

    function: Name
    arguments: "tuple[Expression, ...]"


@frozen
class Attribute(Syntax):
    owner: "Expression"
    name: Name


Expression = Name | Number | Call | Attribute


@frozen
class Relate(Syntax):
    first: Expression
    second: Expression


@frozen
class Measured(Syntax):
    """`relate` on a measure."""

    measure: Expression
    distribution: Call | None


@frozen
class Let(Syntax):
    name: Name
    value: Expression


@frozen
class Require(Syntax):
    conditions: tuple[Call, ...]
    """A range is two comparisons."""

    @property
    def is_empty_range(self) -> bool:
        low, high = self.conditions[0].arguments[0], self.conditions[-1].arguments[1]
        is_range = len(self.conditions) == 2 and isinstance(low, Number) and isinstance(high, Number)
        return is_range and low.unit == high.unit and low.value > high.value  # type: ignore[union-attr]


@frozen
class Outline(Syntax):
    points: tuple[Expression, ...]


Statement = Part | Case | Label | Axis | Rotation | Alpha | Beta | Gamma | Relate | Measured | Let | Require | Outline


@frozen
class Broken(Syntax):
    """What a syntax error made unreadable."""

    keyword: str
    """The statement's keyword, `options` if the rest was read, `node` for a whole one, `declaration` or `UNKNOWN`."""
    words: tuple[str, ...]


@frozen
class Node(Syntax):
    kind: str
    name: Name
    statements: tuple[Statement, ...]
    broken: tuple[Broken, ...] = ()


@frozen
class GrammarName(Syntax):
    name: Name


@frozen
class Find(Syntax):
    nodes: tuple[Name, ...]


@frozen
class Use(Syntax):
    target: Name | String
    alias: Name | None

    @property
    def name(self) -> Name | String:
        return self.alias or self.target


Declaration = GrammarName | Find | Use | Node


@frozen
class File(Syntax):
    declarations: tuple[Declaration, ...]
    tokens: tuple[Token, ...] = field(eq=False, repr=False)
    comments: tuple[Token, ...] = field(eq=False, repr=False)
    broken: tuple[Broken, ...]
    problems: tuple[Problem, ...] = field(eq=False, repr=False)
