"""Calibrate: fit how much each process counts, by object size, on images that the detectors have not seen."""

import functools
from collections.abc import Sequence

import attrs
import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Floats, Ints, Mask
from aogruntime.inference.pursuit import Accepted, centred, pursue
from aogruntime.inference.tables import Parses
from aogruntime.learning import mining
from aogruntime.learning.boxes import Miss
from aogruntime.learning.logistic import fit_logistic
from aogruntime.learning.scenes import Scene, box_of
from aogruntime.parameters import DOUBT, PARTS, TERM_PROCESSES, Weights, interpolation, processes_key
from aogruntime.plan.terms import PROCESS_SUBSETS, PROCESSES, Process
from aogruntime.record import Figures

_MATCH = 0.4  # Intersection over union. Boxes of ten pixels are not labelled more exactly than this.
_EXAMPLES_FOR_A_SIZE = 100
_BELIEVED_DOUBT = -10.0
_PHOTO_MEGAPIXELS = 0.25
_PLAIN_WEIGHT = 0.4
_PULL = 10.0  # Towards the plain sum, which few examples cannot overrule.
_SMOOTHNESS = 100.0


@frozen(eq=False)
class HeldBack:
    """One held-back image's candidates for one node."""

    scene: Scene
    table: Parses
    examples: Ints
    """For each row, the example that it matches, or -1."""
    background: Mask
    misses: Sequence[Miss] = ()

    @staticmethod
    def of(scene: Scene, table: Parses, aspect: float) -> "HeldBack":
        truths = np.array([box_of(example) for example in scene.examples.get(table.node, ())]).reshape(-1, 4)
        overlaps = poses.overlap(poses.boxes(table.poses, table.aspects)[:, None], truths)
        best = np.pad(overlaps, ((0, 0), (1, 0)), constant_values=_MATCH).argmax(axis=1) - 1
        background = mining.is_background(scene, table.node, table.poses, aspect, 0.25) & scene.complete
        # Bindings and contexts are dropped, so that memory stays small; only the rivals' area is fought over.
        return HeldBack(scene, attrs.evolve(table, binding=None, cases=None, contexts=None), best, background)

    def objects(self, weights: Weights, least_score: float) -> dict[int, tuple[int, float]]:
        """By example: the row that reports it with all processes on, and its score."""
        found, true = self.accepted(weights, frozenset(PROCESSES))
        reported = zip(found.rows[true].tolist(), found.evidence[true].sum(axis=1).tolist(), strict=True)
        return {int(self.examples[row]): (row, score) for row, score in reported if score >= least_score}

    def accepted(self, weights: Weights, processes: frozenset[Process]) -> tuple[Accepted, Mask]:
        """What pursuit accepts, without what is neither true nor surely false; and which of it is true."""
        bits = sum(1 << PROCESSES.index(process) for process in processes)
        found = pursue(self.table, weights, self.table.found_by & bits > 0)
        true = np.zeros(len(found.rows), bool)
        matched, first = np.unique(self.examples[found.rows], return_index=True)
        true[first[matched >= 0]] = True
        judged = true | self.background[found.rows]
        return found[judged], true[judged]


def calibrate(held_back: list[HeldBack], believed: bool) -> dict[str, Weights]:
    """Weights for every subset of the processes, so that probabilities mean the same under `only`.

    If the detectors bear hiding, even a low score is to be `believed`.
    """
    checked = np.any([image.table.known.any(axis=0) for image in held_back], axis=0)
    proposers = np.bitwise_or.reduce(np.concatenate([image.table.found_by for image in held_back]))
    present = {process for process, known in zip(TERM_PROCESSES, checked, strict=True) if known}
    present |= {process for k, process in enumerate(PROCESSES) if proposers >> k & 1}
    fit = functools.cache(functools.partial(_fit_weights, held_back, _BELIEVED_DOUBT if believed else DOUBT))
    return {processes_key(processes): fit(processes & present) for processes in PROCESS_SUBSETS}


