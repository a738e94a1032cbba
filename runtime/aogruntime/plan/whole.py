"""A whole plan."""

from attrs import frozen

from aogruntime.plan.inference import InferenceStep
from aogruntime.plan.schedule import Schedule
from aogruntime.plan.training import TrainingStep


@frozen
class Plan:
    """How to train a grammar and how to parse with it."""

    name: str
    sources: dict[str, str]
    """The text of the grammar and of those it uses, by file name."""
    labels: dict[str, str]
    """The label of each node that has one."""
    passes: tuple[str, ...]
    training: tuple[TrainingStep, ...]
    inference: tuple[InferenceStep, ...]
    schedule: Schedule | None = None
    """Why the steps are scheduled as they are, if they are."""
