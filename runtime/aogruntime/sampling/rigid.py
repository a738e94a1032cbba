"""Parse graphs of rigid nodes, from their prior (eq. 4)."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from aogruntime import poses
from aogruntime.graphs import Parse, Point, State
from aogruntime.inference.geometry import relation_scores
from aogruntime.parameters import Parameters
from aogruntime.plan.terms import Edge
from aogruntime.poses import Poses
from aogruntime.sampling.room import BORDER, Room
from aogruntime.structure import AndOrGraph, Degrees, Vertex

_SPREAD = 0.3  # A placement also holds a detector's own error, which a real object does not have.
_LAYOUTS = 16
_USUAL_WINDOW = 26
_ENLARGEMENTS = 1.2, 2.4  # Of the least width at which every detector sees its node.
_LEAST_ENLARGEMENT = 1.1  # Where room is short.


class RigidSampler:
    def __init__(self, graph: AndOrGraph, parameters: Parameters) -> None:
        self.graph, self.parameters = graph, parameters
        self._least_width = functools.cache(self._least_width_of)
        self._rotation = functools.cache(self._rotation_of)

    def sample(self, node: str, room: Room, random: np.random.Generator) -> Parse | None:
        """None if the room is full."""
        seed = random.integers(2**63)

        def grown(at: Poses) -> Parse:
            return self._grow(self.graph.vertices[node], at, node, np.random.default_rng(seed), turns=True)

        corners = np.array(list(_corners(grown(poses.make(0, 0)))))
        widest = ((room.size - 2 * BORDER) / np.ptp(corners, axis=0)).min()
        for enlargement in np.geomspace(math.exp(random.uniform(*np.log(_ENLARGEMENTS))), _LEAST_ENLARGEMENT, 4):
            width = min(enlargement * self._least_width(node), widest)
            if (shift := room.claim(width * corners, random)) is not None:
                return grown(poses.make(shift[0], shift[1], width))
        return None

    def _least_width_of(self, node: str) -> float:
        vertex = self.graph.vertices[node]
        widths = [float(vertex.window[0] if vertex.window else _USUAL_WINDOW)]
        for link in vertex.links:
            share = 1 if vertex.kind == "or" else self.parameters.placements[f"{node}.{link.name}"].mean[poses.WIDTH]
            widths.append(self._least_width(link.node) / share)
        return max(widths)

    def _rotation_of(self, node: str) -> Degrees | None:
        """Context turns with the object that it surrounds."""
        vertex = self.graph.vertices[node]
        fixed = (link.node for link in vertex.links if link.predicted and not link.rotation)
        return vertex.rotation or next(filter(None, map(self._rotation, fixed)), None)

    def _grow(self, vertex: Vertex, at: Poses, role: str, random: np.random.Generator, turns: bool = False) -> Parse:
        """`role` is the node or its edge's key. If it `turns`, no parent has set its angle."""
        if turns and (span := self._rotation(vertex.name)):
            at = at.copy()
            at[poses.ANGLE] = math.radians(random.uniform(*span))
        if vertex.kind == "or":
            link = vertex.links[random.choice(len(vertex.links), p=vertex.chances)]
            seen_as = poses.compose(at, poses.make(0, 0, hand=-1 if link.mirrored else 1))
            case = self._grow(self.graph.vertices[link.node], seen_as, link.node, random, turns)
            path = f"{link.name}.{case.case}" if case.case else link.name
            parse = attrs.evolve(case, node=vertex.name, label=vertex.label or case.label, case=path)
        else:
            parse = self._plain(vertex, at, random)
        for name, point in (
            self.parameters.keypoints.get(vertex.name, {}) | self.parameters.keypoints.get(role, {})
        ).items():
            parse.keypoints.setdefault(name, tuple(poses.place(at, np.array(point)).tolist()))
        return parse

    def _plain(self, vertex: Vertex, at: Poses, random: np.random.Generator) -> Parse:
        parts, keypoints = {}, dict[str, Point]()
        for link, inside in zip(vertex.links, self._layout(vertex, random), strict=True):
            if (
                not link.optional
                or link.name in (vertex.around.slots if vertex.around else ())
                or random.random() < 0.5
            ):
                key, child = f"{vertex.name}.{link.name}", self.graph.vertices[link.node]
                parts[link.name] = self._grow(child, poses.compose(at, inside), key, random)
                keypoints = parts[link.name].keypoints | keypoints
        aspect, angle = self.parameters.aspects[vertex.name], math.degrees(poses.wrap(at[poses.ANGLE]))
        box, mirrored = tuple(poses.boxes(at, aspect).tolist()), bool(at[poses.HAND] < 0)
        corners: Any = tuple(map(tuple, poses.corners(at, aspect).tolist()))
        return Parse(
            vertex.name, vertex.label, State.SEEN, box, angle, corners, mirrored, 0.0, 1.0, None, parts, keypoints
        )

    def _layout(self, vertex: Vertex, random: np.random.Generator) -> Poses:
        """A pose for each part. Of a few layouts that the placements give, the siblings' relations choose one."""
        layouts = np.empty((_LAYOUTS if vertex.relations else 1, len(vertex.links), 5))
        for k, link in enumerate(vertex.links):
            placement = self.parameters.placements[f"{vertex.name}.{link.name}"]
            errors = (
                _SPREAD * random.normal(size=(len(layouts), 4)).clip(-2, 2) @ np.linalg.cholesky(placement.covariance).T
            )
            errors[:, poses.WIDTH] = np.exp(errors[:, poses.WIDTH])
            layouts[:, k] = poses.compose(placement.mean, poses.make(*errors.T))
            if link.rotation:
                layouts[:, k, poses.ANGLE] = np.radians(random.uniform(*link.rotation, len(layouts)))
        edges = [Edge(vertex.name, link.name, link.node) for link in vertex.links]
        scores = relation_scores(vertex.name, edges, vertex.relations, layouts, self.parameters)[1].sum(axis=1)
        return layouts[np.argmax(scores + random.gumbel(size=len(scores)))]


def _corners(parse: Parse) -> Iterator[Point]:
    yield from parse.corners
    for part in parse.parts.values():
        yield from _corners(part)
