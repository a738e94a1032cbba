"""From accepted rows to parse graphs. Only here do hypotheses become Python objects."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from aogruntime import poses
from aogruntime.arrays import Ints
from aogruntime.graphs import Evidence, Parse, State
from aogruntime.inference import boxes
from aogruntime.inference.pursuit import Accepted
from aogruntime.inference.tables import MISSING, Choice, Parses
from aogruntime.parameters import Parameters
from aogruntime.plan.terms import PROCESSES
from aogruntime.poses import Poses

Fields = dict[str, Any]


def probability(score: float) -> float:
    return 1 / (1 + math.exp(-max(score, -700)))


def assemble(table: Parses, accepted: Accepted, parameters: Parameters, labels: dict[str, str]) -> list[Parse]:
    if not len(rows := accepted.rows):
        return []
    lost = [accepted.lost.get(row, ()) for row in rows.tolist()]
    found = _Assembler(parameters, labels).describe(table, rows, table.poses[rows], table.node, lost, whole=True)
    supported = table.checked[rows] & (table.own_score[rows] - table.prior[rows] > 0)
    columns = found, accepted.evidence.tolist(), table.found_by[rows].tolist(), supported.tolist()
    objects = []
    for fields, evidence, bits, seen in zip(*columns, strict=True):
        fields |= {
            "evidence": Evidence(*evidence),
            "found_by": tuple(p for k, p in enumerate(PROCESSES) if bits >> k & 1),
        }
        objects.append(_finish(fields, State.SEEN if seen else State.PREDICTED, sum(evidence)))
    return objects


def _finish(fields: Fields, state: State, score: float) -> Parse:
    return Parse(state=state, score=score, probability=probability(score), **fields)


def _state(checked: bool, seen: bool) -> State:
    return State.SEEN if seen else State.MISSING if checked else State.PREDICTED


class _Assembler:
    def __init__(self, parameters: Parameters, labels: dict[str, str]) -> None:
        self.parameters, self.labels = parameters, labels

    def describe(
        self, table: Parses, rows: Ints, at: Poses, role: str, lost: Sequence[Collection[int]], whole: bool = False
    ) -> list[Fields]:
        """All but the state and the score of these rows, shown at the poses `at`.

        `role` is a node or an edge's key. The rows are objects if `whole`, and else parts or context.
        """
        if not len(rows):
            return []
        found = (
            self._cases(table, table.cases, rows, at, lost, whole)
            if table.cases
            else self._plain(table, rows, at, lost, whole)
        )
        for name, point in (
            self.parameters.keypoints.get(table.node, {}) | self.parameters.keypoints.get(role, {})
        ).items():
            for fields, (x, y) in zip(found, poses.place(at, np.array(point)).tolist(), strict=True):
                fields["keypoints"].setdefault(name, (x, y))
        for k, parent in enumerate(table.contexts.tables if table.contexts else ()):
            assert table.contexts
            which = np.flatnonzero(table.contexts.taken[rows] == k)
            own = rows[which]
            described = self.describe(parent, own, parent.poses[own], parent.node, [()] * len(own))
            scores, checked = (parent.own_score + parent.fit)[own].tolist(), parent.checked[own].tolist()
            for index, fields, score, known in zip(which.tolist(), described, scores, checked, strict=True):
                found[index]["context"] = _finish(fields, _state(known, known and score > 0), score * known)
        return found

    def _cases(
        self, table: Parses, cases: Choice, rows: Ints, at: Poses, lost: Sequence[Collection[int]], whole: bool
    ) -> list[Fields]:
        found: list[Fields] = [{}] * len(rows)
        for k, (name, case) in enumerate(zip(cases.names, cases.tables, strict=True)):
            which = np.flatnonzero(cases.taken[rows] == k)
            shown = at[which]
            shown[:, poses.HAND] = case.poses[rows[which], poses.HAND]
            described = self.describe(
                case, rows[which], shown, case.node, [lost[index] for index in which.tolist()], whole
            )
            for index, fields in zip(which.tolist(), described, strict=True):
                found[index] = fields | {
                    "node": table.node,
                    "label": self.labels.get(table.node, fields["label"]),
                    "case": f"{name}.{fields['case']}" if fields["case"] else name,
                }
        return found

    def _plain(
        self, table: Parses, rows: Ints, at: Poses, lost: Sequence[Collection[int]], whole: bool
    ) -> list[Fields]:
        usual, label = self.parameters.aspects[table.node], self.labels.get(table.node)
        # A row may have a shape of its own, with the area that its pose has in the usual shape.
        frame, aspect = at.copy(), table.aspects[rows]
        frame[:, poses.WIDTH] *= np.sqrt(usual / aspect)
        if whole and (coefficients := self.parameters.boxes.get(table.node)) is not None:
            frame, aspect = boxes.corrected(frame, aspect, boxes.layout(table, rows, self.parameters), coefficients)
        columns = poses.boxes(frame, aspect), np.degrees(poses.wrap(at[:, poses.ANGLE])), poses.corners(frame, aspect)
        found: list[Fields] = [
            {
                "node": table.node,
                "label": label,
                "box": tuple(box),
                "angle": angle,
                "corners": tuple(map(tuple, corners)),
                "mirrored": hand < 0,
                "case": None,
                "parts": {},
                "keypoints": {},
            }
            for box, angle, corners, hand in zip(*(c.tolist() for c in (*columns, at[:, poses.HAND])), strict=True)
        ]
        if not (binding := table.binding):
            return found
        for slot, (edge, part) in enumerate(zip(binding.edges, binding.parts, strict=True)):
            seen = binding.seen[rows, slot] & [slot not in slots for slots in lost]
            known = binding.known[rows, slot] & (seen | ~part.clipped[rows])
            gains = binding.gains[rows, slot]
            scores = np.where(seen | (gains <= 0), gains, MISSING) * known
            shown = poses.compose(at, self.parameters.placements[edge.key].mean)
            shown[seen] = part.poses[rows[seen]]
            described = self.describe(part, rows, shown, edge.key, [()] * len(rows))
            for parent, fields, *outcome in zip(
                found, described, known.tolist(), seen.tolist(), scores.tolist(), strict=True
            ):
                parent["parts"][edge.slot] = _finish(fields, _state(*outcome[:2]), outcome[2])
                parent["keypoints"] |= fields["keypoints"] | parent["keypoints"]  # The first part to place one wins.
        return found
