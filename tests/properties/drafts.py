"""Strategies that write valid grammars. Nodes are named N0, N1, ... and slots s0, s1, ..."""

import cmath
import itertools
import math
import re
from collections.abc import Callable

from attrs import Factory, define
from hypothesis import strategies as st

import aogdsl

ENDS = {"start": lambda line: line[0], "end": lambda line: line[1], "centre": lambda line: (line[0] + line[1]) / 2}


@define
class Limit:
    """A `require`, and the same in plain Python. A segment is a pair of complex numbers, and a figure its centre."""

    text: str
    slots: tuple[str, ...]
    holds: Callable[..., bool]

    def is_met(self, parts):
        return any(slot not in parts for slot in self.slots) or self.holds(*(parts[slot] for slot in self.slots))


@define
class Node:
    kind: str
    name: str
    statements: list[str]
    limits: list[Limit] = Factory(list)

    def __str__(self):
        statements = (*self.statements, *(f"require {limit.text}" for limit in self.limits))
        return "\n  ".join((f"{self.kind} {self.name} {{", *statements)) + "\n}"

    def has(self, keyword):
        return [statement for statement in self.statements if re.match(rf"{keyword}\b", statement)]

    @property
    def children(self):
        return [re.search(r"N\d+", statement)[0] for statement in self.has("(part|case)")]


@define
class Draft:
    finds: list[str]
    nodes: list[Node]
    header: list[str] = Factory(lambda: ["grammar drafted"])

    @property
    def declarations(self):
        return [*self.header, *([f"find {', '.join(self.finds)}"] if self.finds else []), *map(str, self.nodes)]

    def __str__(self):
        return "\n".join(self.declarations) + "\n"

    def _repr_pretty_(self, printer, cycle):
        printer.text(f"\n{self}")

    def load(self):
        return aogdsl.loads(str(self))

    def is_geometric(self, name):
        return bool(self[name].has("alpha segments")) or any(map(self.is_geometric, self[name].children))

    def __getitem__(self, name):
        return next(node for node in self.nodes if node.name == name)


def _below(nodes, top):
    """`nodes` has children before parents."""
    wanted = {top.name}
    for node in reversed(nodes):
        wanted |= set(node.children) if node.name in wanted else set()
    return [node for node in nodes if node.name in wanted]


def one_in(count):
    return st.sampled_from([False] * (count - 1) + [True])


def _cases(draw, names, mirrors):
    chances = draw(st.sampled_from([("", ""), ("(p = 0.3)", ""), ("(p = 0.25)", "(p = 0.75)")]))
    flips = ["mirror " * (mirrors and draw(st.booleans())) for _ in names]
    return [f"case s{k}: {flips[k]}{name}{chances[k]}" for k, name in enumerate(names)]


SCANNED = "alpha boosted(size = 16px)", "alpha", "alpha template(size = (24px, 16px))", "alpha active_basis"
_ALPHAS = *SCANNED, 'alpha external(name = "net", category = "a")'
_TURNS = "", "rotation -15deg..15deg", "rotation 10deg..70deg", "rotation any"
_SPOTS = (-0.27, -0.25), (0.27, -0.25), (0, 0.27)


def _rigid_and(draw, name, earlier, alphas):
    """Its first part is the latest node, so that grammars grow deep."""
    children = [earlier[-1], *draw(st.lists(st.sampled_from(earlier), min_size=1, max_size=2))]
    statements, voters = [], 0
    for k, child in enumerate(children):
        optional = k > 0 and draw(one_in(4))
        options = [f'keypoints = "{name}_{k}"' if draw(one_in(4)) else f"at = {_SPOTS[k]}", "size = 0.45"]
        options += ["rotation = -10deg..0.3rad"] * draw(one_in(8))
        flags = "optional " * optional + "mirror " * draw(one_in(3))
        statements.append(f"part s{k}: {flags}{child.name}({', '.join(options)})")
        voters += not optional and _is_detected(child)
    pairs = list(itertools.combinations(range(len(children)), 2))
    statements += [f"relate s{a}, s{b}" for a, b in draw(st.lists(st.sampled_from(pairs), unique=True, max_size=2))]
    if has_beta := voters and not draw(one_in(5)):
        statements.append(f"beta(min_parts = {draw(st.sampled_from(range(voters, 0, -1)))})")
    if not has_beta or not draw(one_in(3)):
        statements.append(draw(st.sampled_from(alphas)))
    return Node("and", name, statements)


