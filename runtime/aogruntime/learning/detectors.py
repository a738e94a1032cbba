"""FitAlpha: train a node's detector, and turn its scores into log ratios on images that it has not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from aogruntime import poses
from aogruntime.arrays import Floats
from aogruntime.inference import probing
from aogruntime.learning.folds import Folded
from aogruntime.learning.lessons import fit_network
from aogruntime.learning.logistic import fit_logistic
from aogruntime.learning.samples import NodeSamples, Sites
from aogruntime.learning.scenes import Scenes
from aogruntime.parameters import Detector
from aogruntime.plan.kinds import KINDS, MANY_EXAMPLES
from aogruntime.plan.training import FitAlpha
from aogruntime.terminals import Advance, Terminal
from aogruntime.terminals.kinds import trainer
from aogruntime.terminals.template import fitting as template
from aogruntime.workers import SERIAL, Workers

_PROBES = 1500
_FOLDED_PROBES = 300
_USUAL_LOG_RATIO = 7.0, 3.0  # The slope and offset of a score whose margins are at -1 and 1.
_SEPARATION = 12.0  # In log ratio, from the median of background to that of examples.
_PER_DEVIATION = 2.5  # For a template: the log ratio for each standard deviation between those medians.
_PROPOSAL_MARGIN = 0.75  # How far a scan reaches from the median of examples towards that of background.
_PART_SIDE = 0.6  # Of an object's window. A part holds less detail, and must be seen in small objects.
_SMALL_EXAMPLES = 0.1  # A window is no larger than the examples, but for this share of them.
_THRESHOLD_MEGAPIXELS = 2
_SCOUT_TREES, _PART_SCOUT_TREES = 240, 128


class Fitted(NamedTuple):
    detector: Detector
    examples: int
    """How many it learned from."""
    unseen: dict[int, Detector]
    """By fold, a detector like it that did not learn from that fold."""
    false_alarms: Sites = Sites.join([])
    """Those of a network, which its parts should learn to refute."""


def kind_for(step: FitAlpha, scenes: Scenes) -> str:
    return step.kind or ("network" if len(scenes.examples(step.node)) >= MANY_EXAMPLES else "template")


def window_for(step: FitAlpha, aspect: float, scenes: Scenes, widths: Sequence[float] = ()) -> tuple[int, int]:
    """One number is the width, and the height follows the examples' shape. Sides hold whole cells.

    A template without a size is no larger than the examples, or than places of these other `widths`.
    """
    kind = KINDS[kind_for(step, scenes)]
    width = step.size[0] if step.size else kind.side / aspect**0.5
    if kind.folded and not step.size:
        small = np.quantile(
            [*widths, *(example.pose[poses.WIDTH] for _, example in scenes.examples(step.node))], _SMALL_EXAMPLES
        )
        width = max(min(width * (_PART_SIDE if step.is_part else 1), 0.9 * small), kind.least_side / aspect**0.5)
    height = step.size[1] if step.size and len(step.size) == 2 else width * aspect
    cols, rows = (max(int(side / kind.cell + 0.5), 8 // kind.cell) for side in (width, height))
    return cols * kind.cell, rows * kind.cell


def fit_alpha(
    step: FitAlpha,
    aspect: float,
    scenes: Scenes,
    random: np.random.Generator,
    workers: Workers,
    advance: Advance,
    lures: Sequence[Sites] = (),
) -> Fitted:
    """`lures` are where the node's parents expect it in their own false alarms."""
    kind, window = kind_for(step, scenes), window_for(step, aspect, scenes)
    step = attrs.evolve(step, kind=kind)
    if KINDS[kind].folded:
        # Prints would only blur a linear filter.
        samples = NodeSamples(step, window, scenes.unaltered(), random, workers, hold_back=False)
        return _fit_by_folds(Folded(samples), advance, step.options)
    samples = NodeSamples(step, window, scenes, random, workers)
    if kind != "network":
        detector = _calibrated(samples, *trainer(kind)(samples, advance, **step.options))
        return Fitted(detector, samples.examples, {0: detector})
    trees = step.options.get("trees", _PART_SCOUT_TREES if step.is_part else _SCOUT_TREES)
    scout = _calibrated(samples, *trainer("boosted")(samples, lambda done: advance(0.3 * done), trees=trees))
    samples = NodeSamples(step, window, scenes, random, workers, smallest=probing.SMALLEST_VISIBLE)
    network, false_alarms = fit_network(
        samples,
        scout.terminal,
        samples.background_among(Sites.join(list(lures))),
        lambda done: advance(0.3 + 0.7 * done),
        step.options.get("patches"),
    )
    if step.is_part:
        # It learned against the hardest lookalikes. But what hides a part is anything at all, so that is its rival.
        offset = _offset(*_held_back_scores(samples, Detector(scout.terminal, 0.0, network=network)), 1.0)
        network = network.raised(offset)
    detector = attrs.evolve(scout, network=network)
    return Fitted(detector, samples.examples, {0: detector}, false_alarms)


