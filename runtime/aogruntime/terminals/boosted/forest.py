"""Boosted trees over differences of channel values, with early rejection."""

import itertools

import numpy as np
from attrs import frozen

from aogruntime.arrays import Array, Bytes, Floats, Ints
from aogruntime.features.gradients import CHANNELS, Gradients, turned_places
from aogruntime.kernels import kernel
from aogruntime.terminals import Found

FRONT = 40  # These first trees are shallow, and run on every window at once.
FRONT_DEPTH = 3
DEPTH = 5
UNIT = 256  # Leaves are integers in 1/UNIT of a score, so that sums are exact in any order.
LEAF_LIMIT = (2**15 - 1) // FRONT  # The front's sum fits 16 bits.
NEVER = -(2**30)

_FRONT_WORK, _TREE_WORK = 7.0, 5.0  # Nanoseconds for a window: in the whole front, and in each later tree.
_BLOCK = 8192
_CHUNK = 4 * _BLOCK
_TREES_AT_ONCE = 64
_MANY = 48  # From so many windows on, it pays to look up a tree's places once for all.
_CHECK_EVERY = 4
_CREST = 2 * FRONT  # After so many trees, only windows that beat their neighbours go on.
_BEAM = ((FRONT, 12), (4 * FRONT, 5))  # After so many trees, a probe keeps so many windows.


