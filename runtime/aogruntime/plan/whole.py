"""A whole plan."""

from attrs import evolve, frozen

from aogruntime.plan.inference import InferenceStep, unscheduled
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

    @property
    def unscheduled(self) -> "Plan":
        """It scans and probes all that it can, though perhaps in another order than when it was compiled."""
        passes = tuple(name for name in self.passes if name != "schedule")
        return evolve(self, passes=passes, inference=unscheduled(self.inference), schedule=None)

    def is_like(self, other: "Plan") -> bool:
        """Whether the two differ at most in their schedules."""
        own, theirs = ({step.out: step for step in unscheduled(plan.inference)} for plan in (self, other))
        return (self.sources, self.training, own) == (other.sources, other.training, theirs)
