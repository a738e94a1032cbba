"""Giving up on proposals whose score so far is lower than any object's."""

import attrs
import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Floats, Mask
from aogruntime.inference.tables import MISSING, Parses, Proposals
from aogruntime.parameters import ALPHA, GAMMA, PARTS, Weights, interpolation
from aogruntime.plan.terms import Process

_TERMS: dict[Process, int] = {"alpha": ALPHA, "beta": PARTS, "gamma": GAMMA}


@frozen(eq=False)
class Standing:
    """A rough score: each probe counts as the process that it serves does, but relations and Or-cases are ignored."""

    weights: Floats
    neutral: Floats
    """(rows, terms), at each row's size."""
    doubt: float
    sums: Floats
    checked: Mask
    """A row that nothing could check so far stays."""
    alive: Mask

    @staticmethod
    def of(widths: Floats, weights: Weights) -> "Standing":
        mix, nothing = interpolation(weights.log_widths, widths), np.zeros(len(widths), bool)
        return Standing(
            mix @ weights.weights, mix @ weights.neutral, weights.doubt, mix @ weights.prior, nothing, ~nothing
        )

    def share(self, process: Process, ratios: Floats, known: Floats) -> Floats:
        """What one probe adds to each row."""
        term, ratios = _TERMS[process], np.maximum(ratios, MISSING) if process == "beta" else ratios
        return self.weights[:, term] * np.maximum(ratios - self.neutral[:, term], self.doubt) * known


def prune(
    before: Standing | Proposals, probes: list[tuple[Process, Parses]], weights: Weights, floor: float
) -> Standing:
    if isinstance(before, Proposals):
        scores, before = before.scores, Standing.of(before.poses[:, poses.WIDTH], weights)
        if not probes:
            return attrs.evolve(before, alive=scores >= floor)
    sums, checked = before.sums, before.checked
    for process, table in probes:
        sums = sums + before.share(process, table.terms[:, ALPHA], table.known[:, ALPHA])
        checked = checked | (table.known[:, ALPHA] > 0)
    return attrs.evolve(before, sums=sums, checked=checked, alive=before.alive & ((sums >= floor) | ~checked))


def survivors(table: Parses, standing: Standing | None) -> Parses:
    """Pursuit takes only rows that some process proposes. A row that nothing could check has no evidence at all."""
    alive = table.known.any(axis=1)
    return attrs.evolve(table, found_by=table.found_by * (alive & standing.alive if standing else alive))
