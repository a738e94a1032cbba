"""Laying out an acyclic graph in layers, after Sugiyama: few crossings, and parents over their children."""

import graphlib
import itertools
from collections import defaultdict
from collections.abc import Hashable
from statistics import fmean

from attrs import frozen

from aogruntime.drawing.svg import Piece, tag

_ACROSS, _DOWN = 22.0, 44.0
_LANE = 8.0  # The room for an edge that passes through a layer.
_SWEEPS = 6


@frozen
class Port:
    """Where an edge leaves the bottom of a block."""

    x: float
    y: float
    child: str
    arrow: str | None = None
    """The colour of an edge with an arrowhead."""


@frozen
class Block:
    piece: Piece
    inlet: float
    """Where edges arrive at its top."""
    ports: tuple[Port, ...] = ()


def _depths(blocks: dict[str, Block]) -> dict[str, int]:
    children = {name: [port.child for port in block.ports] for name, block in blocks.items()}
    depths = dict.fromkeys(blocks, 0)
    for name in reversed(list(graphlib.TopologicalSorter(children).static_order())):
        for child in children[name]:
            depths[child] = max(depths[child], depths[name] + 1)
    return depths


def least_width(blocks: dict[str, Block]) -> float:
    widths = defaultdict[int, float](float)
    for name, depth in _depths(blocks).items():
        widths[depth] += blocks[name].piece.width + _ACROSS
    return max(widths.values())


def arranged(blocks: dict[str, Block], ink: str) -> Piece:
    layout = _Layout(blocks)
    for sweep in range(_SWEEPS):
        for layer in layout.layers:
            layout.settle(layer, layout.above, reorder=sweep < _SWEEPS - 2)
        for layer in reversed(layout.layers):
            layout.settle(layer, layout.below, reorder=0 < sweep < _SWEEPS - 2)
    left = min(layout.x.values())
    x = {item: place - left for item, place in layout.x.items()}
    heights = [max(blocks[item].piece.height for item in layer if isinstance(item, str)) for layer in layout.layers]
    tops = [0.0, *itertools.accumulate(height + _DOWN for height in heights)]
    edges = []
    for name, block in blocks.items():
        for port in block.ports:
            depth, here = layout.depths[name], x[name] + port.x
            path = f"M{here:.1f} {tops[depth] + port.y:.1f}"
            for level in range(depth + 1, layout.depths[port.child] + 1):
                item, inlet = layout.entry(port.child, level)
                start, there = tops[level] - _DOWN, x[item] + inlet
                middle = start + _DOWN / 2 - 4
                path += (
                    f"V{start:.1f}C{here:.1f} {middle:.1f} {there:.1f} {middle:.1f} {there:.1f} {tops[level] - 7:.1f}v7"
                )
                here = there
            edges.append(tag("path", d=path, stroke=port.arrow or ink, stroke_width=1.2))
            if port.arrow:
                edges.append(tag("path", d=f"M{here:.1f} {tops[level]:.1f}l-4 -8h8z", fill=port.arrow))
    placed = (block.piece.at(x[name], tops[layout.depths[name]]) for name, block in blocks.items())
    return Piece(max(x[item] + layout.widths[item] for item in x), tops[-1] - _DOWN, "\n".join((*edges, *placed)))


Ties = dict[Hashable, list[tuple[Hashable, float]]]
"""For each item, its neighbours, each with how far right of it the item would have to be for an upright edge."""


class _Layout:
    """An item is a block's name, or a lane: a block's name and a layer above it. Edges to one block share lanes."""

    def __init__(self, blocks: dict[str, Block]) -> None:
        self.blocks, self.depths = blocks, _depths(blocks)
        self.layers: list[list[Hashable]] = [[] for _ in range(max(self.depths.values()) + 1)]
        self.widths: dict[Hashable, float] = {}
        self.x: dict[Hashable, float] = {}
        self.above: Ties = defaultdict(list)
        self.below: Ties = defaultdict(list)
        for name, block in blocks.items():
            self._add(name, self.depths[name], block.piece.width)
        for name, block in blocks.items():
            for port in block.ports:
                upper: Hashable = name
                outlet = port.x
                for level in range(self.depths[name] + 1, self.depths[port.child] + 1):
                    lower, inlet = self.entry(port.child, level)
                    self._add(lower, level, _LANE)
                    self.above[lower].append((upper, outlet - inlet))
                    self.below[upper].append((lower, inlet - outlet))
                    upper, outlet = lower, inlet

    def entry(self, name: str, level: int) -> tuple[Hashable, float]:
        return (name, self.blocks[name].inlet) if level == self.depths[name] else ((name, level), _LANE / 2)

    def _add(self, item: Hashable, level: int, width: float) -> None:
        if item not in self.widths:
            self.widths[item], self.x[item] = width, 0.0
            self.layers[level].append(item)

    def settle(self, layer: list[Hashable], ties: Ties, reorder: bool) -> None:
        """Move each item as near to its neighbours as the others leave room for: an isotonic regression."""
        wish = {
            item: fmean(self.x[other] + shift for other, shift in ties[item]) if ties[item] else self.x[item]
            for item in layer
        }
        if reorder and any(ties[item] for item in layer):
            layer.sort(key=lambda item: wish[item] + (self.blocks[item].inlet if isinstance(item, str) else 0))
        starts = [0.0, *itertools.accumulate(self.widths[item] + _ACROSS for item in layer)]
        runs: list[tuple[float, int]] = []  # Items that touch: the sum of the shifts that they wish, and their count.
        for item, start in zip(layer, starts, strict=False):
            total, count = wish[item] - start, 1
            while runs and runs[-1][0] / runs[-1][1] > total / count:
                before = runs.pop()
                total, count = total + before[0], count + before[1]
            runs.append((total, count))
        shifts = (total / count for total, count in runs for _ in range(count))
        self.x.update((item, start + shift) for item, start, shift in zip(layer, starts, shifts, strict=False))
