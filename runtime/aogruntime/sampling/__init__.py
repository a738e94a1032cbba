"""Random parse graphs of a grammar or a model, rendered as pictures."""

from collections.abc import Iterator

import numpy as np
from attrs import field, frozen
from PIL import Image

from aogruntime.errors import AogError
from aogruntime.graphs import Parse
from aogruntime.parameters import Parameters
from aogruntime.plan import Plan
from aogruntime.sampling.geometric import GeometricSampler
from aogruntime.sampling.painting import Painter
from aogruntime.sampling.rigid import RigidSampler
from aogruntime.sampling.room import Room
from aogruntime.sampling.stated import stated_parameters
from aogruntime.structure import AndOrGraph

LEAST_SIDE, MOST_SIDE = 64, 4096
MOST_OBJECTS = 100


@frozen
class Sample:
    image: Image.Image
    objects: list[Parse] = field(repr=lambda objects: repr([each.summary for each in objects]))
    """The `find` nodes in it. Their scores mean nothing."""
    graphs: list[Parse] = field(repr=False)
    """All that was drawn, from the outermost context down."""

    def _repr_png_(self) -> bytes | None:
        from aogruntime.drawing.parses import draw

        return draw(self.image, self.objects)._repr_png_()


class Sampler:
    """`learned` is a model's parameters. Without them, what the grammar leaves open is made up."""

    def __init__(
        self, graph: AndOrGraph, plan: Plan, learned: Parameters | None, size: tuple[int, int], objects: int
    ) -> None:
        if not all(LEAST_SIDE <= side <= MOST_SIDE for side in size):
            raise AogError(f"a sample's sides are from {LEAST_SIDE} to {MOST_SIDE} pixels, not {size[0]} x {size[1]}")
        if not 0 <= objects <= MOST_OBJECTS:
            raise AogError(f"a sample holds from 0 to {MOST_OBJECTS} objects, not {objects}")
        parameters = learned or stated_parameters(graph)
        self.graph, self.size, self.objects = graph, size, objects
        self._rigid, self._painter = RigidSampler(graph, parameters), Painter(graph, parameters)
        self._geometric = GeometricSampler(graph, plan, parameters, size)
        # A rigid object is drawn in its context, since that must be trained too.
        contexts = (
            root
            for root in graph.roots
            if not graph.vertices[root].geometric and not set(graph.finds).isdisjoint(graph.below([root]))
        )
        figures = (name for name in graph.finds if graph.vertices[name].geometric)
        self._tops = list(dict.fromkeys((*contexts, *figures)))

    def sample(self, seed: int, number: int) -> Sample:
        """Each number has its own random stream, so a longer run begins with the pictures of a shorter one."""
        random, room, graphs = np.random.default_rng([seed, number]), Room(self.size), []
        for k in range(self.objects):
            top = self._tops[(number + k) % len(self._tops)]
            sampler = self._geometric if self.graph.vertices[top].geometric else self._rigid
            if drawn := sampler.sample(top, room, random):
                graphs.append(drawn)
        found = [each for drawn in graphs for each in self._found(drawn)]
        return Sample(self._painter.paint(graphs, room, random), found, graphs)

    def _found(self, parse: Parse) -> Iterator[Parse]:
        if any(vertex.name in self.graph.finds for vertex in self.graph.taken(parse.node, parse.case)):
            yield parse
        for part in parse.parts.values():
            yield from self._found(part)
