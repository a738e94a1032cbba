"""A trained model: a plan, its parameters, and the record of their making."""

import functools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from attrs import field, frozen

from aogruntime import archive, poses
from aogruntime.arrays import Floats, Mask
from aogruntime.errors import AogError, ImageError
from aogruntime.external import Function, Item, check_names, hypotheses
from aogruntime.features.sampling import Picture
from aogruntime.files import replacing
from aogruntime.graphs import Parse
from aogruntime.images import MAX_PIXELS, ImageSource, load_gray
from aogruntime.inference.assembly import assemble, probability
from aogruntime.inference.executor import Executor, restrict
from aogruntime.inference.geometric import assembly as geometric
from aogruntime.inference.geometric.competing import Winners, compete
from aogruntime.inference.geometric.inspecting import Candidates
from aogruntime.inference.pursuit import pursue
from aogruntime.inference.scanning import scan
from aogruntime.inference.sizes import smallest_object
from aogruntime.inference.tables import Parses
from aogruntime.parameters import Parameters, processes_key
from aogruntime.plan import Plan
from aogruntime.plan.inference import InferenceStep, finds, processes_of
from aogruntime.plan.terms import PROCESSES, Process
from aogruntime.profiling import Profile, timed
from aogruntime.record import Record
from aogruntime.scorers import Mix
from aogruntime.validation import validate
from aogruntime.workers import Workers

_SIZE_SLACK = 0.9  # A measured width may fall this far short of the true one.


