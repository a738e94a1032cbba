"""Changes that each break one known rule. Each takes a draft with both halves, and `pick` to choose where."""

import re

from properties.drafts import Limit, Node

MUTATIONS = {}


def breaks(rule):
    return lambda mutation: MUTATIONS.setdefault(rule, mutation)


def _having(draft, keyword):
    return [node for node in draft.nodes if node.has(keyword)]


def _figures(draft):
    return [node for node in _having(draft, "relate") if node.limits]


def _rigid_wholes(draft):
    return [node for node in _having(draft, "part") if not node.limits]


def _terminals(draft):
    return [node for node in draft.nodes if node.kind == "terminal"]


def _rewrite(node, statement, pattern, new):
    node.statements[node.statements.index(statement)] = re.sub(pattern, new, statement, count=1)


def _adding(rule, places, statement):
    breaks(rule)(lambda draft, pick: pick(places(draft)).statements.append(statement))


def _declaring(rule, *declarations):
    breaks(rule)(lambda draft, pick: draft.header.extend(declarations))


_adding("beta-on-leaf", _terminals, "beta")
_adding("cyclic-value", _figures, "let p = q + 1px  let q = 2 * p")
_adding("contradictory-require", _figures, "require s0.length < 200px  require s0.length > 300px")
_adding("misplaced-statement", _terminals, "let p = 1px")
_adding("mixed-halves", _figures, 'axis "p", "q"')
_adding("normal-outside-limits", _figures, "require s0.length < 500px  relate s0.length ~ normal(900px, 1px)")
_adding("out-of-range", _figures, "relate s1.length ~ normal(9px, 0px)")
_adding("syntax-error", lambda draft: draft.nodes, "= =")
_adding("unknown-name", _figures, "require s0.lenght > 1px")
_adding("wrong-type", _figures, "require heading(s0.start) > 1deg")
_adding("wrong-unit", _figures, "require s0.length > 10deg")
_declaring("missing-use", "use nowhere")
_declaring("reserved-name", "terminal part {}")
_declaring("unused-node", "terminal Spare { alpha }")
_declaring("unused-use", "use junctions")
_declaring("empty-choice", "or Nothing {}")


@breaks("unknown-node")
def _(draft, pick):
    node = pick(_having(draft, "(part|case)"))
    _rewrite(node, pick(node.has("(part|case)")), r"N\d+", r"\g<0>x")


@breaks("cyclic-node")
def _(draft, pick):
    node = pick(_having(draft, "part"))
    above = [parent for parent in draft.nodes if node.name in parent.children]
    node.statements.append(f"part back: {pick([node, *above]).name}")


@breaks("duplicate-name")
def _(draft, pick):
    draft.nodes.append(Node("terminal", pick(draft.nodes).name, []))


@breaks("duplicate-statement")
def _(draft, pick):
    node = pick(_having(draft, "(alpha|beta|gamma|label)"))
    node.statements.append(pick(node.has("(alpha|beta|gamma|label)")))


@breaks("duplicate-relation")
def _(draft, pick):
    node = pick(_having(draft, "relate"))
    node.statements.append(re.sub(r"^relate (s\d), (s\d)", r"relate \2, \1", pick(node.has("relate"))))


@breaks("duplicate-find")
def _(draft, pick):
    draft.finds.append(pick(draft.finds))


@breaks("missing-find")
def _(draft, pick):
    draft.finds.clear()


@breaks("gamma-without-parent")
def _(draft, pick):
    roots = [node for node in draft.nodes if not any(node.name in each.children for each in draft.nodes)]
    pick(roots).statements.append("gamma")


@breaks("never-proposed")
def _(draft, pick):
    for node in draft.nodes:
        if not node.limits and not node.has("alpha segments"):
            node.statements = [each for each in node.statements if each not in node.has("alpha")]


@breaks("no-examples")
def _(draft, pick):
    for node in draft.nodes:
        node.statements = [each for each in node.statements if each not in node.has("(label|alpha external)")]


@breaks("too-few-parts")
def _(draft, pick):
    node = pick(_having(draft, "beta"))
    required = sum("optional" not in part for part in node.has("part"))
    _rewrite(node, node.has("beta")[0], ".*", f"beta(min_parts = {required + 1})")


@breaks("probability-sum")
def _(draft, pick):
    low, high = pick([(0.2, 0.3), (0.6, 0.5)])
    leaf = pick(_terminals(draft)).name
    draft.nodes.append(Node("or", "Choice", [f"case a: {leaf}(p = {low})", f"case b: {draft.finds[0]}(p = {high})"]))


@breaks("single-case")
def _(draft, pick):
    draft.nodes.append(Node("or", "Choice", [f"case only: {draft.finds[0]}"]))
    draft.finds[0] = "Choice"


@breaks("unknown-kind")
def _(draft, pick):
    node = pick(_having(draft, "alpha"))
    _rewrite(node, node.has("alpha")[0], ".*", "alpha bosted")


@breaks("unknown-option")
def _(draft, pick):
    node = pick(_having(draft, "beta"))
    _rewrite(node, node.has("beta")[0], ".*", "beta(min_part = 1)")


@breaks("unknown-part")
def _(draft, pick):
    pick(_rigid_wholes(draft)).statements.append("relate s0, nowhere")


@breaks("non-sibling-relation")
def _(draft, pick):
    pick(_rigid_wholes(draft)).statements.append("relate s0, cousin")
    draft.nodes.append(Node("and", "Aunt", [f"part cousin: {draft.nodes[0].name}"]))


@breaks("part-outside-parent")
def _(draft, pick):
    pick(_rigid_wholes(draft)).statements.append(f"part far: optional {draft.nodes[0].name}(at = (3, 0), size = 0.3)")


@breaks("unbounded-join")
def _(draft, pick):
    node, slot = pick(_figures(draft)), pick(["s0", "s1"])
    node.limits = [limit for limit in node.limits if slot not in limit.slots or "distance" not in limit.text]
    node.limits.append(Limit("gap(s0, s1) < 9px", (), None))


SLIPS = (
    (r"(?<=size = )(\d\d)px", r"\1"),
    (r"(\d)deg\b", r"\1degrees"),
    (r"(\d)px\b", r"\1 px"),
    (r"\b0(\.\d+)(?=[,)])", r"\1"),
    (r'"(thing|N\d+_\d)"', r"'\1'"),
    (r"(?<=: )N(\d+)", r"n\1"),
    (r"(?m)^  (part|beta|let) .*", r"\g<0>;"),
    (r"(?m)^  (relate|gamma|beta)\b.*", r"\g<0>\n\g<0>"),
)
"""Patterns and their replacements, which leave the meaning clear. `--fix` must undo them."""