def _fit_weights(held_back: list[HeldBack], doubt: float, processes: frozenset[Process]) -> Weights:
    active = np.array([process in processes for process in TERM_PROCESSES])
    weights = Weights(np.zeros(1), _PLAIN_WEIGHT * active[None], np.zeros((1, len(active))), np.zeros(1), doubt=doubt)
    rarity = _rarity(held_back)
    # Only what survives pursuit is ever ranked, and what survives depends on the weights.
    for _ in range(2):
        columns = []
        for image in held_back:
            (found, truth), table = image.accepted(weights, processes), image.table
            kept = table.poses[:, poses.WIDTH], table.terms, table.known, table.prior, table.bound
            columns.append([*(column[found.rows] for column in kept), truth])
        widths, terms, known, prior, bound, truth = map(np.concatenate, zip(*columns, strict=True))
        if not truth.any():
            return attrs.evolve(weights, prior=np.full(1, -6.0))
        weights = _regress(widths, terms * active, known * active, prior, bound, truth, active, doubt, rarity)
    scores, company, truth = _pooled(held_back, weights, processes)
    features = np.column_stack([company, np.ones(len(company))])
    gain, base = fit_logistic(
        features, truth, np.where(truth, 1, rarity), scores, np.diag([_PULL, 1.0]), None, np.arange(2) == 0
    )
    return attrs.evolve(weights, company=(float(gain), float(base)))


def _rarity(held_back: list[HeldBack]) -> float:
    """How often each false alarm counts. Small crops hold far less background than the photos to come."""
    with_objects = [image.scene for image in held_back if image.scene.examples.get(image.table.node)]
    masked = sum(scene.alter is not None for scene in with_objects)
    searched = sum(image.scene.megapixels for image in held_back if image.scene.complete)
    return max(_PHOTO_MEGAPIXELS * max(masked, len(with_objects) - masked) / max(searched, 0.01), 1.0)


def _pooled(held_back: list[HeldBack], weights: Weights, processes: frozenset[Process]) -> tuple[Floats, Floats, Mask]:
    """The score, company and truth of all that is accepted."""
    results = [image.accepted(weights, processes) for image in held_back]
    columns = ((found.evidence.sum(axis=1), found.company, true) for found, true in results)
    scores, company, truth = map(np.concatenate, zip(*columns, strict=True))
    return scores, company, truth


def _regress(
    widths: Floats,
    terms: Floats,
    known: Floats,
    prior: Floats,
    bound: Mask,
    truth: Mask,
    active: Mask,
    doubt: float,
    rarity: float,
) -> Weights:
    low, high = np.quantile(np.log(widths[truth]), (0.02, 0.98))
    sizes = int(np.clip(truth.sum() // _EXAMPLES_FOR_A_SIZE, 1, (high - low) / np.log(1.7) + 1))
    log_widths = np.linspace(low, high, sizes)
    mix = interpolation(log_widths, widths)

    def mean_of(rows: Mask) -> Floats:
        """(sizes, terms), drawn towards the mean over all sizes."""
        overall = terms[rows].sum(axis=0) / np.maximum(known[rows].sum(axis=0), 1) * known.any(axis=0)
        mean: Floats = (mix[rows].T @ (terms * (known > 0))[rows] + 5 * overall) / (mix[rows].T @ known[rows] + 5)
        return mean

    neutral = (mean_of(truth) + mean_of(~truth)) / 2
    values = centred(terms, known, mix @ neutral, doubt)
    values[~bound, PARTS] = np.minimum(values[~bound, PARTS], 0)
    features = (np.column_stack([values, np.ones(len(widths))])[:, :, None] * mix[:, None]).reshape(len(widths), -1)
    is_weight = np.repeat([*np.ones(len(active), bool), False], sizes)
    steps = np.diff(np.eye(sizes), axis=0)
    penalty = np.kron(np.diag([*np.full(len(active), _SMOOTHNESS), 1.0]), steps.T @ steps)
    penalty += np.diag(np.where(is_weight, _PULL, 0.02) / sizes)
    centre = np.repeat([*(_PLAIN_WEIGHT * active), 0.0], sizes)
    fitted = fit_logistic(features, truth, np.where(truth, 1, rarity), prior, penalty, centre, is_weight).reshape(
        -1, sizes
    )
    return Weights(log_widths, fitted[:-1].T * active, neutral, fitted[-1], doubt=doubt)


def measure(held_back: list[HeldBack], weights: Weights, processes: frozenset[Process]) -> Figures:
    """Precision and recall at a probability of one half, and average precision."""
    scores, _, truth = _pooled(held_back, weights, processes)
    objects = sum(len(image.scene.examples.get(image.table.node, ())) for image in held_back)
    return Figures.of(scores, truth, objects)
