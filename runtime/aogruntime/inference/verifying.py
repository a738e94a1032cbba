"""Whichever process proposed a node, all of them then score it. Every table here has one row for each proposal."""

import attrs
import numpy as np

from aogruntime import poses
from aogruntime.arrays import Array, Mask
from aogruntime.features.pyramid import mostly_inside
from aogruntime.features.sampling import Picture
from aogruntime.inference import probing, proposing
from aogruntime.inference.geometry import distinct, fit_to_parts, relation_scores
from aogruntime.inference.pruning import Standing
from aogruntime.inference.tables import MISSING, Binding, Choice, Parses, Places, Proposals
from aogruntime.parameters import ALPHA, GAMMA, PARTS, RELATIONS, Detector, Parameters, Placement, seen_from
from aogruntime.plan.inference import Bind, Choose, Probe, Surround
from aogruntime.profiling import Profile
from aogruntime.workers import Workers

_NEVER = -1e6  # The log prior of a case whose parts were skipped.


def place(table: Parses, placement: Placement, upward: bool, dropped: Mask | None) -> Places:
    placement = placement.inverse if upward else placement
    if table.slack is not None:
        placement = Placement(placement.mean, placement.covariance + seen_from(placement.mean, table.slack))
    return Places(
        poses.compose(table.poses, placement.mean), placement, upward, table.dropped if dropped is None else dropped
    )


def match(places: Places, candidates: Proposals) -> Places:
    taken, _ = proposing.match(places.expected, places.spread, candidates, scanned=1)
    return attrs.evolve(places, matched=np.vstack([candidates.poses, np.full(5, np.nan)])[taken])


def probe(
    step: Probe,
    at: Proposals | Places,
    picture: Picture,
    detector: Detector | None,
    aspect: float,
    standing: Standing | None,
    workers: Workers,
    profile: Profile | None,
    shared: probing.SharedPatches,
) -> Parses:
    if isinstance(at, Proposals):
        start, spread, found_by = at.poses, None, at.found_by
    else:
        start, spread, found_by = at.expected, at.spread, np.zeros(len(at.expected), int)
    unmatched = np.zeros(len(start), bool)
    if isinstance(at, Places) and at.matched is not None:
        unmatched = np.isnan(at.matched[:, 0])
        start, spread = np.where(unmatched[:, None], start, at.matched), None
    if step.mirrored:
        start = poses.compose(start, poses.MIRROR)
        spread = spread and Placement(poses.MIRROR, seen_from(poses.MIRROR, spread.covariance))

    found, terms, known = start.copy(), np.zeros((len(start), 4)), np.zeros((len(start), 4))
    dropped = at.dropped if isinstance(at, Places) else None
    if detector:
        # It must judge half an object if it can, or chance parts along the border would pass.
        overhang = 0.5 if isinstance(at, Proposals) and detector.bears_hiding else probing.VISIBLE_OVERHANG
        visible = probing.is_visible(picture, detector, start, overhang) & (start[:, poses.WIDTH] >= step.least_width)
        visible &= (standing.alive if standing else True) & (True if dropped is None else ~dropped)
        known[:, ALPHA] = visible
        rows, reach = np.flatnonzero(visible & ~unmatched), spread or probing.scan_spread(detector)
        if len(rows):
            roughly = isinstance(at, Places) and at.upward  # Context is weighed, and seldom measured.
            found[rows], terms[rows, ALPHA] = probing.probe(
                picture, detector, start[rows], reach, workers, roughly, shared if step.reported else None
            )
        if profile:
            profile.add(step.out, rows=len(rows), work=len(rows) * probing.work(detector, reach))
        terms[visible & unmatched, ALPHA] = MISSING
    fit = at.spread.penalty(poses.relative(at.expected, found)) if isinstance(at, Places) else np.zeros(len(start))
    clipped = ~mostly_inside(picture, start, aspect, overhang=0.1)
    slack = spread.covariance if spread and not detector else None
    aspects, prior, bound = np.full(len(start), aspect), np.zeros(len(start)), np.ones(len(start), bool)
    return Parses(step.node, found, aspects, fit, terms, known, prior, bound, found_by, clipped, slack, dropped)


