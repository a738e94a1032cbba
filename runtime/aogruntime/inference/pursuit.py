"""Step 5 of figure 6: accept the best parse, let it claim its area and its parts, score its rivals again, repeat."""

import heapq
from collections import defaultdict

import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Floats, Ints, Mask
from aogruntime.inference.geometry import SAME_PART
from aogruntime.inference.neighbours import pairs_within
from aogruntime.inference.tables import Binding, Parses
from aogruntime.parameters import ALPHA, GAMMA, PARTS, RELATIONS, Weights, interpolation

_SAME_AREA = 0.3  # Intersection over union.
_INSIDE = 0.7  # The share of the smaller box that the larger covers.
_SURE_SCORE = 3.0
_SIZES_IN_AN_OCTAVE = 8


@frozen(eq=False)
class Accepted:
    """Parses in order of falling score."""

    rows: Ints
    evidence: Floats
    """(parses, 4): alpha, beta, gamma, prior."""
    company: Floats
    lost: dict[int, set[int]]
    """By row, the slots whose parts went to a better parse."""

    def __getitem__(self, which: Mask) -> "Accepted":
        return Accepted(self.rows[which], self.evidence[which], self.company[which], self.lost)


def centred(terms: Floats, known: Floats, neutral: Floats, doubt: float) -> Floats:
    """How far each term speaks for its row."""
    return np.maximum(terms - known * neutral, doubt * np.maximum(known, 1))


def weigh(weights: Weights, widths: Floats, terms: Floats, known: Floats, prior: Floats, bound: Mask) -> Floats:
    """(rows, 4): alpha, beta, gamma and prior, whose sum is the log odds (eq. 25)."""
    mix = interpolation(weights.log_widths, widths)
    weighed = (mix @ weights.weights) * centred(terms, known, mix @ weights.neutral, weights.doubt)
    beta = weighed[:, PARTS] + weighed[:, RELATIONS]
    beta = np.where(bound, beta, np.minimum(beta, 0))
    return np.stack([weighed[:, ALPHA], beta, weighed[:, GAMMA], mix @ weights.prior + prior], axis=1)


def pursue(table: Parses, weights: Weights, eligible: Mask) -> Accepted:
    widths = table.poses[:, poses.WIDTH]
    evidence = weigh(weights, widths, table.terms, table.known, table.prior, table.bound)
    rivals, sharers = _area_rivals(table, eligible), _part_sharers(table, eligible)
    scores = evidence.sum(axis=1).tolist()
    queue = [(-scores[row], row) for row in np.flatnonzero(eligible).tolist()]
    heapq.heapify(queue)
    accepted, settled, lost = [], set[int](), defaultdict[int, set[int]](set)
    while queue:
        negated, row = heapq.heappop(queue)
        if row in settled or -negated != scores[row]:
            continue
        accepted.append(row)
        settled.update((row, *rivals.get(row, ())))
        for own_slot, other, slot in sharers.get(row, ()):
            if other in settled or own_slot in lost.get(row, ()):
                continue
            lost[other].add(slot)
            beta = _beta_without(table, other, lost[other], weights)
            evidence[other, 1] = min(evidence[other, 1], beta)  # Losing a part never helps, so the order holds.
            scores[other] = float(evidence[other].sum())
            heapq.heappush(queue, (-scores[other], other))
    rows = np.array(accepted, int)
    evidence, company = evidence[rows], company_of(widths[rows], evidence[rows].sum(axis=1))
    evidence[:, -1] += weights.company[0] * company + weights.company[1]
    ranking = np.argsort(-evidence.sum(axis=1), kind="stable")
    return Accepted(rows[ranking], evidence[ranking], company[ranking], dict(lost))


def company_of(widths: Floats, scores: Floats) -> Floats:
    """For each object, the log of how many sure others of about its size there are, plus one.

    It stands for p(K) of eq. 9. Training images may be crowds, and a doubtful object is likelier there than alone.
    """
    sure = np.clip(scores / _SURE_SCORE, 0, 1)
    sizes, size_of = np.unique(np.rint(_SIZES_IN_AN_OCTAVE * np.log2(widths)), return_inverse=True)
    alike = np.exp(-0.5 * ((sizes[:, None] - sizes) / _SIZES_IN_AN_OCTAVE) ** 2)
    return np.log1p((alike @ np.bincount(size_of, sure))[size_of] - sure) if len(widths) else sure


def _beta_without(table: Parses, row: int, slots: set[int], weights: Weights) -> float:
    binding, rows = table.resolve(row).binding, np.array([row])
    assert binding
    seen, terms = binding.seen[rows], table.terms[rows]
    seen[:, list(slots)] = False
    terms[:, PARTS], terms[:, RELATIONS], _, bound = binding.terms(rows, seen)
    return float(
        weigh(weights, table.poses[rows, poses.WIDTH], terms, table.known[rows], table.prior[rows], bound)[0, 1]
    )


def _near(boxes: Floats) -> tuple[Ints, Ints]:
    """Pairs of different boxes of which the first is about the other's centre."""
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    a, b = pairs_within(centres, 0.6 * boxes[:, 2:].max(axis=1), centres)
    return a[a != b], b[a != b]


def _area_rivals(table: Parses, eligible: Mask) -> dict[int, list[int]]:
    rows = np.flatnonzero(eligible)
    boxes = poses.boxes(table.poses[rows], table.aspects[rows])
    a, b = _near(boxes)
    both, areas = poses.shared_area(boxes[a], boxes[b]), poses.areas(boxes)
    clash = (both > _SAME_AREA * (areas[a] + areas[b] - both)) | (both > _INSIDE * np.minimum(areas[a], areas[b]))
    rivals = defaultdict(list)
    for first, second in zip(rows[a[clash]].tolist(), rows[b[clash]].tolist(), strict=True):
        rivals[first].append(second)
        rivals[second].append(first)
    return rivals


def _bindings(table: Parses, rows: Mask) -> list[tuple[Binding, Mask]]:
    """The bindings that count towards the score, each with the rows whose choices lead to it."""
    if table.cases:
        options = enumerate(table.cases.tables)
        return [found for k, case in options for found in _bindings(case, rows & (table.cases.taken == k))]
    return [(table.binding, rows)] if table.binding and table.binding.min_parts is not None else []


def _part_sharers(table: Parses, eligible: Mask) -> dict[int, list[tuple[int, int, int]]]:
    """By row: its slot, another row, and that row's slot, wherever both hold the same seen part."""
    claims = defaultdict(list)
    for binding, chosen in _bindings(table, eligible):
        for slot, part in enumerate(binding.parts):
            rows = np.flatnonzero(chosen & binding.seen[:, slot])
            boxes = poses.boxes(part.poses[rows], part.aspects[rows])
            claims[part.node].append(np.column_stack([boxes, rows, np.full(len(rows), slot)]))
    sharers = defaultdict(list)
    for columns in map(np.vstack, claims.values()):
        boxes, owners = columns[:, :4], columns[:, 4:].astype(int)
        a, b = _near(boxes)
        same = poses.overlap(boxes[a], boxes[b]) > SAME_PART
        for (row, own_slot), (other, slot) in zip(owners[a[same]].tolist(), owners[b[same]].tolist(), strict=True):
            sharers[row].append((own_slot, other, slot))
    return sharers