@frozen(eq=False)
class Forest:
    """Trees in heap order. Fork k goes to child 2k + 2 if `value[first] - value[second] > threshold`, else 2k + 1."""

    window: tuple[int, int]
    forks: Array
    """(trees, 2**DEPTH - 1, 3) int32: first, second, threshold. Values are numbered by channel, row and column."""
    leaves: Array
    """(trees, 2**DEPTH) int16"""
    floors: Array
    """(trees,) int32: a scan drops a window whose running sum is below this."""

    features = Gradients()
    smooth = False

    def __attrs_post_init__(self) -> None:
        if any(side < 2 or side % 2 for side in self.window):
            raise ValueError("the window is not made of whole cells")
        if (self.floors.shape, self.floors.dtype) != ((len(self.forks),), np.dtype(np.int32)):
            raise ValueError("the trees' arrays do not fit together")
        check_trees(self.forks, self.leaves, CHANNELS * self.window[0] * self.window[1] // 4)

    def scan(self, channels: Bytes, threshold: float, early_rejection: bool, sparse: bool = False) -> Found:
        floors = self.floors if early_rejection else np.full_like(self.floors, NEVER)
        crest = min(_CREST, len(self.forks)) if early_rejection else len(self.forks)
        (width, height), stride, least = self.window, 1 + sparse, float(threshold)
        starts, scores, visits = _scan(channels, width, height, stride, self.forks, self.leaves, floors, crest, least)
        return Found(starts, scores, _FRONT_WORK * channels[0].size / stride + _TREE_WORK * visits)

    def probe_work(self, windows: int) -> float:
        ends = (min(until, len(self.forks)) for until in (0, *(until for until, _ in _BEAM), len(self.forks)))
        alive = (min(count, windows) for count in (windows, *(keep for _, keep in _BEAM)))
        return _TREE_WORK * sum(count * (b - a) for count, (a, b) in zip(alive, itertools.pairwise(ends), strict=True))

    def turned(self, quarters: int, mirrored: bool) -> "Forest":
        width, height = self.window
        places, forks = turned_places((CHANNELS, height // 2, width // 2), quarters, mirrored), self.forks.copy()
        forks[..., :2] = places.ravel()[forks[..., :2]]
        return Forest((height, width) if quarters % 2 else self.window, forks, self.leaves, self.floors)

    def probe(self, channels: Bytes, starts: Ints, bonus: Floats) -> Floats:
        values, places = channels.ravel(), _places(channels, *self.window, 1)
        rows, done = np.arange(len(starts))[:, None], 0
        alive, sums = np.tile(np.arange(starts.shape[1]), (len(starts), 1)), np.zeros(starts.shape, np.int32)
        for until, keep in (*_BEAM, (len(self.forks), starts.shape[1])):
            until = min(until, len(self.forks))
            windows = starts[rows, alive].astype(np.uint32)
            _add_trees(values, places, self.forks, self.leaves, done, until, windows.ravel(), sums.ravel())
            best = np.argsort(-(sums + bonus[alive] * UNIT), axis=1, kind="stable")[:, :keep]
            alive, sums, done = alive[rows, best], sums[rows, best], until
        scores = np.full(starts.shape, -np.inf)
        scores[rows, alive] = sums / UNIT
        return scores


def check_trees(forks: Array, leaves: Array, values: int) -> None:
    """Raise `ValueError` unless the kernels can safely run these trees on windows of so many values."""
    layout: list[object] = [(array.shape, array.dtype) for array in (forks, leaves)]
    if layout != [((len(forks), 2**DEPTH - 1, 3), np.int32), ((len(forks), 2**DEPTH), np.int16)]:
        raise ValueError("the trees' arrays do not fit together")
    if not len(forks) or forks[..., :2].min() < 0 or forks[..., :2].max() >= values:
        raise ValueError("a tree looks outside its window")


def total_scores(forks: Array, leaves: Array, windows: Bytes) -> Floats:
    """The score of each of a few hundred windows, which lie one after another in memory."""
    values = int(np.prod(windows.shape[1:]))
    starts, sums = np.arange(len(windows), dtype=np.uint32) * np.uint32(values), np.zeros(len(windows), np.int32)
    _add_trees(windows.ravel(), np.arange(values, dtype=np.uint64), forks, leaves, 0, len(forks), starts, sums)
    return sums / UNIT


def leaves_reached(forks: Array, first_tree: int, windows: Bytes) -> Bytes:
    """(windows, trees): the leaf that each window reaches in each tree. The trees are numbered from `first_tree`."""
    reached = np.empty((len(windows), len(forks)), np.uint8)
    _leaves_reached(windows.reshape(len(windows), -1), forks, max(FRONT - first_tree, 0), reached)
    return reached


@kernel
def _places(channels: Bytes, width: int, height: int, stride: int) -> Array:
    """How far each of a window's values lies from its first, in the flat channels as `_dealt` lays them out."""
    depth, rows, cols = channels.shape
    places, k = np.empty(depth * (height // 2) * (width // 2), np.uint64), 0
    for c in range(depth):
        for y in range(height // 2):
            for x in range(width // 2):
                places[k] = ((c * stride + y % stride) * -(-rows // stride) + y // stride) * cols + x
                k += 1
    return places


@kernel
def _dealt(channels: Bytes, stride: int) -> Bytes:
    """Each channel's rows, dealt into so many piles. The windows of every such row then lie one after another."""
    if stride == 1:
        return channels.ravel()
    depth, rows, cols = channels.shape
    piles = np.empty((depth * stride, -(-rows // stride), cols), np.uint8)
    for c in range(depth):
        for y in range(rows):
            source, target = channels[c, y], piles[c * stride + y % stride, y // stride]
            for x in range(cols):
                target[x] = source[x]
    return piles.ravel()


@kernel
def _descend(values: Bytes, places: Array, forks: Array, front: int, reached: Bytes) -> None:
    """One window through many trees, of which the first `front` are shallow.

    All trees take a step before any takes the next, so that no memory read waits for the one before it.
    """
    for k in range(len(forks)):
        reached[k] = 0
    for depth in range(DEPTH):
        above = np.uint64(2**depth - 1)
        for k in range(max(front, 0) if depth >= FRONT_DEPTH else 0, len(forks)):
            tree = np.uint64(k)
            fork = above + np.uint64(reached[tree])
            a, b = values[places[np.uint32(forks[tree, fork, 0])]], values[places[np.uint32(forks[tree, fork, 1])]]
            reached[tree] = 2 * reached[tree] + (np.int32(a) - np.int32(b) > forks[tree, fork, 2])


@kernel
def _leaves_reached(windows: Bytes, forks: Array, front: int, reached: Bytes) -> None:
    window, places = np.empty(windows.shape[1], np.uint8), np.arange(windows.shape[1]).astype(np.uint64)
    for i in range(len(windows)):
        for k in range(len(window)):  # Memory is far quicker read in order.
            window[k] = windows[i, k]
        for first in range(0, len(forks), _TREES_AT_ONCE):
            last = first + _TREES_AT_ONCE
            _descend(window, places, forks[first:last], front - first, reached[i, first:last])


@kernel
def _add_tree(
    values: Bytes, places: Array, forks: Array, leaves: Array, depth: int, starts: Array, sums: Array, scratch: Array
) -> None:
    """One tree on scattered windows, likewise a step at a time."""
    tests, path = scratch[: 2 << DEPTH], scratch[2 << DEPTH :]
    for fork in range(1, 2**depth - 1):
        tests[2 * fork], tests[2 * fork + 1] = places[np.uint32(forks[fork, 0])], places[np.uint32(forks[fork, 1])]
    first, second, threshold = values[places[forks[0, 0]] :], values[places[forks[0, 1]] :], forks[0, 2]
    for i in range(len(starts)):
        path[i] = 1 + (np.int32(first[starts[i]]) - np.int32(second[starts[i]]) > threshold)
    for _ in range(depth - 1):
        for i in range(len(starts)):
            k, start = np.uint64(path[i]), np.uint64(starts[i])
            a, b = values[start + tests[k + k]], values[start + tests[k + k + np.uint64(1)]]
            path[i] = 2 * path[i] + 1 + (np.int32(a) - np.int32(b) > forks[k, 2])
    first_leaf = np.uint32(2**depth - 1)
    for i in range(len(starts)):
        sums[i] += leaves[path[i] - first_leaf]


@kernel
def _above(values: Bytes, first: np.uint64, second: np.uint64, threshold: np.int16) -> bool:
    return bool(np.int16(np.int16(values[first]) - np.int16(values[second])) > threshold)


@kernel
def _add_front_tree(values: Bytes, places: Array, fork: Array, leaf: Array, sums: Array) -> None:
    """One shallow tree on adjacent windows. It takes all seven tests and then selects, so the loop has no branch."""
    a0, b0, t0 = places[fork[0, 0]], places[fork[0, 1]], np.int16(fork[0, 2])
    a1, b1, t1 = places[fork[1, 0]], places[fork[1, 1]], np.int16(fork[1, 2])
    a2, b2, t2 = places[fork[2, 0]], places[fork[2, 1]], np.int16(fork[2, 2])
    a3, b3, t3 = places[fork[3, 0]], places[fork[3, 1]], np.int16(fork[3, 2])
    a4, b4, t4 = places[fork[4, 0]], places[fork[4, 1]], np.int16(fork[4, 2])
    a5, b5, t5 = places[fork[5, 0]], places[fork[5, 1]], np.int16(fork[5, 2])
    a6, b6, t6 = places[fork[6, 0]], places[fork[6, 1]], np.int16(fork[6, 2])
    l0, l1, l2, l3, l4, l5, l6, l7 = leaf[0], leaf[1], leaf[2], leaf[3], leaf[4], leaf[5], leaf[6], leaf[7]
    for k in range(len(sums)):
        i = np.uint64(k)
        v3 = l1 if _above(values, a3 + i, b3 + i, t3) else l0
        v4 = l3 if _above(values, a4 + i, b4 + i, t4) else l2
        v5 = l5 if _above(values, a5 + i, b5 + i, t5) else l4
        v6 = l7 if _above(values, a6 + i, b6 + i, t6) else l6
        v1 = v4 if _above(values, a1 + i, b1 + i, t1) else v3
        v2 = v6 if _above(values, a2 + i, b2 + i, t2) else v5
        sums[k] += v2 if _above(values, a0 + i, b0 + i, t0) else v1


@kernel
def _scan(
    channels: Bytes,
    width: int,
    height: int,
    stride: int,
    forks: Array,
    leaves: Array,
    floors: Array,
    crest: int,
    threshold: float,
) -> tuple[Ints, Floats, int]:
    """A whole band in one call, since threads queue for the GIL between calls. It also counts the later trees run."""
    cols, values, places = channels.shape[2], _dealt(channels, stride), _places(channels, width, height, stride)
    last_col, last_row = cols - width // 2, (channels.shape[1] - height // 2) // stride
    end = max(last_row * cols + last_col + 1, 0) if last_col >= 0 else 0
    starts, sums, count = np.empty(end, np.uint32), np.empty(end, np.int32), 0
    front, visits = min(FRONT, len(forks)), 0
    for first in range(0, end, _CHUNK):  # A chunk's channels stay in the cache from tree to tree.
        new_starts, new_sums, last = starts[count:], sums[count:], min(first + _CHUNK, end)
        new = _scan_front(values, places, forks, leaves, floors, first, last, cols, last_col, new_starts, new_sums)
        new, run = _scan_back(values, places, forks, leaves, floors, front, crest, new_starts[:new], new_sums[:new])
        count, visits = count + new, visits + run
    if crest < len(forks):
        count = _keep_crests(starts[:count], sums[:count], cols)
        count, run = _scan_back(values, places, forks, leaves, floors, crest, len(forks), starts[:count], sums[:count])
        visits += run
    found, scores, kept = np.empty(count, np.int64), np.empty(count), 0
    for i in range(count):
        found[kept], scores[kept] = starts[i] + starts[i] // cols * cols * (stride - 1), sums[i] / UNIT
        kept += sums[i] >= threshold * UNIT
    return found[:kept], scores[:kept], visits


@kernel
def _scan_front(
    values: Bytes,
    places: Array,
    forks: Array,
    leaves: Array,
    floors: Array,
    first: int,
    end: int,
    cols: int,
    last_col: int,
    starts: Array,
    sums: Array,
) -> int:
    """The windows numbered `first` to `end`. The survivors fill `starts` and `sums`, and their count is returned."""
    front, count = min(FRONT, len(forks)), np.uint64(0)
    block_sums, passing = np.empty(_BLOCK, np.int16), np.zeros(_BLOCK, np.uint8)
    words = passing.view(np.uint64)
    for block in range(first, end, _BLOCK):
        partial = block_sums[: min(_BLOCK, end - block)]
        partial[:] = 0
        for tree in range(front):
            _add_front_tree(values[block:], places, forks[tree], leaves[tree], partial)
        floor = floors[front - 1]
        for i in range(len(partial)):
            passing[i] = partial[i] >= floor
        for word in range(0, len(partial), 8):
            if words[word >> 3]:  # Few pass, so eight are ruled out at once.
                for i in range(word, min(word + 8, len(partial))):
                    starts[count], sums[count] = block + i, partial[i]
                    count += np.uint64(passing[i])
    kept = 0
    for i in range(count):
        if starts[i] % np.uint32(cols) <= last_col:  # The others wrap round the level's side.
            starts[kept], sums[kept] = starts[i], sums[i]
            kept += 1
    return kept


@kernel
def _add_trees(
    values: Bytes, places: Array, forks: Array, leaves: Array, first: int, end: int, starts: Array, sums: Array
) -> None:
    if len(starts) >= _MANY:
        scratch = np.empty((2 << DEPTH) + len(starts), np.uint32)
        for tree in range(first, end):
            depth = FRONT_DEPTH if tree < FRONT else DEPTH
            _add_tree(values, places, forks[tree], leaves[tree], depth, starts, sums, scratch)
        return
    reached = np.empty(_TREES_AT_ONCE, np.uint8)
    for tree in range(first, end, _TREES_AT_ONCE):
        some_forks, some_leaves = forks[tree : min(tree + _TREES_AT_ONCE, end)], leaves[tree:]
        for i in range(len(starts)):
            _descend(values[starts[i] :], places, some_forks, FRONT - tree, reached)
            total = 0
            for k in range(len(some_forks)):
                total += some_leaves[k, reached[k]]
            sums[i] += total


@kernel
def _scan_back(
    values: Bytes,
    places: Array,
    forks: Array,
    leaves: Array,
    floors: Array,
    first: int,
    end: int,
    starts: Array,
    sums: Array,
) -> tuple[int, int]:
    """The survivors move to the front of `starts` and `sums`. Returns their count, and that of the trees run."""
    count, until, visits = len(starts), first, 0
    while count and until < end:
        tree, until = until, min(until + max(_CHECK_EVERY, until // 12), end)
        _add_trees(values, places, forks, leaves, tree, until, starts[:count], sums[:count])
        kept, floor, visits = np.uint64(0), floors[until - 1], visits + count * (until - tree)
        for i in range(count):
            starts[kept], sums[kept] = starts[i], sums[i]
            kept += np.uint64(sums[i] >= floor)
        count = int(np.int64(kept))
    return count, visits


@kernel
def _keep_crests(starts: Array, sums: Array, cols: int) -> int:
    """Drop each window that an adjacent one beats. A probe will search round those that are left."""
    beaten, count = np.zeros(len(starts), np.bool_), 0
    for gap in (1, cols - 1, cols, cols + 1):
        later = 0
        for i in range(len(starts)):
            while later < len(starts) and starts[later] < starts[i] + gap:
                later += 1
            if later < len(starts) and starts[later] == starts[i] + gap:
                beaten[later if sums[later] <= sums[i] else i] = True
    for i in range(len(starts)):
        if not beaten[i]:
            starts[count], sums[count] = starts[i], sums[i]
            count += 1
    return count