def bind(step: Bind, own: Parses, parts: list[Parses], parameters: Parameters) -> Parses:
    edges = [slot.edge for slot in step.slots]
    at = np.stack([part.poses for part in parts], axis=1)
    gains = np.stack([part.own_score + part.fit for part in parts], axis=1)
    known = np.stack([part.checked for part in parts], axis=1)
    seen = distinct(edges, at, gains, known & (gains > 0), parameters)
    pairs, relations = relation_scores(step.node, edges, step.pairs, at, parameters)
    whole = parameters.detectors.get(step.node)
    clipped = np.stack([part.clipped for part in parts], axis=1)
    hidden = clipped if whole and whole.terminal.smooth else None
    binding = Binding(tuple(edges), tuple(parts), gains, known, seen, pairs, relations, step.min_parts, hidden)
    if own.dropped is None and (skipped := [part.dropped for part in parts if part.dropped is not None]):
        own = attrs.evolve(own, prior=own.prior + _NEVER * skipped[0])
    if step.min_parts is None:
        return attrs.evolve(own, binding=binding)
    terms, counts = own.terms.copy(), own.known.copy()
    terms[:, PARTS], terms[:, RELATIONS], counts[:, PARTS], bound = binding.terms(slice(None), seen)
    expected = poses.compose(own.poses[:, None], poses.stack([parameters.placements[edge.key].mean for edge in edges]))
    refined = fit_to_parts(own.poses, expected, at, seen, located=step.node in parameters.detectors)
    return attrs.evolve(own, poses=refined, terms=terms, known=counts, bound=bound, binding=binding)


def choose(step: Choose, tables: list[Parses], probabilities: dict[str, float]) -> Parses:
    names = tuple(case.branch.name for case in step.cases)
    priors = np.stack([table.prior + np.log(probabilities[name]) for name, table in zip(names, tables, strict=True)])
    taken = (np.stack([table.own_score - table.prior + table.fit for table in tables]) + priors).argmax(axis=0)
    rows = np.arange(len(taken))

    def chosen(column: str) -> Array:
        return np.stack([getattr(table, column) for table in tables])[taken, rows]

    at = chosen("poses")
    at[:, poses.HAND] *= np.where([case.branch.mirrored for case in step.cases], -1, 1)[taken]
    columns = {name: chosen(name) for name in ("aspects", "fit", "terms", "known", "bound", "found_by")}
    cases = Choice(names, tuple(tables), taken)
    return attrs.evolve(
        tables[0],
        node=step.node,
        poses=at,
        prior=priors[taken, rows],
        slack=None,
        binding=None,
        cases=cases,
        **columns,  # type: ignore[arg-type]
    )


def surround(step: Surround, own: Parses, parents: list[Parses], parameters: Parameters) -> Parses:
    """Eq. 52, with the parent that speaks most for the node."""
    if not parents:
        return own
    gains = np.stack([parent.own_score - parent.prior + parent.terms[:, GAMMA] + parent.fit for parent in parents])
    checked = np.stack([parent.known.any(axis=1) for parent in parents])
    taken = np.where(checked, gains, -np.inf).argmax(axis=0)
    terms, known, rows = own.terms.copy(), own.known.copy(), np.arange(len(taken))
    terms[:, GAMMA], known[:, GAMMA] = (gains * checked)[taken, rows], checked[taken, rows]
    contexts = Choice(tuple(parent.node for parent in parents), tuple(parents), taken)
    means = (parameters.placements[slot.edge.key].mean for slot in step.parents)
    predicted = np.stack([poses.compose(parent.poses, mean) for parent, mean in zip(parents, means, strict=True)])
    at = np.where((checked[taken, rows] & ~own.checked)[:, None], predicted[taken, rows], own.poses)
    return attrs.evolve(own, poses=at, terms=terms, known=known, contexts=contexts)