def _calibrated(samples: NodeSamples, terminal: Terminal, threshold: float) -> Detector:
    slope, offset = _log_ratio(*_held_back_scores(samples, Detector(terminal, 0.0)))
    return attrs.evolve(samples.detector(terminal, threshold), slope=slope, offset=offset)


def _held_back_scores(samples: NodeSamples, detector: Detector) -> tuple[Floats, Floats]:
    """On the node's examples, and on background."""
    on = _probed(samples, samples.draw(True, _PROBES), [detector])
    return on, _probed(samples, samples.background(_PROBES, held_back=True), [detector])


def _fit_by_folds(folded: Folded, advance: Advance, options: dict[str, int]) -> Fitted:
    samples = folded.samples
    terminal, copies = template.fit(folded, advance, **options)
    rough = [Detector(copy, 0.0, *_USUAL_LOG_RATIO) for copy in copies]
    on = _probed(samples, samples.draw(False, _FOLDED_PROBES), rough)
    off_node = _probed(samples, samples.background(_FOLDED_PROBES), rough)
    # With so few examples some nodes are told from background far less surely than others, and count for less.
    deviations = (np.median(on) - np.median(off_node)) / np.sqrt((on.var() + off_node.var()) / 2 + 1e-9)
    separation = float(np.clip(_PER_DEVIATION * deviations, 4, 1.25 * _SEPARATION))
    slope, offset = _log_ratio(on, off_node, separation)
    lowest = float(np.median(on) - _PROPOSAL_MARGIN * separation / slope)
    detector = Detector(terminal, samples.threshold(terminal, lowest, _THRESHOLD_MEGAPIXELS), slope, offset)
    unseen = {fold: attrs.evolve(detector, terminal=copy) for fold, copy in enumerate(copies)}
    return Fitted(detector, samples.examples, unseen)


def _probed(samples: NodeSamples, sites: Sites, detectors: Sequence[Detector]) -> Floats:
    """Raw scores near the sites. A lone detector serves every fold."""
    spread = probing.scan_spread(detectors[0], pixels=2.5)

    def in_scene(index: int) -> Floats:
        scene = samples.scenes.all[index]
        at, detector = sites.poses[sites.scenes == index], detectors[scene.fold % len(detectors)]
        ratios = probing.probe(samples.scenes.picture(scene), detector, at, spread, SERIAL)[1]
        return (ratios - detector.offset) / detector.slope

    return np.concatenate(samples.workers.map(in_scene, np.unique(sites.scenes).tolist()))


def _log_ratio(on: Floats, off_node: Floats, separation: float = _SEPARATION) -> tuple[float, float]:
    """The slope and the offset. The classes seldom overlap, so a free fit would be far too sure: the slope is set."""
    spread = float(np.concatenate([on, off_node]).std())
    slope = separation / max(float(np.median(on) - np.median(off_node)), 1e-3 * spread, 1e-6)
    return slope, _offset(on, off_node, slope)


def _offset(on: Floats, off_node: Floats, slope: float) -> float:
    scores, truth = np.concatenate([on, off_node]), np.arange(len(on) + len(off_node)) < len(on)
    balance = np.where(truth, 1 / len(on), 1 / len(off_node))
    return float(fit_logistic(np.ones((len(scores), 1)), truth, balance * len(scores), offset=slope * scores)[0])
