"""Stand-ins for what a rigid grammar would learn: what it states, and a plain layout for the rest."""

import math

import numpy as np

from aogruntime import poses
from aogruntime.parameters import Parameters, Placement
from aogruntime.plan.terms import relation_key
from aogruntime.plan.training import DEFAULT_PART_WIDTH
from aogruntime.poses import Poses
from aogruntime.structure import AndOrGraph, Link, Vertex

_DEVIATIONS = np.array([0.08, 0.08, 0.06, 0.1])  # As training gives for parts that hardly move.
_KEYPOINT_REACH = 0.31  # In the part's widths. Training would give such a part the size that it has here.
_MOST_ROWS = 4

Spot = tuple[float, float]


def stated_parameters(graph: AndOrGraph) -> Parameters:
    """Aspects, placements, switches and keypoints. There are no detectors."""
    parameters, shapes = Parameters(), dict[str, float]()
    for name in graph.below(graph.roots):
        vertex = graph.vertices[name]
        if vertex.window and len(vertex.window) == 2:
            shapes.setdefault(name, vertex.window[1] / vertex.window[0])
        for link in vertex.links:
            if link.size and len(link.size) == 2:
                shapes.setdefault(link.node, link.size[1] / link.size[0])
            elif vertex.kind == "or" and name in shapes:
                shapes.setdefault(link.node, shapes[name])

    def visit(vertex: Vertex) -> None:
        if vertex.geometric or vertex.name in parameters.aspects:
            return
        for link in vertex.links:
            visit(graph.vertices[link.node])
        parameters.aspects[vertex.name] = shapes.get(vertex.name, 1.0)
        if vertex.axis:
            parameters.keypoints[vertex.name] = dict(zip(vertex.axis, ((-0.3, 0.0), (0.3, 0.0)), strict=True))
        if vertex.kind == "or":
            parameters.aspects[vertex.name] = parameters.aspects[vertex.links[0].node]
            parameters.switches[vertex.name] = {
                link.name: p for link, p in zip(vertex.links, vertex.chances, strict=True)
            }
        elif vertex.links:
            _place_parts(vertex, parameters)

    for each in graph.vertices.values():
        visit(each)
    return parameters


def _place_parts(vertex: Vertex, parameters: Parameters) -> None:
    means = _surrounded(vertex, parameters)
    marks = dict(parameters.keypoints.get(vertex.name, {}))
    links = [link for link in vertex.links if link.name not in means]
    # A part that only spans others' keypoints lies among those, so it comes after them and needs no place of its own.
    ordered, marked, free = sorted(links, key=lambda link: len(link.keypoints)), set(marks), set[str]()
    for link in ordered:
        if link.at is None and not (link.keypoints and marked.issuperset(link.keypoints)):
            free.add(link.name)
        marked.update(link.keypoints)
    spots, width = _rows([link for link in links if link.name in free], parameters.aspects[vertex.name])
    for link in ordered:
        x, y = link.at or spots.get(link.name) or np.mean([marks[name] for name in link.keypoints], axis=0)
        angle = math.radians(sum(link.rotation or (0, 0)) / 2)
        mean = means[link.name] = poses.make(
            x, y, link.size[0] if link.size else width, angle, -1 if link.mirrored else 1
        )
        count = len(link.keypoints)
        ring = _KEYPOINT_REACH * (count > 1) * -np.exp(2j * np.pi * np.arange(count) / max(count, 1))
        for name, point in zip(link.keypoints, ring, strict=True):
            marks.setdefault(name, tuple(poses.place(mean, np.array([point.real, point.imag]))))
        inside = {name: tuple(poses.relative(mean, poses.make(*marks[name]))[:2].tolist()) for name in link.keypoints}
        parameters.keypoints[f"{vertex.name}.{link.name}"] = inside
    covariance = np.diag(_DEVIATIONS**2)
    for slot, mean in means.items():
        parameters.placements[f"{vertex.name}.{slot}"] = Placement(mean, covariance)
    for a, b in vertex.relations:
        parameters.placements[relation_key(vertex.name, (a, b))] = Placement(
            poses.relative(means[a], means[b]), 4 * covariance
        )


def _surrounded(vertex: Vertex, parameters: Parameters) -> dict[str, Poses]:
    """The parts that `around` names, side by side. They give the node its shape."""
    if not (around := vertex.around):
        return {}
    links = [link for link in vertex.links if link.name in around.slots]
    extent = 1.2 * len(links) - 0.2
    parameters.aspects[vertex.name] = max(parameters.aspects[link.node] for link in links) / extent
    frame = poses.make(extent * (0.5 + around.shift[0]), extent * around.shift[1], extent * around.scale)
    return {
        link.name: poses.relative(frame, poses.make(0.5 + 1.2 * k, 0, hand=-1 if link.mirrored else 1))
        for k, link in enumerate(links)
    }


def _rows(links: list[Link], aspect: float) -> tuple[dict[str, Spot], float]:
    """A place for each part, from the top down, and a width that suits. A part and its mirror image share a row."""
    rows: list[list[Link]] = []
    for link in links:
        twins = [
            row for row in rows if len(row) == 1 and (row[0].node, row[0].mirrored) == (link.node, not link.mirrored)
        ]
        if twins:
            twins[0].append(link)
        else:
            rows.append([link])
    if len(rows) > _MOST_ROWS:
        across = math.ceil(math.sqrt(len(links)))
        rows = [links[first : first + across] for first in range(0, len(links), across)]
    spots = {
        link.name: (0.88 * ((k + 0.5) / len(row) - 0.5), 0.84 * aspect * ((down + 0.5) / len(rows) - 0.5))
        for down, row in enumerate(rows)
        for k, link in enumerate(row)
    }
    return spots, min((DEFAULT_PART_WIDTH, *(0.9 / max(len(row), len(rows) / aspect) for row in rows)))
