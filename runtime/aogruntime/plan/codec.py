"""Plans to and from plain JSON values. A member of a union is stored with its class's name as `type`."""

from typing import Any

import cattrs
from cattrs.strategies import configure_tagged_union, configure_union_passthrough

from aogruntime.plan.inference import InferenceStep
from aogruntime.plan.terms import Scalar
from aogruntime.plan.training import ExampleSource, TrainingStep


def converter() -> cattrs.Converter:
    converter = cattrs.Converter(detailed_validation=False)
    configure_union_passthrough(Scalar, converter)
    for union in (ExampleSource, TrainingStep, InferenceStep):
        tag(converter, union)
    return converter


def tag(converter: cattrs.Converter, union: Any) -> None:
    configure_tagged_union(union, converter, tag_name="type")