def _is_detected(node):
    return node.kind != "terminal" or bool(node.has("alpha"))


@st.composite
def rigid(draw, first=0, turns=_TURNS, alphas=_ALPHAS):
    """Shared nodes, choices, mirrors, optional parts and context, with any processes that can find them."""
    names = (f"N{k}" for k in itertools.count(first))
    nodes = [Node("terminal", next(names), [])] * draw(one_in(5))
    nodes += [Node("terminal", next(names), [draw(st.sampled_from(alphas))]) for _ in range(2)]
    for kind in draw(st.sampled_from(["a", "aa", "oa", "ao", "aoa", "aao", "o", ""])):
        if kind == "a":
            nodes.append(_rigid_and(draw, next(names), nodes, alphas))
        else:
            other = draw(st.sampled_from([node for node in nodes[:-1] if _is_detected(node)]))
            nodes.append(Node("or", next(names), _cases(draw, [nodes[-1].name, other.name], mirrors=True)))
    top = nodes[-1]
    top.statements += filter(
        None, ['label "thing"' + '(pose = 1, "a b" = "#")' * draw(one_in(4)), draw(st.sampled_from(turns))]
    )
    nodes = _below(nodes, top)
    finds = [top.name, *(node.name for node in nodes[:-1] if _is_detected(node) and draw(one_in(6)))]
    if draw(st.booleans()):
        context = [f"part s0: {top.name}", "label around(part = s0, scale = 2, shift = (0, 0.1))", _ALPHAS[0]]
        context += [f"part s1: {nodes[0].name}(at = (0.3, -0.35), size = 0.25)", "beta(min_parts = 1)"] * draw(
            one_in(3)
        )
        nodes.append(Node("and", next(names), context))
    for node in nodes:
        parents = [parent.name for parent in nodes if parent.kind == "and" and node.name in parent.children]
        if parents and (node is top or not draw(one_in(4))):
            node.statements.append(f"gamma(from = {draw(st.sampled_from(parents))})" if draw(one_in(3)) else "gamma")
    return Draft(finds, nodes)


def _way(line):
    return line[1] - line[0]


def _turn(a, b):
    return math.degrees(cmath.phase(_way(b) / _way(a)))


def _in_frame(a, point):
    return (point - a[0]) / _way(a) * abs(_way(a))


def _to_segment(a, point):
    inside = _in_frame(a, point)
    return abs(inside - min(max(inside.real, 0), abs(_way(a))))


def _crossing(a, b):
    p, q = (_in_frame(a, point) for point in b)
    return b[0] + _way(b) * p.imag / (p.imag - q.imag) if p.imag != q.imag else complex("nan")


def _bounds(draw, a, b):
    """One of the ways to keep two segments near each other."""
    p, q, most = draw(st.sampled_from(list(ENDS))), draw(st.sampled_from(list(ENDS))), draw(st.integers(15, 45))
    at_p, at_q = ENDS[p], ENDS[q]
    forms = [
        {f"distance({a}.{p}, {b}.{q}) < {most}px": lambda a, b: abs(at_p(a) - at_q(b)) < most},
        {f"{most / 2}px >= distance({a}, {b}.{q})": lambda a, b: _to_segment(a, at_q(b)) <= most / 2},
        {
            f"distance({a}.{p}, {b}.{q}) < {b}.length / 2 + 3px": lambda a, b: (
                abs(at_p(a) - at_q(b)) < abs(_way(b)) / 2 + 3
            )
        },
        {
            f"distance({a}.{p}, crossing({a}, {b})) < {most}px": lambda a, b: abs(at_p(a) - _crossing(a, b)) < most,
            f"distance({b}.{q}, crossing({a}, {b})) < 20px": lambda a, b: abs(at_q(b) - _crossing(a, b)) < 20,
        },
    ]
    return [Limit(text, (a, b), holds) for text, holds in draw(st.sampled_from(forms)).items()]


