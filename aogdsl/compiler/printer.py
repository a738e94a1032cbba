"""Plans as text, JSON and DOT."""

import json
from collections.abc import Iterator
from typing import Any, Literal

import attrs

from aogruntime.plan import Plan
from aogruntime.plan import inference as ops
from aogruntime.plan.inference import InferenceStep, Operator
from aogruntime.plan.joins import Pattern
from aogruntime.plan.measures import Constant, Measure, Read, show
from aogruntime.plan.terms import Branch, Edge, Step
from aogruntime.plan.training import Placed, Taught

Stage = Literal["infer", "train"]

_DEGREES = ("angle", "tolerance")
_SECTIONS: dict[type, str] = {
    ops.Pyramid: "alpha: scan",
    ops.Suppress: "propose by alpha, beta and gamma",
    ops.Probe: "verify each proposal",
    ops.Pursue: "pursue",
    ops.Segments: "geometric nodes, children first",
}


def _stages(plan: Plan, stage: Stage | None) -> dict[str, tuple[Step, ...]]:
    stages: dict[str, tuple[Step, ...]] = {"train": plan.training, "infer": plan.inference}
    return {name: steps for name, steps in stages.items() if stage in (None, name)}


def as_text(plan: Plan, stage: Stage | None = None) -> str:
    lines = [f"# plan {plan.name}", f"# passes: {', '.join(plan.passes)}"]
    if plan.schedule and stage != "train":
        lines += ["#", *(f"# {line}" for line in str(plan.schedule).splitlines())]
    for name, steps in _stages(plan, stage).items():
        lines += ["", f"{name}:"]
        width = max((len(step.out) for step in steps if isinstance(step, Operator)), default=0)
        sections = dict(_SECTIONS)
        for step in steps:
            if section := sections.pop(type(step), None):
                lines.append(f"  # {section}")
            start, note = "  ", f"  # {step.origin}"
            if isinstance(step, Operator):
                start, note = f"  {step.out:{width}} = ", note + ("" if step.exact else ", approximate")
            arguments = _arguments(step)
            call = f"{start}{type(step).__name__}({', '.join(arguments)})"
            if isinstance(step, ops.Join):
                lines.append(f"{call:96}{note}")
                lines += [f"      {line}" for pattern in step.patterns for line in _pattern(pattern)]
            elif len(call) <= 110:
                lines.append(f"{call:96}{note}")
            else:
                opening = f"{start}{type(step).__name__}("
                lines += [f"{opening:96}{note}", *(f"{'':{len(start) + 4}}{each}," for each in arguments)]
                lines.append(f"{'':{len(start)}})")
    return "\n".join(lines) + "\n"


def _pattern(pattern: Pattern) -> Iterator[str]:
    """The order of one subset's join, with what is checked at each stage."""
    names: dict[Measure, str] = {
        measure: name for name, measure in reversed(pattern.values) if not isinstance(measure, Constant | Read)
    }
    yield f"{pattern.name}:"
    for stage in pattern.stages:
        if near := stage.near:
            key, around, radius = (show(measure, names) for measure in (near.key, near.around, near.radius))
            yield f"  look up {stage.slot}: {key} within {radius} of {around}"
        else:
            yield f"  each {stage.slot}"
        for word, checks in (("having", stage.filters), ("check", stage.checks)):
            yield from (f"    {word} {show(check.condition, names)}" for check in checks)
    if pattern.relations:
        yield f"  score {len(pattern.relations)} relation{'s' * (len(pattern.relations) > 1)}"


def _arguments(item: Any) -> list[str]:
    """The fields that say something. The node comes first and needs no name."""
    arguments = []
    for field in attrs.fields(type(item)):
        value = getattr(item, field.name)
        if (
            field.name in ("origin", "out", "patterns", "exports")
            or value is None
            or value is False
            or value in (field.default, (), {})
        ):
            continue
        if field.name == "node" or value is True:
            arguments.append(field.name if value is True else value)
        else:
            arguments.append(f"{field.name}={_show(value)}{'deg' if field.name in _DEGREES else ''}")
    return arguments


def _show(value: Any) -> str:
    match value:
        case Edge():
            return "optional " * value.optional + "mirror " * value.mirrored + value.key
        case Branch():
            return f"{value.name}: {'mirror ' * value.mirrored}{value.node}"
        case Placed(edge, rotation):
            return edge.slot + (f" turning {_show(rotation)}deg" if rotation else "")
        case Taught(node, label, _):
            return f'{node} "{label}"' if label else node
        case ops.Slot(edge, table):
            return f"{edge.slot}: {table}"
        case ops.Case(branch, table):
            return f"{branch.name}: {table}"
        case ops.Source(process, table, mirrored):
            return f"{process}: {'mirror ' * mirrored}{table}"
        case tuple():
            return _show(value[0]) if len(value) == 1 else f"({', '.join(map(_show, value))})"
        case dict():
            return f"({', '.join(f'{key}: {_show(item)}' for key, item in value.items())})"
        case float():
            return f"{value:g}"
        case None:
            return "learned"
    return f"{type(value).__name__}({', '.join(_arguments(value))})" if attrs.has(type(value)) else str(value)


def as_json(plan: Plan, stage: Stage | None = None) -> str:
    from aogruntime.plan.codec import converter  # cattrs is slow to import, and text does not need it.

    whole = converter().unstructure(plan)
    for step, entry in zip(plan.inference, whole["inference"], strict=True):
        entry["exact"] = step.exact
    unwanted = {"train": "inference", "infer": "training", None: None}[stage]
    return json.dumps({key: value for key, value in whole.items() if key != unwanted}, indent=2) + "\n"


def as_dot(plan: Plan, stage: Stage | None = None) -> str:
    """Inference as its flow of values, with approximate steps dashed; training as the order of its steps."""

    def quoted(*rows: str) -> str:
        return '"' + "\\n".join(row.replace("\\", "\\\\").replace('"', '\\"') for row in rows) + '"'

    lines = [f"digraph {quoted(plan.name)} {{", "  node [shape=box, fontname=Helvetica];"]
    if stage != "infer":
        for index, fit in enumerate(plan.training):
            lines.append(f"  train{index} [label={quoted(type(fit).__name__, getattr(fit, 'node', ''))}];")
        lines.append("  " + " -> ".join(f"train{index}" for index in range(len(plan.training))) + ";")
    steps: tuple[InferenceStep, ...] = () if stage == "train" else plan.inference
    for step in steps:
        style = "solid" if step.exact else "dashed"
        lines.append(f"  {quoted(step.out)} [label={quoted(type(step).__name__, step.out)}, style={style}];")
        lines += [f"  {quoted(name)} -> {quoted(step.out)};" for name in dict.fromkeys(ops.inputs(step))]
    return "\n".join([*lines, "}"]) + "\n"
