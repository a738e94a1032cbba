"""Plans to and from plain JSON values. A member of a union is stored with its class's name as `type`."""

from typing import Any

import cattrs
from cattrs.strategies import configure_tagged_union, configure_union_passthrough

from aogruntime.plan.inference import InferenceStep
from aogruntime.plan.measures import ALL_FUNCTIONS, Call, Constant, Measure, Read
from aogruntime.plan.terms import Scalar
from aogruntime.plan.training import ExampleSource, TrainingStep


def converter() -> cattrs.Converter:
    converter = cattrs.Converter(detailed_validation=False)
    configure_union_passthrough(Scalar | None, converter)
    _register_measures(converter)
    for union in (ExampleSource, TrainingStep, InferenceStep):
        tag(converter, union)
    return converter


def _register_measures(converter: cattrs.Converter) -> None:
    """A measure is a number, a dotted path, or a list of a function's name and its arguments."""

    shared: dict[Measure, Measure] = {}  # Equal measures become one object, so that looking them up is quick.

    def plain(measure: Measure) -> object:
        if isinstance(measure, Call):
            return [measure.function, *map(plain, measure.arguments)]
        return measure.value if isinstance(measure, Constant) else ".".join(measure.path)

    def typed(value: Any, _: object = None) -> Measure:
        if isinstance(value, list):
            if value[0] not in ALL_FUNCTIONS:
                raise KeyError(value[0])
            measure: Measure = Call(value[0], tuple(map(typed, value[1:])))
        else:
            measure = Read(tuple(value.split("."))) if isinstance(value, str) else Constant(float(value))
        return shared.setdefault(measure, measure)

    for kind in (Measure, Read):
        converter.register_unstructure_hook(kind, plain)
        converter.register_structure_hook(kind, typed)


def tag(converter: cattrs.Converter, union: Any) -> None:
    configure_tagged_union(union, converter, tag_name="type")
