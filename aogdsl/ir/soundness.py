"""What is left of a faulty grammar that can be walked: no unknown names, no cycles and no slot twice."""

import itertools
from collections import defaultdict
from typing import TypeVar

import attrs

from aogdsl.diagnostics import closest
from aogdsl.ir import WHOLE_GRAMMAR, Case, Grammar, Node, Part, Reference, per_grammar

_MOST_GUESSES = 20  # Each compares a name with all the others.
_LONGEST_ROUTE = 12
Edge = TypeVar("Edge", Part, Case)


def references(grammar: Grammar) -> list[Reference]:
    """Every use of a node's name."""
    found = list(grammar.find)
    for node in grammar.nodes.values():
        found += [*node.children, *(node.gamma.parents if node.gamma else ())]
    return found


@per_grammar
def guesses(grammar: Grammar) -> dict[str, str | None]:
    """For the first few unknown names, the node that was probably meant."""
    unknown = dict.fromkeys(each.name for each in references(grammar) if each.name not in grammar.nodes)
    imported = {name.rpartition(".")[2]: name for name in grammar.nodes}
    return {name: imported.get(name) or closest(name, grammar.nodes) for name in list(unknown)[:_MOST_GUESSES]}


@per_grammar
def cycles(grammar: Grammar) -> list[tuple[Reference, list[str]]]:
    """The references that close a cycle, each with the route round it."""
    found, finished = [], set[str]()
    for root in grammar.nodes.values():
        trail = {root.name: iter(root.children)}  # From the root to the node in hand, each with its children to come.
        while trail and root.name not in finished:
            child = next(next(reversed(trail.values())), None)
            if child is None:
                finished.add(trail.popitem()[0])
            elif child.name in trail:
                back = list(itertools.islice(reversed(trail), _LONGEST_ROUTE))
                between = back[: back.index(child.name)] if child.name in back else [*back, "..."]
                found.append((child, [child.name, *reversed(between), child.name]))
            elif child.name in grammar.nodes and child.name not in finished:
                trail[child.name] = iter(grammar.nodes[child.name].children)
    return found


@per_grammar
def sound(grammar: Grammar) -> Grammar:
    """The grammar without the edges at fault. Its `lost` tells of them."""
    lost = defaultdict[str, set[str]](set, {name: set(each) for name, each in grammar.lost.items()})
    closing = {id(reference) for reference, _ in cycles(grammar)}

    def lose(owner: str, keyword: str, target: str) -> None:
        lost[owner].add(keyword)
        if meant := target if target in grammar.nodes else guesses(grammar).get(target, target):
            lost[meant if meant in grammar.nodes else WHOLE_GRAMMAR].add("parent")

    def kept(node: Node, edges: tuple[Edge, ...], keyword: str) -> tuple[Edge, ...]:
        by_name: dict[str, Edge] = {}
        for edge in edges:
            is_sound = edge.node.name in grammar.nodes and id(edge.node) not in closing
            name = edge.slot if isinstance(edge, Part) else edge.name
            if not is_sound or by_name.setdefault(name, edge) is not edge:
                lose(node.name, keyword, edge.node.name)
        return tuple(by_name.values())

    nodes = dict(grammar.nodes)
    for name, node in nodes.items():
        parts, cases = kept(node, node.parts, "part"), kept(node, node.cases, "case")
        if len(parts) + len(cases) < len(node.children):
            nodes[name] = attrs.evolve(node, parts=parts, cases=cases)
        if node.gamma and any(parent.name not in nodes for parent in node.gamma.parents):
            lost[name].add("gamma")
        if node.kind == "or" and not node.cases:
            lost[name].add("case")
        if node.beta and node.min_parts > len(node.required_parts):
            lost[name].add("beta")
    find = tuple(found for found in grammar.find if found.name in nodes)
    for found in grammar.find:
        if found.name not in nodes:
            meant = guesses(grammar).get(found.name)
            lost[meant or WHOLE_GRAMMAR].add("find")
    if not grammar.find:
        lost[WHOLE_GRAMMAR].add("find")
    if not lost:
        return grammar
    return attrs.evolve(grammar, find=find, nodes=nodes, lost={name: frozenset(each) for name, each in lost.items()})
