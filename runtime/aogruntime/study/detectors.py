"""Small detectors that learn from isolated patches and nothing else, to compare nodes and sizes fairly."""

import numpy as np

from aogruntime.arrays import Bytes, Floats, Mask
from aogruntime.features import Features
from aogruntime.features.patches import Patches
from aogruntime.study import isolating
from aogruntime.study.design import KINDS
from aogruntime.study.material import Specimens, Split, Subject
from aogruntime.terminals import Terminal
from aogruntime.terminals.kinds import trainer
from aogruntime.workers import SERIAL

_POSITIVES, _NEGATIVES = 4, 20  # Times the design's samples.
_WINDOW = 28  # Smaller patches are enlarged towards this, by up to two, to make room for the filters.


def lessons(subject: Subject) -> Specimens:
    samples = subject.material.design.samples
    return subject.specimens(Split.TRAIN, _POSITIVES * samples, _NEGATIVES * samples)


def fit(kind: str, tiles: Bytes, specimens: Specimens, random: np.random.Generator) -> Terminal:
    samples = _TileSamples(tiles, specimens.true, specimens.examples, random)
    return trainer(kind)(samples, lambda _: None, **KINDS[kind])[0]


def score(terminal: Terminal, tiles: Bytes) -> Floats:
    return _score_windows(terminal, _windows(terminal.features, terminal.window, tiles))


def _windows(features: Features, window: tuple[int, int], tiles: Bytes) -> Bytes:
    patches = Patches(features, window)
    return np.concatenate([patches.windows(patches.cut(each.picture, each.at)) for each in isolating.sheets(tiles)])


def _score_windows(terminal: Terminal, windows: Bytes) -> Floats:
    count, depth, rows, columns = windows.shape
    channels = np.ascontiguousarray(windows.transpose(1, 2, 0, 3)).reshape(depth, rows, count * columns)
    return terminal.probe(channels, np.arange(count)[:, None] * columns, np.zeros(1))[:, 0]


class _TileSamples:
    """`Samples` from a fixed stock of tiles. The detector never scans, so it needs no threshold or floors."""

    is_part, workers = False, SERIAL

    def __init__(self, tiles: Bytes, true: Mask, examples: int, random: np.random.Generator) -> None:
        self.examples, self.random = examples, random
        self._on, self._off = tiles[true], tiles[~true]
        height, width = tiles.shape[1:]
        zoom = float(np.clip(_WINDOW / (width * height) ** 0.5, 1, 2))
        self.window = max(2 * round(zoom * width / 2), 8), max(2 * round(zoom * height / 2), 8)
        self._positives: dict[tuple[Features, int], Bytes] = {}
        self._stock: Bytes | None = None
        self._unused = np.ones(len(self._off), bool)

    def positives(self, features: Features, count: int, vary: bool = True) -> Bytes:
        if (features, count) not in self._positives:
            self._positives[features, count] = _windows(features, self.window, self._on[:count])
        return self._positives[features, count]

    def held_back(self, features: Features, count: int) -> Bytes:
        return _windows(features, self.window, self._on[: min(count, 20)])

    def negatives(self, features: Features, count: int) -> Bytes:
        count = min(count, len(self._off) // 4 + 1)
        self._unused[:count] = False
        return _windows(features, self.window, self._off[:count])

    def hard_negatives(self, terminal: Terminal, threshold: float, count: int, effort: float) -> Bytes:
        if self._stock is None:
            self._stock = _windows(terminal.features, self.window, self._off)
        ranking = np.argsort(-_score_windows(terminal, self._stock), kind="stable")
        chosen = ranking[self._unused[ranking]][: min(count, len(ranking) // 10 + 1)]
        self._unused[chosen] = False
        return self._stock[chosen]

    def threshold(self, terminal: Terminal, lowest: float) -> float:
        return lowest
