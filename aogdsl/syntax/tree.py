"""The syntax tree: what was written, and where. Nothing here is checked beyond its form."""

from attrs import field, frozen

from aogdsl.diagnostics import Span


@frozen
class Syntax:
    span: Span = field(eq=False, repr=False)


@frozen
class Name(Syntax):
    text: str


@frozen
class String(Syntax):
    text: str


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
class Relate(Syntax):
    first: Name
    second: Name


Statement = Part | Case | Label | Axis | Rotation | Alpha | Beta | Gamma | Relate


@frozen
class Node(Syntax):
    kind: str
    name: Name
    statements: tuple[Statement, ...]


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


Declaration = GrammarName | Find | Use | Node


@frozen
class File(Syntax):
    declarations: tuple[Declaration, ...]
