"""FitPatch: a geometric node's alpha."""

from collections.abc import Callable

import numpy as np
from attrs import frozen

from aogruntime.arrays import Bytes
from aogruntime.features.sampling import Picture
from aogruntime.inference.geometric.figures import FigureTable
from aogruntime.inference.geometric.inspecting import frames, guesses
from aogruntime.learning.geometric.judging import FALSE, TRUE, Verdicts
from aogruntime.learning.geometric.scoring import object_weights
from aogruntime.plan.measures import OUTLINE
from aogruntime.plan.training import FitPatch
from aogruntime.planar import Shapes, polygons
from aogruntime.terminals import Advance, patch
from aogruntime.terminals.boosted.boosting import Booster
from aogruntime.terminals.boosted.forest import total_scores
from aogruntime.terminals.boosted.growing import Menu
from aogruntime.terminals.patch import Patch
from aogruntime.workers import Workers

_MENU = Menu((patch.ACROSS, patch.DOWN, patch.SHADING), alike=2)
_WINDOWS = 40_000  # Of each class, in one stage.
_SWEPT_SHARE = 0.25  # Of the negatives. The rest are beta's.
_STAGE = 50
_PROTOTYPES = 20
_JITTER = 0.02  # Of a frame's side.


@frozen(eq=False)
class Lesson:
    """One view's hypotheses, and a way to judge any others in it."""

    picture: Callable[[], Picture]
    table: FigureTable
    verdicts: Verdicts
    judge: Callable[[FigureTable, Picture], Verdicts | None]


def fit_patch(
    step: FitPatch, lessons: list[Lesson], random: np.random.Generator, workers: Workers, advance: Advance
) -> Patch:
    side, examples = (
        step.size // 2,
        sum(object_weights(each.verdicts)[each.verdicts.truth == TRUE].sum() for each in lessons),
    )
    trees = step.trees or int(np.clip(examples // 20, 60, 200))
    prototypes = _prototypes(lessons, random)
    booster, count = Booster(_MENU, random, workers), int(np.clip(20 * examples, 4000, _WINDOWS))
    false = max(sum(int((each.verdicts.truth == FALSE).sum()) for each in lessons), 1)

    def cut(job: tuple[Lesson, np.random.Generator]) -> tuple[Bytes, Bytes]:
        lesson, own = job
        picture, truth, every = lesson.picture(), lesson.verdicts.truth, frames(lesson.table, side)
        chances = np.where(
            truth == TRUE, object_weights(lesson.verdicts) * count / examples, (truth == FALSE) * count / false
        )
        copies = own.poisson(np.minimum(chances, 30))
        positives, negatives = (
            _jittered(np.repeat(every, copies * (truth == wanted), axis=0), own) for wanted in (TRUE, FALSE)
        )
        swept = _swept_negatives(
            lesson, picture, prototypes, booster, side, int(_SWEPT_SHARE * count / len(lessons)) + 1, own
        )
        return patch.windows(picture, positives, side), np.concatenate([patch.windows(picture, negatives, side), swept])

    for done in range(0, trees, _STAGE):
        positives, negatives = map(
            np.concatenate, zip(*workers.map(cut, zip(lessons, random.spawn(len(lessons)), strict=True)), strict=True)
        )
        scores = booster.extend(positives, negatives, booster.scores(negatives), min(done + _STAGE, trees))
        advance(len(booster.forks) / trees)
    middle = (np.median(booster.scores(positives)) + np.median(scores)) / 2
    return Patch(
        side, booster.forks, booster.leaves, np.stack([prototypes.real, prototypes.imag], axis=-1), -float(middle)
    )


def _jittered(quads: Shapes, random: np.random.Generator) -> Shapes:
    reach = _JITTER * np.sqrt(np.abs(polygons.areas(quads)))[:, None]
    return quads + reach * (random.normal(size=(*quads.shape, 2)) @ (1, 1j))


def _swept_negatives(
    lesson: Lesson,
    picture: Picture,
    prototypes: Shapes,
    booster: Booster,
    side: int,
    count: int,
    random: np.random.Generator,
) -> Bytes:
    """The hardest of a sample of what a sweep would try, so that alpha also stands on its own."""
    table = next(guesses(lesson.table.node, picture, prototypes[[random.integers(len(prototypes))]], random))
    table = table[random.permutation(len(table))[: 10 * count]]
    verdicts = lesson.judge(table, picture)
    false = table[np.flatnonzero(verdicts.truth == FALSE)] if verdicts else table
    windows = patch.windows(picture, frames(false, side), side)
    return windows[np.argsort(-total_scores(booster.forks, booster.leaves, windows), kind="stable")[:count]]


def _prototypes(lessons: list[Lesson], random: np.random.Generator) -> Shapes:
    """The examples that stand for the most others."""
    true = [each.table[np.flatnonzero(each.verdicts.truth == TRUE)] for each in lessons]
    if OUTLINE not in true[0].values:
        arms = np.vstack([table.arms() for table in true])
        return np.array([[1, np.exp(1j * np.median(np.angle(arms[:, 1] / arms[:, 0])))]])
    outlines = np.vstack([table.values[OUTLINE] for table in true])
    outlines = random.permutation(outlines - outlines.mean(axis=1, keepdims=True))[:2000]
    radii = np.abs(outlines).mean(axis=1)
    covers = np.abs(outlines[:, None] - outlines).mean(axis=2) < 0.15 * radii
    chosen: list[np.intp] = []
    left = np.ones(len(outlines), bool)
    while left.any() and len(chosen) < _PROTOTYPES:
        chosen.append(covers[:, left].sum(axis=1).argmax())
        left &= ~covers[chosen[-1]]
    return outlines[chosen]