def _further_limits(draw, a, b):
    low = draw(st.integers(-170, 20))
    forms = [
        Limit(f"turn({a}, {b}) in {low}deg..{low + 150}deg", (a, b), lambda a, b: low <= _turn(a, b) <= low + 150),
        Limit(f"angle({a}, {b}) > 0.2rad", (a, b), lambda a, b: abs(_turn(a, b)) > math.degrees(0.2)),
        Limit(f"-offset({a}, {b}.end) < 4px", (a, b), lambda a, b: -_in_frame(a, b[1]).imag < 4),
        Limit(f"{a}.length - ({b}.length - 9px) > 0px", (a, b), lambda a, b: abs(_way(a)) - abs(_way(b)) + 9 > 0),
        Limit(f"{b}.length > 25px", (b,), lambda b: abs(_way(b)) > 25),
    ]
    return draw(st.lists(st.sampled_from(forms), max_size=2, unique_by=id))


_RELATIONS = "angle(s0, s1) ~ normal(90deg, 40deg)", "s1.length / s0.length ~ normal(1, 0.5)", "overlap(s0, s1)"


@st.composite
def figure(draw, name, leaf):
    """An And-node of segments. Every pair is bounded, so any subset of them may be bound."""
    slots = [f"s{k}" for k in range(draw(st.integers(2, 3)))]
    optional = len(slots) == 3 and draw(one_in(3))
    statements = [f"part {slot}: {'optional ' * (optional and slot == 's2')}{leaf}" for slot in slots]
    statements.append(f"beta(min_parts = {draw(st.integers(2, len(slots) - optional))}, keep = 3)")
    statements.append("let centre = middle(s0.start, s1.start) else s0.start else s1.start")
    statements += [f"relate {each}" for each in draw(st.lists(st.sampled_from(_RELATIONS), unique=True, min_size=1))]
    limits = [
        limit for pair in itertools.combinations(slots, 2) for limit in _bounds(draw, *draw(st.permutations(pair)))
    ]
    return Node("and", name, statements, limits + _further_limits(draw, *draw(st.permutations(slots))[:2]))


@st.composite
def geometric(draw, first=0):
    """A figure, or a choice of two, and perhaps a figure built on that."""
    names = (f"N{k}" for k in itertools.count(first))
    leaf = Node(
        "terminal", next(names), [draw(st.sampled_from(["alpha segments(min_length = 14px)", "alpha segments"]))]
    )
    nodes = [leaf, draw(figure(next(names), leaf.name))]
    if draw(one_in(3)):
        nodes.append(draw(figure(next(names), leaf.name)))
        nodes.append(Node("or", next(names), _cases(draw, [nodes[1].name, nodes[2].name], mirrors=False)))
    if draw(one_in(3)):
        statements = [f"part s0: {nodes[-1].name}", f"part s1: {leaf.name}", "beta", "let centre = s0.centre"]
        near = Limit(
            "distance(s0.centre, s1.end) < 15px", ("s0", "s1"), lambda centre, line: abs(centre - line[1]) < 15
        )
        nodes.append(Node("and", next(names), statements, [near]))
    return Draft([nodes[-1].name], nodes)


def together(a, b):
    return Draft(a.finds + b.finds, a.nodes + b.nodes)


def grammars(**rigid_options):
    halves = rigid(**rigid_options), geometric(first=10)
    return st.one_of(*halves, st.builds(together, *halves))


_TOKEN = re.compile(r'"[^"]*"|\d+(?:\.\d+)?\w*|\w+|\.\.|[<>]=|\S')
_GREEK = {"alpha": "α", "beta": "β", "gamma": "γ"}
_SPACES = " ", " ", " ", " ", "\n", "  ", "\t", "\n\n\n"
_REMARKS = "#", "# plain", '#no "space', "# and N9 { é }  ", "## twice # over"


def tokens(text):
    return _TOKEN.findall(text)


@st.composite
def untidy(draw, draft):
    """The draft's text with any spacing, spelling and line ends, and comments anywhere. Also gives those comments."""
    random, rate = draw(st.randoms(use_true_random=True)), draw(st.sampled_from([0.02, 0.2, 0]))
    pieces, comments = [], []
    for token in ["", *tokens(str(draft))]:
        pieces += [_GREEK.get(token, token) if random.random() < 0.3 else token, random.choice(_SPACES)]
        while random.random() < rate:
            comments.append(random.choice(_REMARKS) + f" {len(comments)}" * random.randint(0, 1))
            pieces += [comments[-1], "\n", random.choice(_SPACES)]
    text = "\ufeff" * draw(one_in(4)) + "".join(pieces).replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    return text, [comment.rstrip() for comment in comments]
