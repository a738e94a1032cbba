"""Fitting one node's `Scorer` to its true and false hypotheses."""

import numpy as np
from scipy.linalg import block_diag

from aogruntime.arrays import Array, Floats, Ints
from aogruntime.inference.geometric.figures import FigureTable
from aogruntime.learning.geometric.judging import FALSE, TRUE, Verdicts
from aogruntime.learning.logistic import fit_logistic
from aogruntime.scorers import Curve, Scorer

_KNOTS = 9
_MOST_TRUE, _MOST_FALSE = 15_000, 25_000
_SMOOTHNESS = 3.0
_FEWEST_FOR_A_FLOOR = 300

Judged = list[tuple[FigureTable, Verdicts]]


def object_weights(verdicts: Verdicts) -> Floats:
    """The rows that match one object share one unit of weight, and those that fit it best get the most."""
    shares = np.where(verdicts.objects >= 0, verdicts.fit, 1.0)
    totals = np.bincount(verdicts.objects + 1, shares, minlength=1)[verdicts.objects + 1]
    return np.where(verdicts.objects >= 0, shares / totals, 1.0)


def count_examples(table: FigureTable, verdicts: Verdicts) -> int:
    """The labelled objects that are matched, or else the distinct true hypotheses."""
    matched = verdicts.objects[verdicts.objects >= 0]
    return len(np.unique(matched if len(matched) else table.identity[verdicts.truth == TRUE]))


def draw(truth: Ints, scores: Floats, most: tuple[int, int], random: np.random.Generator) -> tuple[Ints, Floats]:
    """So many true and false rows, with weights that make up for the rest. Half the false ones score highest."""
    true, false = np.flatnonzero(truth == TRUE), np.flatnonzero(truth == FALSE)
    hard, easy = np.split(false[np.argsort(-scores[false], kind="stable")], [most[1] // 2])
    groups = [
        (rows, random.permutation(rows)[:count])
        for rows, count in ((true, most[0]), (hard, most[1]), (easy, most[1] // 2))
    ]
    weights = [np.full(len(drawn), len(rows) / max(len(drawn), 1)) for rows, drawn in groups]
    return np.concatenate([drawn for _, drawn in groups]), np.concatenate(weights)


def fit_scorer(judged: Judged, random: np.random.Generator) -> Scorer | None:
    """Logistic regression on the parts' scores and on a smooth curve for each measure. None without both classes."""
    model = judged[0][0]
    truth = np.concatenate([verdicts.truth for _, verdicts in judged])
    if not (truth == TRUE).any() or not (truth == FALSE).any():
        return None
    rows, weights = draw(
        truth, np.concatenate([table.scores for table, _ in judged]), (_MOST_TRUE, _MOST_FALSE), random
    )

    def gathered(columns: list[Array]) -> Array:
        return np.concatenate(columns)[rows]

    # One picture of a fence may hold as many examples as all the others. It must not teach as much.
    counts = np.array([verdicts.labelled for _, verdicts in judged])
    voices = np.minimum(1, (4 * np.median(counts) + 1) / np.maximum(counts, 1))
    weights *= gathered([voice * object_weights(verdicts) for voice, (_, verdicts) in zip(voices, judged, strict=True)])
    true = truth[rows] == TRUE
    blocks = [
        gathered([t.parts[slot].pull(t.parts[slot].table.scores, 0.0) for t, _ in judged])[:, None]
        for slot in model.parts
    ]
    variants = [gathered([t.variants[name] for t, _ in judged])[:, None] for name in model.variants] or [
        np.ones((len(rows), 1))
    ]
    penalties, knots = [np.full((1, 1), 3.0)] * len(blocks) + [np.full((1, 1), 0.05)] * len(variants), {}
    blocks += variants
    for name in model.measures:
        values = gathered([table.measures[name] for table, _ in judged])
        if (defined := np.isfinite(values)).any():
            # Knots lie where either class is dense.
            share = np.where(true, weights / weights[true].sum(), 0.5 * weights / weights[~true].sum())[defined]
            levels = np.linspace(0.01, 0.99, _KNOTS)
            knots[name] = np.unique(np.quantile(values[defined], levels, weights=share, method="inverted_cdf"))
            units = np.eye(len(knots[name]))
            blocks.append(np.column_stack([Curve(knots[name], unit)(values) for unit in units]))
            bends = np.diff(units, 2, axis=0)
            penalties.append(_SMOOTHNESS * bends.T @ bends + 0.2 * units)
    features, base = np.hstack(blocks), np.log(weights[true].sum() / weights[~true].sum())
    is_weight = np.arange(features.shape[1]) < len(model.parts)
    stated = gathered([np.broadcast_to(table.stated, len(table)) for table, _ in judged])
    # With the base rate as an offset, what is fitted is a log ratio.
    fitted = fit_logistic(features, true, weights, stated + base, block_diag(*penalties), 0.5 * is_weight, is_weight)
    pieces = iter(np.split(fitted, np.cumsum([block.shape[1] for block in blocks])))
    slots = {slot: float(next(pieces)[0]) for slot in model.parts}
    biases = dict(zip(model.variants or [""], (float(next(pieces)[0]) for _ in variants), strict=True))
    curves = {name: Curve(at, next(pieces) + biases.get("", 0) / len(knots)) for name, at in knots.items()}
    return Scorer(slots, curves, {name: bias for name, bias in biases.items() if name})


def fit_cases(judged: Judged, stated: dict[str, float]) -> Scorer:
    """Each case's log ratio: how often it is taken by true hypotheses (eq. 4), against how often by false ones."""
    names = list(judged[0][0].cases)
    counts = np.ones((2, len(names)))
    for table, verdicts in judged:
        shares = [object_weights(verdicts) * (verdicts.truth == wanted) for wanted in (TRUE, FALSE)]
        counts += [[share[table.variants[name]].sum() for name in names] for share in shares]
    learned = counts[0] * [name not in stated for name in names]
    true = [
        stated.get(name) or (1 - sum(stated.values())) * count / learned.sum()
        for name, count in zip(names, learned, strict=True)
    ]
    return Scorer(biases=dict(zip(names, np.log(true / (counts[1] / counts[1].sum())).tolist(), strict=True)))


def floor_of(judged: Judged, lost: float) -> float | None:
    """The score that all but a share `lost` of the examples reach with their best hypothesis, if enough tell."""
    best = []
    for table, verdicts in judged:
        rows = np.flatnonzero(verdicts.truth == TRUE)
        rows = rows[np.argsort(-table.scores[rows], kind="stable")]
        examples = np.where(verdicts.objects[rows] >= 0, verdicts.objects[rows], -1 - rows)
        best.append(table.scores[rows[np.unique(examples, return_index=True)[1]]])
    scores = np.concatenate(best)
    return float(np.quantile(scores, lost)) if len(scores) >= _FEWEST_FOR_A_FLOOR else None
