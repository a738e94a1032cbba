"""Models of drafted grammars, with no training: the toy robot's detectors, in the places that the draft states."""

import itertools

import attrs
import numpy as np
from hypothesis import strategies as st

import aogdsl
import toys
from aogdsl.pictures import written_graph
from aogruntime.parameters import Weights, processes_key
from aogruntime.plan.terms import PROCESS_SUBSETS
from aogruntime.record import Record
from aogruntime.sampling.stated import stated_parameters
from properties import drafts

PLAIN_SUM = Weights(np.zeros(1), np.ones((1, 4)), np.zeros((1, 4)), np.zeros(1))
SIZE = 190, 170
QUICK_TURNS = "", "", "rotation -15deg..15deg", "rotation 0deg..60deg"

grammars = drafts.grammars(turns=QUICK_TURNS, alphas=drafts.SCANNED)
rigid = drafts.rigid(turns=QUICK_TURNS, alphas=drafts.SCANNED)
seeds = st.integers(0, 1000)


class Maker:
    def __init__(self, robot):
        self.robot = robot

    def __repr__(self):
        return "maker"  # A failing example would print the whole model.

    def model(self, draft, naive=False):
        grammar, trained = draft.load(), self.robot.parameters.detectors
        graph, vertices = written_graph(grammar), {}
        leaves, detectors = itertools.cycle(("Eye", "Mouth")), {}
        for name, vertex in sorted(graph.vertices.items()):
            if vertex.alpha not in (None, "external") and not vertex.geometric:
                detectors[name] = trained["Robot" if vertex.around else "Head" if vertex.links else next(leaves)]
            vertices[name] = attrs.evolve(vertex, window=detectors[name].terminal.window if name in detectors else None)
        parameters = attrs.evolve(
            stated_parameters(attrs.evolve(graph, vertices=vertices)),
            detectors=detectors,
            weights={name: {processes_key(each): PLAIN_SUM for each in PROCESS_SUBSETS} for name in draft.finds},
        )
        return aogdsl.Model(aogdsl.compile(grammar, naive=naive), parameters, Record(0, ()))

    def picture(self, draft, seed):
        """Instances of the rigid half, beside random strokes for the geometric half."""
        finds = [name for name in draft.finds if not draft.is_geometric(name)]
        halves = [toys.drawing(strokes(seed, 7), size=(150, SIZE[1]))] * (finds != draft.finds)
        if finds:
            halves.append(aogdsl.sample(self.model(attrs.evolve(draft, finds=finds)), seed=seed, size=SIZE)[0].image)
        return np.hstack(halves)


def strokes(seed, count):
    """Random segments, as (count, 2) complex numbers."""
    return np.random.default_rng(seed).uniform(15, 135, (count, 2, 2)) @ (1, 1j)


def walk(parse):
    """The parse, its parts and its context, to any depth."""
    yield parse
    for each in (*parse.parts.values(), *filter(None, [parse.context])):
        yield from walk(each)
