"""Compete: pursuit for geometric nodes."""

import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Floats, Ints, Mask
from aogruntime.inference.geometric.figures import FigureTable
from aogruntime.inference.geometric.inspecting import Candidates
from aogruntime.inference.neighbours import leaders
from aogruntime.plan.measures import CENTRE, LINE
from aogruntime.planar import polygons
from aogruntime.scorers import Mix

_SAME_OUTLINE = 0.5
_CENTRE_BOX, _SAME_CENTRE = 10.0, 0.4  # Boxes of this side that overlap so much have centres about 4 px apart.


@frozen(eq=False)
class Winners:
    candidates: Candidates
    rows: Ints
    evidence: Floats
    """(rows, 3): alpha, beta, prior."""


def compete(fields: list[tuple[Candidates, Mix]]) -> list[Winners]:
    """Nodes with an outline compete among themselves, and may nest. Those with only a centre all compete for it."""
    evidence = [
        np.column_stack([mix.alpha * each.alpha, mix.beta * each.figures.scores, np.full(len(each.alpha), mix.prior)])
        for each, mix in fields
    ]
    arenas: dict[str | None, list[int]] = {}
    for k, (each, _) in enumerate(fields):
        arenas.setdefault(None if each.figures.is_point else each.figures.node, []).append(k)
    winners = {}
    for node, members in arenas.items():
        ranking = np.argsort(-np.concatenate([evidence[k].sum(axis=1) for k in members]), kind="stable")
        won = _winning([fields[k][0] for k in members], ranking, by_centre=node is None)
        for k, own in zip(members, np.split(won, np.cumsum([len(evidence[k]) for k in members])[:-1]), strict=True):
            winners[k] = Winners(fields[k][0], np.flatnonzero(own), evidence[k][own])
    return [winners[k] for k in range(len(fields))]


def one_in_each_place(table: FigureTable) -> FigureTable:
    """The rows that would win by their own scores."""
    (winners,) = compete([(Candidates(table, np.zeros(len(table)), "beta"), Mix())])
    return table[winners.rows]


def _winning(members: list[Candidates], ranking: Ints, by_centre: bool) -> Mask:
    tables = [each.figures for each in members]
    if LINE in tables[0].values:
        return np.ones(len(ranking), bool)
    if by_centre:
        centres = np.concatenate([table.values[CENTRE] for table in tables])
        leader = leaders(poses.make(centres.real, centres.imag, _CENTRE_BOX), 1.0, ranking, _SAME_CENTRE)
        return leader == np.arange(len(centres))
    outlines = np.vstack([table.outlines() for table in tables])
    won = np.empty(len(ranking), bool)
    won[ranking] = polygons.survivors(outlines[ranking], _SAME_OUTLINE)
    return won
