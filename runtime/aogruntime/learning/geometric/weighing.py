"""Weigh: how much alpha and beta each count, fitted on held-back views."""

import numpy as np
from attrs import frozen

from aogruntime.arrays import Floats, Mask
from aogruntime.inference.geometric.competing import compete
from aogruntime.inference.geometric.inspecting import Candidates
from aogruntime.learning.geometric.judging import FALSE, TRUE, Verdicts
from aogruntime.learning.logistic import fit_logistic
from aogruntime.record import Figures
from aogruntime.scorers import Mix

Field = list[tuple[Candidates, Verdicts | None]]
"""One view's candidates, for every `find` node."""


@frozen(eq=False)
class _Outcome:
    """What won in all views, for one node."""

    terms: Floats
    """(n, 2): alpha and beta."""
    true: Mask
    objects: int


def _outcomes(fields: list[Field], mixes: dict[str, Mix], alone: bool) -> dict[str, _Outcome]:
    """With `alone`, each node has the picture to itself."""
    collected: dict[str, list[tuple[Floats, Mask, int]]] = {}
    for field in fields:
        entries = [(each, mixes.get(each.figures.node, Mix())) for each, _ in field]
        results = [compete([entry])[0] for entry in entries] if alone else compete(entries)
        for (each, verdicts), winners in zip(field, results, strict=True):
            if verdicts is None:
                continue
            rows = winners.rows[np.argsort(-winners.evidence.sum(axis=1), kind="stable")]
            objects, true = verdicts.objects[rows], verdicts.truth[rows] == TRUE
            repeated = np.ones(len(rows), bool)
            repeated[np.unique(objects, return_index=True)[1]] = False
            judged = true | (verdicts.truth[rows] == FALSE)
            true &= ~repeated | (objects < 0)
            terms = np.column_stack([each.alpha, each.figures.scores])[rows]
            collected.setdefault(each.figures.node, []).append((terms[judged], true[judged], verdicts.labelled))
    return {
        node: _Outcome(
            np.vstack([t for t, _, _ in views]), np.concatenate([t for _, t, _ in views]), sum(n for *_, n in views)
        )
        for node, views in collected.items()
    }


def weigh(fields: list[Field]) -> dict[str, Mix]:
    """Only what survives pursuit is ever ranked, and what survives depends on the weights."""
    mixes: dict[str, Mix] = {}
    for alone in (True, True, False):
        for node, outcome in _outcomes(fields, mixes, alone).items():
            if outcome.true.any():
                features = np.column_stack([outcome.terms, np.ones(len(outcome.true))])
                zeros, is_weight = np.zeros(len(features)), np.array([True, True, False])
                fitted = fit_logistic(
                    features, outcome.true, zeros + 1, zeros, np.diag([5, 5, 0.02]), 0.5 * is_weight, is_weight
                )
                mixes[node] = Mix(*fitted.tolist())
            elif outcome.objects:  # It found none of them, so nothing that it finds is likely.
                mixes[node] = Mix(0.1, 0.1, -10.0)
    return mixes


def measure(fields: list[Field], mixes: dict[str, Mix]) -> dict[str, Figures]:
    return {
        node: Figures.of(
            outcome.terms @ (mixes[node].alpha, mixes[node].beta) + mixes[node].prior, outcome.true, outcome.objects
        )
        for node, outcome in _outcomes(fields, mixes, alone=False).items()
        if node in mixes
    }
