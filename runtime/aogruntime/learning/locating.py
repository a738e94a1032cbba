"""Finding a part in its parents with a quick detector: where their labels lack it, or only guess at its place."""

from collections.abc import Callable, Sequence

import attrs
import numpy as np

from aogruntime import poses
from aogruntime.arrays import Floats
from aogruntime.inference import probing
from aogruntime.learning.detectors import Fitted, fit_alpha, kind_for, window_for
from aogruntime.learning.scenes import Example, Scene, Scenes
from aogruntime.parameters import Parameters, Placement
from aogruntime.plan.terms import Edge
from aogruntime.plan.training import FitAlpha, Locate, Settle
from aogruntime.poses import Poses
from aogruntime.terminals import Advance
from aogruntime.workers import SERIAL, Workers

_QUICK = {"template": {"rounds": 0}, "network": {"trees": 40, "patches": 120_000}}
_TRUSTED_SHARE = 0.6  # In the rest, the part may well be hidden or turned away.
_FEWEST_WORTH_IT = 0.2  # Of the number of labelled examples.
_SETTLING_ROUNDS = 2
_LEEWAY = np.diag(np.square([0.15, 0.15, 0.08, 0.05]))  # How far a latent part may move, in its own frame.

Job = tuple[Scene, Edge, list[Example]]


@attrs.frozen
class Locator:
    scenes: Scenes
    parameters: Parameters
    random: np.random.Generator
    workers: Workers
    advance: Advance

    def locate(self, step: Locate) -> str | None:
        """Label the part in the sets that leave it out, by a detector trained on those that have it."""
        jobs = self._jobs(step, lambda parent, slot: slot not in parent.parts and not parent.occluded)
        exhaustive = {edge: self.scenes.labelling(edge) for edge in step.edges}
        jobs = [job for job in jobs if job[0] not in exhaustive[job[1]]]
        lacking = sum(len(parents) for _, _, parents in jobs)
        if not lacking or lacking < _FEWEST_WORTH_IT * len(self.scenes.examples(step.node)):
            return None
        places = [
            parent.pose[poses.WIDTH] * self.parameters.placements[edge.key].mean[poses.WIDTH]
            for _, edge, parents in jobs
            for parent in parents
        ]
        fitted = self._quick(step, places)

        def search(job: Job) -> tuple[Poses, Floats]:
            scene, edge, parents = job
            placement = self.parameters.placements[edge.key]
            expected = poses.compose(poses.stack([parent.pose for parent in parents]), placement.mean)
            return self._search(scene, fitted, expected, placement)

        results = self.workers.map(search, jobs)
        every_gain = np.concatenate([gains[np.isfinite(gains)] for _, gains in results])
        least = np.quantile(every_gain, 1 - _TRUSTED_SHARE) if len(every_gain) else np.inf
        for (scene, edge, parents), (found, gains) in zip(jobs, results, strict=True):
            for row in np.flatnonzero(gains >= least):
                part = parents[row].parts[edge.slot] = Example(found[row], self.parameters.aspects[step.node])
                scene.examples[step.node].append(part)
        return (
            f"`{step.node}` was located in {(every_gain >= least).sum()} of the {lacking} places that lack its label."
        )

    def settle(self, step: Settle) -> None:
        """Move each latent example to where the others agree that the part is."""
        jobs = self._jobs(step, lambda parent, slot: slot in parent.parts and parent.parts[slot].latent)
        guesses = [poses.stack([parent.parts[edge.slot].pose for parent in parents]) for _, edge, parents in jobs]
        leeway = Placement(poses.make(0, 0), _LEEWAY)
        for _ in range(_SETTLING_ROUNDS if jobs else 0):
            fitted = self._quick(step)

            def search(number: int, fitted: Fitted = fitted) -> tuple[Poses, Floats]:
                return self._search(jobs[number][0], fitted, guesses[number], leeway)

            results = self.workers.map(search, range(len(jobs)))
            # Only the differences between examples count: the part as a whole stays where its author put it.
            moves = np.vstack([poses.relative(*pair) for pair in zip(guesses, (at for at, _ in results), strict=True)])
            back = poses.invert(poses.make(0, 0, np.exp(np.log(moves[:, poses.WIDTH]).mean())))
            for (_, edge, parents), (found, _) in zip(jobs, results, strict=True):
                for parent, at in zip(parents, poses.compose(found, back), strict=True):
                    parent.parts[edge.slot].pose = at

    def _jobs(self, step: Locate | Settle, wanted: Callable[[Example, str], bool]) -> list[Job]:
        return [
            (scene, edge, parents)
            for edge in step.edges
            for scene in self.scenes
            if (parents := [each for each in scene.examples.get(edge.parent, ()) if wanted(each, edge.slot)])
        ]

    def _quick(self, step: Locate | Settle, widths: Sequence[float] = ()) -> Fitted:
        """Its window also suits places of these `widths`."""
        quick = FitAlpha(
            kind="template" if isinstance(step, Settle) else "network" if step.by_network else None,
            options={},
            is_part=True,
            size=step.size,
            tolerance=step.tolerance,
            node=step.node,
            origin=step.origin,
        )
        kind, aspect = kind_for(quick, self.scenes), self.parameters.aspects[step.node]
        quick = attrs.evolve(quick, options=_QUICK[kind], size=window_for(quick, aspect, self.scenes, widths))
        return fit_alpha(quick, aspect, self.scenes, self.random, self.workers, self.advance)

    def _search(self, scene: Scene, fitted: Fitted, expected: Poses, spread: Placement) -> tuple[Poses, Floats]:
        # A detector would find its own examples just where they already are.
        picture, detector = self.scenes.picture(scene), fitted.unseen.get(scene.fold, fitted.detector)
        found, scores = probing.probe(picture, detector, expected, spread, SERIAL)
        gains = scores + spread.penalty(poses.relative(expected, found))
        return found, np.where(probing.is_visible(picture, detector, expected), gains, -np.inf)