@frozen(eq=False)
class Model:
    """Immutable. Threads may share it."""

    plan: Plan = field(repr=lambda plan: repr(plan.name))
    parameters: Parameters = field(repr=False)
    record: Record = field(repr=False)

    def __attrs_post_init__(self) -> None:
        validate(self.plan, self.parameters)

    @staticmethod
    def load(path: Path) -> "Model":
        return archive.read(path, Model)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as one file. If that fails, a file already there stays whole."""
        with replacing(Path(path)) as file:
            archive.write(file, self)

    def _repr_svg_(self) -> str:
        from aogruntime.drawing.sheet import model_drawing

        return model_drawing(self.plan, self.parameters, self.record).svg

    @property
    def finds(self) -> tuple[str, ...]:
        """The nodes that are reported as objects."""
        return finds(self.plan.inference)

    @property
    def min_size(self) -> float:
        """The width in pixels of the narrowest object that `parse` looks for by default."""
        return smallest_object(self.plan.inference, self.parameters)

    def parse(
        self,
        image: ImageSource,
        threshold: float = 0.5,
        threads: int | None = 1,
        only: str | Iterable[str] | None = None,
        min_size: float | None = None,
        external: Mapping[str, Function | Iterable[Item]] | None = None,
        profile: Profile | None = None,
    ) -> list[Parse]:
        """The objects in a picture, the most probable first.

        Args:
            image: A path, a Pillow image, or an array that is gray, RGB or RGBA with channels last.
            threshold: The least probability to report. It does not change the search.
            threads: None uses every core. The number changes no result.
            only: The processes of the `find` nodes to keep, such as "alpha,beta".
            min_size: The width in pixels of the narrowest objects wanted. Above `Model.min_size` it saves time;
                below, the picture is enlarged.
            external: For each name in an `alpha external`, this picture's items as in COCO results, or a function
                that gives them for an RGB array.
            profile: It is told the time of each step.
        """
        return parse_with((self,), image, threshold, threads, only, min_size, external, profile)[0]

    def _objects(
        self,
        candidates: tuple[dict[str, Parses], list[Candidates]],
        processes: frozenset[Process],
        threshold: float,
        least_width: float,
        profile: Profile | None,
    ) -> list[Parse]:
        (tables, figures), objects = candidates, []
        for node, table in tables.items():
            with timed(profile, "(pursuit)"):
                eligible = (table.poses[:, poses.WIDTH] >= least_width) & (table.found_by > 0)
                accepted = pursue(table, self.parameters.weights[node][processes_key(processes)], eligible)
            with timed(profile, "(parse graphs)"):
                likely = accepted[_reach(accepted.evidence, threshold)]
                objects += assemble(table, likely, self.parameters, self.plan.labels)
        if figures:
            with timed(profile, "(pursuit and parse graphs)"):
                objects += self._geometric_objects(figures, processes, threshold, least_width)
        return sorted(objects, key=lambda found: -found.score)

    def _geometric_objects(
        self, figures: list[Candidates], processes: frozenset[Process], threshold: float, least_width: float
    ) -> list[Parse]:
        def mix(candidates: Candidates) -> Mix:
            key = "alpha" if candidates.process == "alpha" else processes_key(processes - {"gamma"})
            return self.parameters.mixes.get(candidates.figures.node, {}).get(key, Mix())

        objects = []
        for winners in compete([(candidates, mix(candidates)) for candidates in figures]):
            likely = _reach(winners.evidence, threshold)
            chosen = Winners(winners.candidates, winners.rows[likely], winners.evidence[likely])
            objects += geometric.assemble(chosen, self.parameters, self.plan.labels, least_width)
        return objects

    def check_settings(
        self, threshold: float, only: str | Iterable[str] | None, min_size: float | None
    ) -> frozenset[Process]:
        """Raise `AogError` if `parse` would refuse these settings. Returns the processes that they leave on."""
        if not 0 <= threshold <= 1:
            raise AogError(f"the threshold is a probability from 0 to 1, not {threshold}")
        if min_size is not None and not 1 <= min_size < math.inf:
            raise AogError(f"the least size is a width of 1 pixel or more, not {min_size}")
        if only is None:
            return frozenset(PROCESSES)
        names = [name.strip().lower() for name in (only.split(",") if isinstance(only, str) else only)]
        if unknown := [name for name in names if name not in PROCESSES]:
            raise AogError(f"no process is named `{unknown[0]}`; they are alpha, beta and gamma")
        processes = frozenset(process for process in PROCESSES if process in names)
        if not any(processes & processes_of(self.plan.inference, node) for node in self.finds):
            raise AogError(
                f"{' or '.join(names) or 'no process'} cannot propose {' or '.join(self.finds)} in this grammar"
            )
        return processes


def parse_with(
    models: Sequence[Model],
    image: ImageSource,
    threshold: float = 0.5,
    threads: int | None = 1,
    only: str | Iterable[str] | None = None,
    min_size: float | None = None,
    external: Mapping[str, Function | Iterable[Item]] | None = None,
    profile: Profile | None = None,
) -> list[list[Parse]]:
    """What `Model.parse` gives for each model. The picture is read once, and they share its pyramids and channels."""
    only = only if only is None or isinstance(only, str) else tuple(only)
    settings = [model.check_settings(threshold, only, min_size) for model in models]
    check_names(steps_of(models), external or ())
    supplied = {name: hypotheses(name, source, image) for name, source in (external or {}).items()}
    executors = [_executor(model, processes, min_size) for model, processes in zip(models, settings, strict=True)]
    with timed(profile, "(picture)"):
        picture = Picture(load_gray(image))
    if any(picture.width * picture.height > MAX_PIXELS * executor.first_step**2 for executor in executors):
        raise ImageError(f"finding objects of {min_size:g} px would enlarge the picture past {MAX_PIXELS:,} pixels")
    if profile:
        profile.add_picture(picture.megapixels)
    results = []
    with Workers(threads) as workers:
        scans = iter(scan(picture, [each for one in executors for each in one.scanners.values()], workers, profile))
        for model, processes, executor in zip(models, settings, executors, strict=True):
            values = executor.run(
                picture, workers, dict(zip(executor.scanners, scans, strict=False)), supplied, profile
            )
            least_width = _SIZE_SLACK * (min_size or 0)
            results.append(model._objects(executor.candidates(values), processes, threshold, least_width, profile))
    return results


def steps_of(models: Iterable[Model]) -> tuple[InferenceStep, ...]:
    return tuple(step for model in models for step in model.plan.inference)


def _reach(evidence: Floats, threshold: float) -> Mask:
    """Which rows' probabilities, just as they will be reported, are at least the threshold."""
    return np.array([not threshold or probability(score) >= threshold for score in evidence.sum(axis=1).tolist()], bool)


@functools.lru_cache(maxsize=16)
def _executor(model: Model, processes: frozenset[Process], min_size: float | None) -> Executor:
    return Executor(restrict(model.plan.inference, processes), model.parameters, min_size)
