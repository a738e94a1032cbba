"""What follows from a grammar's shape. The grammar must have no unknown names and no cycles."""

import functools

from aogdsl.ir import Grammar, Node, Part


def children_first(grammar: Grammar, roots: list[str]) -> list[Node]:
    """The roots and all below them. Reversed, the list has siblings in their written order."""
    order: list[Node] = []

    @functools.cache
    def visit(name: str) -> None:
        for child in reversed(grammar.nodes[name].children):
            visit(child.name)
        order.append(grammar.nodes[name])

    for name in roots:
        visit(name)
    return order


class Reach:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        for name in ("detected", "predicted", "labelled", "has_examples"):  # Nodes are shared, so walks would repeat.
            setattr(self, name, functools.cache(getattr(self, name)))

    def detected(self, name: str) -> bool:
        """Whether the node can be found from below, by alpha or beta."""
        node = self.grammar.nodes[name]
        return bool(node.alpha or self.voters(node)) or any(self.detected(case.node.name) for case in node.cases)

    def voters(self, node: Node, without: str | None = None) -> list[Part]:
        """The parts that can propose the node, if there are enough of them."""
        parts = [part for part in node.parts if part.slot != without and self.detected(part.node.name)]
        return parts if node.beta and sum(not part.optional for part in parts) >= node.min_parts else []

    def predicts(self, parent: Node, part: Part) -> bool:
        """Whether the parent can be found without that part's help."""
        return bool(parent.alpha or self.voters(parent, part.slot)) or self.predicted(parent.name)

    def predicted(self, name: str) -> bool:
        return any(self.predicts(*slot) for slot in self.grammar.predictors_of(name))

    def proposed(self, name: str) -> bool:
        return self.detected(name) or self.predicted(name)

    def labelled(self, name: str) -> bool:
        """Whether the node has examples without the help of a parent."""
        node = self.grammar.nodes[name]
        return (
            bool(node.label)
            or node.alpha_kind == "external"
            or (bool(node.cases) and all(self.labelled(case.node.name) for case in node.cases))
        )

    def has_examples(self, name: str) -> bool:
        above = (*self.grammar.slots_of(name), *self.grammar.choices_of(name))
        return self.labelled(name) or any(self.has_examples(parent.name) for parent, _ in above)

    def used(self) -> list[str]:
        """The nodes that are found, the parents that predict them or give them examples, and all below those."""
        used: dict[str, None] = {}

        def descend(name: str) -> None:
            if name not in used:
                used[name] = None
                for child in self.grammar.nodes[name].children:
                    descend(child.name)

        @functools.cache
        def ascend(name: str) -> None:
            descend(name)
            teachers = () if self.labelled(name) else (*self.grammar.slots_of(name), *self.grammar.choices_of(name))
            for parent, _ in (*self.grammar.predictors_of(name), *teachers):
                ascend(parent.name)

        for found in self.grammar.find:
            ascend(found.name)
        return list(used)
