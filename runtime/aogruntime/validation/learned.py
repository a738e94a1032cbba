"""The ranges of what is learned. They are far wider than training needs. Each class checks its own shapes."""

import numpy as np

from aogruntime import poses
from aogruntime.parameters import Detector, Parameters, Placement
from aogruntime.plan.limits import MAX_TERMS
from aogruntime.scorers import Scorer
from aogruntime.terminals.active_basis.template import ActiveBasis
from aogruntime.terminals.template.filter import Template
from aogruntime.validation.demands import demand, demand_within

_TINY, _HUGE = 1e-15, 1e15


def check_ranges(parameters: Parameters) -> None:
    for aspect in parameters.aspects.values():
        demand_within(1e-4, aspect, 1e4, "a node's height over its width")
    for detector in parameters.detectors.values():
        _check_detector(detector)
    for placement in parameters.placements.values():
        _check_placement(placement)
    for chance in (chance for cases in parameters.switches.values() for chance in cases.values()):
        demand_within(_TINY, chance, 1, "a case's probability")
    for weights in (each for by_processes in parameters.weights.values() for each in by_processes.values()):
        demand(weights.log_widths.ndim == 1 and len(weights.log_widths) <= 64, "the weights' sizes are no short list")
    for scorer in parameters.scorers.values():
        _check_scorer(scorer)
    for patch in parameters.patches.values():
        demand_within(1, len(patch.prototypes), 100, "the number of a patch's prototypes")
        demand_within(2, patch.prototypes.shape[1], MAX_TERMS, "the number of a prototype's corners")
    for convention in parameters.conventions.values():
        demand(min(convention.box or (0,)) >= 0, "a label's box has a negative side")


def _check_detector(detector: Detector) -> None:
    terminal = detector.terminal
    for side in terminal.window:
        demand_within(4, side, 2048, "the side of a detector's window")
    demand_within(0, terminal.window[0] * terminal.window[1], 512**2, "the area of a detector's window")
    demand_within(_TINY, detector.slope, _HUGE, "a detector's slope")
    if isinstance(terminal, Template):
        demand_within(_TINY**2, terminal.unit, _HUGE, "a template's unit")
    if isinstance(terminal, ActiveBasis):
        demand(terminal.elements.dtype.kind == "i", "an active basis's elements are not whole numbers")
        demand_within(1, len(terminal.elements), 500, "the number of an active basis's elements")
        demand_within(1, terminal.orientations, 32, "the number of an active basis's orientations")


def _check_placement(placement: Placement) -> None:
    mean, covariance = placement.mean, placement.covariance
    demand(mean.dtype == covariance.dtype == np.float64, "a placement's arrays have the wrong type")
    demand(abs(mean[poses.HAND]) == 1, "a placement is neither mirrored nor unmirrored")
    demand_within(1e-4, mean[poses.WIDTH], 1e4, "a part's relative width")
    demand_within(0, np.abs(mean).max(), 1e6, "a part's relative place")
    demand(np.abs(covariance - covariance.T).max() < 1e-9, "a placement's covariance is not symmetric")
    for variance in np.linalg.eigvalsh(covariance)[[0, -1]]:
        demand_within(1e-8, variance, 1e6, "a placement's variance")


def _check_scorer(scorer: Scorer) -> None:
    for weight in scorer.weights.values():
        demand_within(-1e6, weight, 1e6, "a part's weight")
    for curve in scorer.curves.values():
        rises = len(curve.knots) <= 1000 and (curve.knots[1:] - curve.knots[:-1] > _TINY**2).all()
        demand(rises, "a curve's knots are no short, rising list")
