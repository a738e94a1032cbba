"""Alpha everywhere. A band of a level is sampled, filtered, scanned by all that read it, and forgotten."""

import functools
import math
import time
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.features import Features, pyramid
from aogruntime.features.pyramid import Band, View
from aogruntime.features.sampling import Picture, sampling_work
from aogruntime.inference.tables import Proposals
from aogruntime.parameters import Detector
from aogruntime.plan.schedule import LEVELS
from aogruntime.profiling import Profile
from aogruntime.terminals import Found, Terminal
from aogruntime.workers import Workers

_CALL_WORK = 25_000  # Nanoseconds, however small the band is.


@frozen(eq=False)
class Scanner:
    """Those with equal views and filters share all their channels."""

    view: View
    detector: Detector
    levels: range = range(LEVELS)
    early_rejection: bool = True
    sparse: bool = False
    quarters: int = 0
    mirrored: bool = False
    """Objects are turned by `quarters` of a circle in the view, and then mirrored."""
    names: tuple[str, str] = ("channels", "scan")
    """What a profile calls its channels and itself."""

    @functools.cached_property
    def terminal(self) -> Terminal:
        """Turning the detector costs nothing, and turning the picture most of a scan."""
        upright = self.detector.terminal
        return upright.turned(self.quarters, self.mirrored) if self.quarters or self.mirrored else upright

    @property
    def shape(self) -> tuple[float, ...]:
        """An object's pose in the frame of its window, and its aspect."""
        width, height = self.detector.terminal.window
        return 0, 0, width, self.quarters * math.pi / 2, -1 if self.mirrored else 1, height / width


def scan(
    picture: Picture, scanners: Sequence[Scanner], workers: Workers, profile: Profile | None = None
) -> list[Proposals]:
    """What each scanner proposes. Memory holds one band for each thread."""
    groups = defaultdict[tuple[View, Features], list[Scanner]](list)
    for scanner in dict.fromkeys(scanners):
        if scanner.levels:
            groups[scanner.view, scanner.terminal.features].append(scanner)
    jobs = [
        (band, readers)
        for (view, _), group in groups.items()
        for band in pyramid.bands(picture, view, [each.terminal.window for each in group])
        if (readers := [each for each in group if band.level in each.levels])
    ]
    # The smallest bands are mostly Python, so they are best run while the other threads are inside the largest.
    jobs.sort(key=lambda job: -job[0].pixels)
    jobs[workers.threads :] = reversed(jobs[workers.threads :])
    results = defaultdict[Scanner, list[tuple[Band, Found]]](list)
    for (band, readers), found in zip(jobs, workers.map(lambda job: _read(picture, *job, profile), jobs), strict=True):
        for scanner, each in zip(readers, found, strict=True):
            if len(each.starts):
                results[scanner].append((band, each))
    tables, none = _proposals(picture, results), Proposals.none()
    return [tables.get(scanner, none) for scanner in scanners]


def _read(picture: Picture, band: Band, readers: list[Scanner], profile: Profile | None) -> list[Found]:
    features, times, found = readers[0].terminal.features, [time.perf_counter()], []
    channels = band.channels(picture, features)
    for scanner in readers:
        times.append(time.perf_counter())
        found.append(
            scanner.terminal.scan(channels, scanner.detector.threshold, scanner.early_rejection, scanner.sparse)
        )
    if profile:
        first, *spent = np.diff([*times, time.perf_counter()]).tolist()
        work = band.pixels * (features.work + sampling_work(turned=bool(readers[0].view.angle)))
        profile.add(readers[0].names[0], first, 0, work + _CALL_WORK, band.level)
        for scanner, each, seconds in zip(readers, found, spent, strict=True):
            profile.add(scanner.names[1], seconds, len(each.starts), each.work + _CALL_WORK, band.level)
    return found


def _proposals(picture: Picture, results: dict[Scanner, list[tuple[Band, Found]]]) -> dict[Scanner, Proposals]:
    """All at once: on a small picture, numpy's overhead for each would be a tenth of the parse."""
    if not results:
        return {}
    for hits_of_one in results.values():
        hits_of_one.sort(key=lambda hit: (hit[0].level, hit[0].own.start))
    hits = [
        (band, found.starts, s.terminal.window, s.terminal.features.cell) for s in results for band, found in results[s]
    ]
    frames, kept = pyramid.window_poses(hits)
    scores = [s.detector.log_ratio(np.concatenate([found.scores for _, found in results[s]])) for s in results]
    shapes = np.repeat([scanner.shape for scanner in results], [len(each) for each in scores], axis=0)
    at = poses.compose(frames, shapes[:, :5])
    kept &= pyramid.mostly_inside(picture, at, shapes[:, 5])
    tables, first = {}, 0
    for scanner, own in zip(results, scores, strict=True):
        rows, first = slice(first, first + len(own)), first + len(own)
        tables[scanner] = Proposals.of(at[rows][kept[rows]], own[kept[rows]])
    return tables
