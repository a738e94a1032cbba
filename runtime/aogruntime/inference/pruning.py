"""Giving up on proposals whose score so far is lower than any object's."""

import attrs
import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Floats, Mask
from aogruntime.inference.pursuit import centred
from aogruntime.inference.tables import MISSING, Parses, Proposals
from aogruntime.parameters import ALPHA, GAMMA, PARTS, Weights, interpolation
from aogruntime.plan.inference import Prune, Ref
from aogruntime.plan.terms import Process

_TERMS: dict[Process, int] = {"alpha": ALPHA, "beta": PARTS, "gamma": GAMMA}


@frozen(eq=False)
class Standing:
    """A rough score: each probe counts as the process that it serves does, but relations are ignored."""

    weights: Floats
    neutral: Floats
    """(rows, terms), at each row's size."""
    doubt: float
    sums: Floats
    checked: Mask
    """A row that nothing could check so far stays."""
    alive: Mask
    behind: dict[Ref, Mask] = attrs.Factory(dict)
    """By a case's own probe: the rows in which it is out of the running."""

    @staticmethod
    def of(widths: Floats, weights: Weights) -> "Standing":
        mix, nothing = interpolation(weights.log_widths, widths), np.zeros(len(widths), bool)
        return Standing(
            mix @ weights.weights, mix @ weights.neutral, weights.doubt, mix @ weights.prior, nothing, ~nothing
        )

    def share(self, process: Process, ratios: Floats, known: Floats) -> Floats:
        """What one probe adds to each row."""
        term, ratios = _TERMS[process], np.maximum(ratios, MISSING) if process == "beta" else ratios
        return self.weights[:, term] * centred(ratios, known, self.neutral[:, term], self.doubt) * known


def prune(step: Prune, before: Standing | Proposals, probes: list[Parses], weights: Weights) -> Standing:
    if isinstance(before, Proposals):
        scores, before = before.scores, Standing.of(before.poses[:, poses.WIDTH], weights)
        if not probes:
            return attrs.evolve(before, alive=scores >= step.floor)
    sums, checked, cases = before.sums, before.checked, {}
    for source, table in zip(step.probes, probes, strict=True):
        share = before.share(source.process, table.terms[:, ALPHA], table.known[:, ALPHA])
        known = table.known[:, ALPHA] > 0
        checked = checked | known
        if source.process == "alpha":
            cases[source.table] = np.where(known, share, np.nan)
        else:
            sums = sums + share
    best = np.nan_to_num(np.fmax.reduce(list(cases.values()))) if cases else 0
    behind = {} if step.margin is None else {name: share < best - step.margin for name, share in cases.items()}
    alive = before.alive & ((sums + best >= step.floor) | ~checked)
    return attrs.evolve(before, sums=sums + best, checked=checked, alive=alive, behind=behind)


def survivors(table: Parses, standing: Standing | None) -> Parses:
    """Pursuit takes only rows that some process proposes. A row that nothing could check has no evidence at all."""
    alive = table.known.any(axis=1)
    return attrs.evolve(table, found_by=table.found_by * (alive & standing.alive if standing else alive))
