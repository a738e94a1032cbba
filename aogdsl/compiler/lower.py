"""The first pass: from the IR to the naive plan."""

import os
from pathlib import Path

from aogdsl.compiler.inherit import Inherited
from aogdsl.compiler.lower_geometric import lower_geometric
from aogdsl.compiler.lower_inference import lower_inference
from aogdsl.compiler.lower_training import lower_training
from aogdsl.ir import Grammar, Label
from aogruntime.plan import Plan


def lower(grammar: Grammar) -> Plan:
    inherited = Inherited(grammar)
    # Models are passed around, so they name no folder of their author's.
    home = Path(grammar.sources[0].path).absolute().parent
    sources = {}
    for source in grammar.sources:
        path = Path(os.path.normpath(Path(source.path).absolute()))
        sources[path.relative_to(home).as_posix() if path.is_relative_to(home) else f".../{path.name}"] = source.text
    labels = {name: node.label.name for name, node in grammar.nodes.items() if isinstance(node.label, Label)}
    training, inference = lower_geometric(grammar)
    return Plan(
        grammar.name,
        sources,
        labels,
        ("lower",),
        lower_training(inherited) + training,
        lower_inference(inherited) + inference,
    )
