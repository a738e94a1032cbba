"""The kinds of alpha. Each scores an upright, unmirrored window."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from aogruntime.arrays import Bytes, Floats, Ints
from aogruntime.features import Features
from aogruntime.workers import Workers

FOLDS = 5
"""The training images are dealt into so many folds. Fold 0 is the one that is held back, if any is."""


class Found(NamedTuple):
    starts: Ints
    scores: Floats
    work: float
    """The operations that the scan took, in the nanoseconds that they usually take."""


@runtime_checkable
class Terminal(Protocol):
    """A trained window detector. A window is numbered by the flat index of its top left cell. Threads may share it."""

    @property
    def window(self) -> tuple[int, int]:
        """Width and height in pixels."""

    @property
    def features(self) -> Features: ...

    @property
    def smooth(self) -> bool:
        """Its score falls off evenly round the true pose, so a pose can be refined by interpolation."""

    def scan(self, channels: Bytes, threshold: float, early_rejection: bool, sparse: bool = False) -> Found:
        """The windows that score at least `threshold`, and their scores. If `sparse`, every other row will do."""

    def probe(self, channels: Bytes, starts: Ints, bonus: Floats) -> Floats:
        """Scores for the (n, m) windows `starts`.

        Only each row's best by score plus `bonus` (m,) are wanted, so hopeless ones may be given -inf.
        """

    def probe_work(self, windows: int) -> float:
        """The nanoseconds that `probe` usually takes for a row of so many windows."""

    def turned(self, quarters: int, mirrored: bool) -> "Terminal":
        """The detector of objects that are turned clockwise and then mirrored. Only kinds that `turn` have one."""


class Samples(Protocol):
    """What a kind of alpha learns from. Windows are (n, channels, rows, columns)."""

    window: tuple[int, int]
    examples: int
    """How many distinct labelled objects there are to train on."""
    is_part: bool
    """A part is one witness among several, so it is given less effort."""
    random: np.random.Generator
    workers: Workers

    def positives(self, features: Features, count: int, vary: bool = True) -> Bytes:
        """The examples, afresh. With `vary` they are jittered in pose and light, as a scan would meet them."""

    def held_back(self, features: Features, count: int) -> Bytes:
        """Like `positives`, from images that are not trained on."""

    def negatives(self, features: Features, count: int) -> Bytes:
        """Background at random, and for a part also the wrong places beside it."""

    def hard_negatives(self, terminal: Terminal, threshold: float, count: int, effort: float) -> Bytes:
        """Background that scores above `threshold`, the higher the likelier, from a share `effort` of the images."""

    def threshold(self, terminal: Terminal, lowest: float) -> float:
        """The score, at least `lowest`, at which a scan of held-back images raises few enough false alarms."""


class FoldSamples(Protocol):
    """Like `Samples`, but from every image and in the shared channels. Windows come with their folds."""

    examples: int
    random: np.random.Generator
    workers: Workers

    def positives(self, count: int) -> tuple[Bytes, Ints]: ...

    def negatives(self, count: int) -> tuple[Bytes, Ints]: ...

    def hard_negatives(self, terminal: Terminal, threshold: float, count: int, effort: float) -> tuple[Bytes, Ints]: ...


Advance = Callable[[float], None]
"""Reports the share of the work that is done."""
