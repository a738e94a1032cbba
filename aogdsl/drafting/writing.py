"""From sketches to the text of a grammar."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator

from aogdsl.drafting.sketch import Node, Slot
from aogdsl.syntax.parser import keywords
from aogdsl.syntax.tree import quoted

_GREEK = "α", "β", "γ"
_LONGEST_NAME = 40


def words_of(name: str) -> list[str]:
    """`leftEye2`, `left_eye_2` and `Left eye 2` have the same words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z0-9])", " ", unicodedata.normalize("NFC", name))
    return re.findall(r"[^\W_]+", spaced.lower())


class _Names:
    """Gives each thing a name that the language takes, and no two the same."""

    def __init__(self, separator: str, fallback: str, reserved: set[str]) -> None:
        self.separator, self.fallback, self.taken = separator, fallback, set(reserved)

    def fresh(self, text: str) -> str:
        words = words_of(text[:_LONGEST_NAME])
        words = words if words and not words[0][0].isdecimal() else [self.fallback, *words]
        spelt = self.separator.join(word if self.separator else word.capitalize() for word in words)
        name = start = re.sub(r"\W", "", spelt)  # Some letters gain an accent with their capital.
        number = 1
        while name in self.taken:
            number += 1
            name = f"{start}{self.separator}{number}"
        self.taken.add(name)
        return name


def write(roots: list[Node], heading: list[str]) -> str:
    names, nodes = _Names("", "node", set()), list(dict.fromkeys(_below(roots)))
    named = {node: names.fresh(node.words) for node in nodes}
    title = _Names("_", "grammar", {*keywords().values(), *_GREEK}).fresh(roots[0].words)
    lines = [*(line for remark in heading for line in _comment(remark)), f"grammar {title}"]
    lines.append(f"find {', '.join(named[root] for root in roots)}")
    for node in nodes:
        head = list(_examples(node))
        name = named[node]
        if node.two_way:
            name = names.fresh(f"{node.words} side")
            head += _comment("They face both ways. Training learns which way each example faces.", "  ")
            head += f"  case plain: {name}", f"  case mirrored: mirror {name}"
            lines += "", *_comment(node.remarks.get("node")), f"or {named[node]} {{", *head, "}"
            head = []
        if node.slots or node in roots:
            lines += "", *_comment(None if node.two_way else node.remarks.get("node"))
            lines += f"{'and' if node.slots else 'terminal'} {name} {{", *head, *_body(node, node in roots, named), "}"
        else:
            if not lines[-1].startswith("terminal"):
                lines += "", *_comment("Gamma looks for a part where its parent expects it.")
            lines.append(f"terminal {name} {{ {'  '.join([*map(str.strip, head), 'alpha', 'gamma'])} }}")
    return "\n".join(lines) + "\n"


def _below(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from _below(sorted((slot.node for slot in node.slots), key=lambda child: not child.slots))


def _comment(remark: str | None, indent: str = "") -> list[str]:
    return textwrap.wrap(remark or "", 110, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# ")


def _examples(node: Node) -> Iterator[str]:
    def statement(keyword: str, rest: str) -> str:
        return f"  {keyword} {rest}" + (f"  # {node.remarks[keyword]}" if keyword in node.remarks else "")

    if node.label is not None:
        yield statement("label", quoted(node.label))
    if node.axis:
        yield statement("axis", ", ".join(map(quoted, node.axis)))
    if node.tilt:
        yield statement("rotation", "any" if node.tilt == 180 else f"-{node.tilt}deg..{node.tilt}deg")


def _body(node: Node, is_root: bool, named: dict[Node, str]) -> Iterator[str]:
    yield "  alpha" + "  # Detect it as a whole." * is_root
    if any(not slot.optional for slot in node.slots):
        yield "  beta" + "  # Also bind it from its parts, so that some may be hidden." * is_root
    if not is_root:
        yield "  gamma"
    names = _Names("_", "part", set())
    for slot in node.slots:
        yield from _comment(slot.remark, "  ")
        flags = "optional " * slot.optional + "mirror " * slot.mirror
        yield f"  part {names.fresh(slot.words)}: {flags}{named[slot.node]}({', '.join(_options(slot))})"


def _options(slot: Slot) -> Iterator[str]:
    def option(name: str, values: list[str]) -> str:
        return f"{name} = ({', '.join(values)})" if len(values) > 1 else f"{name} = {values[0]}"

    if slot.keypoints:
        yield option("keypoints", list(map(quoted, slot.keypoints)))
    if slot.at:
        yield option("at", [f"{round(value, 2) + 0:g}" for value in slot.at])
    if slot.size:
        yield option("size", list(dict.fromkeys(f"{max(round(value, 2), 0.02):g}" for value in slot.size)))
    if slot.turns:
        yield "rotation = any"
