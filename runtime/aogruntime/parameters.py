"""What training learns. Everything is keyed by node or edge, not by step, so any plan of the grammar can use it."""

import functools

import numpy as np
from attrs import Factory, frozen

from aogruntime import poses
from aogruntime.arrays import Array, Floats
from aogruntime.plan.kinds import PER_OCTAVE
from aogruntime.plan.schedule import Ladder
from aogruntime.plan.terms import PROCESSES, Process
from aogruntime.poses import Poses
from aogruntime.scorers import Convention, Mix, Scorer
from aogruntime.terminals import Terminal
from aogruntime.terminals.network.network import Network
from aogruntime.terminals.patch import Patch

ALPHA, PARTS, RELATIONS, GAMMA = range(4)
TERM_PROCESSES: tuple[Process, ...] = ("alpha", "beta", "beta", "gamma")
"""A score has four terms, of which two make up beta."""
DOUBT = -4.0


@frozen(eq=False)
class Detector:
    terminal: Terminal
    threshold: float
    """The raw score from which a scan proposes."""
    slope: float = 1.0
    offset: float = 0.0
    network: Network | None = None
    """If there is one, it does all the probing, and `terminal` only scans."""
    per_octave: int = PER_OCTAVE
    """The levels of the pyramid that it scans."""

    def __attrs_post_init__(self) -> None:
        if not 1 <= self.per_octave <= 2 * PER_OCTAVE:
            raise ValueError("a detector has too few or too many levels to the octave")
        if self.network and self.network.window != self.terminal.window:
            raise ValueError("a network's window is not that of its trees")

    @property
    def ladder(self) -> Ladder:
        return Ladder(self.terminal.window[0], self.per_octave)

    @property
    def bears_hiding(self) -> bool:
        """Its score is to be believed when some of the node is covered or outside the picture."""
        return self.terminal.smooth or self.network is not None

    def log_ratio(self, raw: Floats) -> Floats:
        """How much likelier the score is on the node than on background (eq. 18)."""
        return self.slope * raw + self.offset


@frozen(eq=False)
class Placement:
    """A Gaussian on one pose in the frame of another (eq. 37-39 and 50).

    The covariance is over x, y, log width and angle, in the frame of the mean, so it is free of the image's scale.
    """

    mean: Array
    covariance: Array

    def __attrs_post_init__(self) -> None:
        if (self.mean.shape, self.covariance.shape) != ((5,), (4, 4)) or self.mean[poses.WIDTH] <= 0:
            raise ValueError("a placement is not a pose with its covariance")
        if np.linalg.eigvalsh(self.covariance).min() <= 0:
            raise ValueError("a placement's covariance is not positive")

    @functools.cached_property
    def deviations(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    @functools.cached_property
    def _precision(self) -> Floats:
        return np.linalg.inv(self.covariance)

    def penalty(self, offsets: Poses) -> Floats:
        """The log density of poses, given in the mean's frame, less that at the mean (eq. 43)."""
        errors = as_errors(offsets)
        penalty: Floats = -0.5 * (errors @ self._precision * errors).sum(axis=-1)
        return penalty

    @functools.cached_property
    def inverse(self) -> "Placement":
        """The frame as seen from the pose."""
        return Placement(poses.invert(self.mean), seen_from(poses.invert(self.mean), self.covariance))


def as_errors(offsets: Poses) -> Floats:
    errors = offsets[..., :4].copy()
    errors[..., poses.WIDTH] = np.log(errors[..., poses.WIDTH])
    return errors


def seen_from(inner: Poses, covariance: Floats) -> Floats:
    """A frame's covariance of x, y, log width and angle, in the units of a pose inside it."""
    axes = poses.relative(inner * (0, 0, 1, 1, 1), poses.make((1, 0), (0, 1)))[:, :2]
    change = np.eye(4)
    change[:2, :2] = axes.T
    return change @ covariance @ change.T


@frozen(eq=False)
class Weights:
    """How a node's terms add up to its log odds, at some object sizes. Between them, values are interpolated."""

    log_widths: Array
    """(sizes,)"""
    weights: Array
    """(sizes, terms), never negative."""
    neutral: Array
    """(sizes, terms): the value at which a term speaks neither for a proposal nor against it."""
    prior: Array
    """(sizes,)"""
    company: tuple[float, float] = (0.0, 0.0)
    """What the prior gains for each unit of `company_of`, and what it gains without any."""
    doubt: float = DOUBT
    """How far below `neutral` each check can fall. None has a veto: the whole, or the context, may just be hidden."""

    def __attrs_post_init__(self) -> None:
        table = len(self.log_widths), len(TERM_PROCESSES)
        if (self.weights.shape, self.neutral.shape, self.prior.shape) != (table, table, table[:1]) or not table[0]:
            raise ValueError("the weights' arrays do not fit together")


def interpolation(log_widths: Floats, widths: Floats) -> Floats:
    """(widths, sizes): how much each tabulated size counts for each width."""
    sizes = np.arange(len(log_widths))
    return np.maximum(1 - np.abs(np.interp(np.log(widths), log_widths, sizes)[:, None] - sizes), 0)


def processes_key(processes: frozenset[Process]) -> str:
    return "+".join(process for process in PROCESSES if process in processes)


ALL_PROCESSES = processes_key(frozenset(PROCESSES))


@frozen(eq=False)
class Parameters:
    aspects: dict[str, float] = Factory(dict)
    """Each node's height over its width."""
    detectors: dict[str, Detector] = Factory(dict)
    placements: dict[str, Placement] = Factory(dict)
    """By the key of a decomposition edge or of a relation."""
    switches: dict[str, dict[str, float]] = Factory(dict)
    keypoints: dict[str, dict[str, tuple[float, float]]] = Factory(dict)
    """By node or edge: where each of its keypoints lies in its frame."""
    keypoint_order: dict[str, tuple[str, ...]] = Factory(dict)
    """By label, as the training labels list them."""
    category_ids: dict[str, int | str] = Factory(dict)
    weights: dict[str, dict[str, Weights]] = Factory(dict)
    """By `find` node, then by the `processes_key` of the processes that run."""
    boxes: dict[str, Array] = Factory(dict)
    """By `find` node or case: the coefficients that correct its box."""
    scorers: dict[str, Scorer] = Factory(dict)
    """From here on, for geometric nodes."""
    patches: dict[str, Patch] = Factory(dict)
    mixes: dict[str, dict[str, Mix]] = Factory(dict)
    """Keyed like `weights`. A node without them is uncalibrated."""
    conventions: dict[str, Convention] = Factory(dict)
