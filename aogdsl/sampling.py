"""Sampling from the user's side."""

import os
from collections.abc import Iterator
from pathlib import Path

from aogdsl.compiler import compile
from aogdsl.ir import Grammar
from aogdsl.pictures import written_graph
from aogdsl.progress import Progress
from aogruntime.errors import AogError
from aogruntime.model import Model
from aogruntime.sampling import Sample, Sampler
from aogruntime.sampling.coco import write_samples
from aogruntime.structure.planned import planned_graph


class Samples:
    """Pictures that are drawn when they are asked for, by index or in a loop."""

    def __init__(self, sampler: Sampler, count: int, seed: int) -> None:
        self._sampler, self._count, self._seed = sampler, count, seed

    def __repr__(self) -> str:
        return f"<{self._count} samples of {self._sampler.graph.name}, seed {self._seed}>"

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Sample:
        return self._sampler.sample(self._seed, range(self._count)[index])

    def __iter__(self) -> Iterator[Sample]:
        return map(self.__getitem__, range(self._count))

    def save(self, folder: str | os.PathLike[str], progress: bool = False) -> Path:
        """Write the pictures and their COCO labels, and give the labels' path."""

        def reported(report: Progress) -> Iterator[Sample]:
            for done, each in enumerate(self, 1):
                yield each
                report("sample", done / self._count)

        with Progress(progress) as report:
            return write_samples(reported(report), self._sampler.graph, Path(folder))


def sample(
    subject: Grammar | Model, count: int = 40, *, seed: int = 0, size: tuple[int, int] = (480, 360), objects: int = 2
) -> Samples:
    """Random parse graphs, rendered as gray pictures.

    Args:
        subject: A model is drawn as it has learned. A grammar's rigid nodes get made-up looks.
        count: How many pictures.
        seed: The same seed gives the same pictures.
        size: Their width and height.
        objects: How many to draw in each, as far as there is room.
    """
    if count < 1 or seed < 0:
        raise AogError(f"the count must be positive and the seed not negative, but they are {count} and {seed}")
    if isinstance(subject, Grammar):
        plan, learned = compile(subject), None
        graph = written_graph(subject)
    else:
        plan, learned = subject.plan, subject.parameters
        graph = planned_graph(plan, learned)
    return Samples(Sampler(graph, plan, learned, size, objects), count, seed)
