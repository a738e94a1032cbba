"""The windows that one node's detector learns from."""

from collections.abc import Callable

import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Bytes, Floats, Ints, Mask
from aogruntime.errors import LabelError
from aogruntime.features import Features
from aogruntime.features.gradients import EDGES, SHADING, Gradients
from aogruntime.features.patches import Patches
from aogruntime.features.pyramid import mostly_inside
from aogruntime.features.sampling import Picture
from aogruntime.inference.probing import SMALLEST_VISIBLE
from aogruntime.inference.proposing import suppress
from aogruntime.inference.tables import Proposals
from aogruntime.learning import mining
from aogruntime.learning.scenes import Example, Scene, Scenes
from aogruntime.learning.variation import jitter, plain_strip, relight
from aogruntime.parameters import Detector
from aogruntime.plan.kinds import scanned_as
from aogruntime.plan.training import FitAlpha
from aogruntime.poses import Poses
from aogruntime.terminals import Terminal
from aogruntime.workers import Workers

_SMALLEST_EXAMPLE = 0.75  # Of the window. Smaller ones are left to gamma (sec. 4.1).
_OWN_TILT = np.radians(10)  # What an example that is taken as upright may have already.
_SMALLEST_PRINT = 20
_STRIP = 256
_WINDOWS_IN_A_SCENE = 3
_MINED_MEGAPIXELS = 260
_THRESHOLD_MEGAPIXELS = 25
_OBJECT_ALARMS = 40  # False proposals in a megapixel. Each costs a probe of every node in the parse.
_PART_ALARMS = 200
_SCOUT_ALARMS = 250  # Each costs one look by a network.
_ASYMMETRY = 0.15
_DOUBT = 1.0  # Few examples may look lopsided by chance, and have the most to gain from their mirror images.

Scan = Callable[[Picture, Detector, np.random.Generator], Proposals]
Search = Callable[[Scene, np.random.Generator], tuple[Poses, Floats]]


@frozen(eq=False)
class Sites:
    """Poses in many scenes."""

    scenes: Ints
    poses: Poses

    def __len__(self) -> int:
        return len(self.scenes)

    def __getitem__(self, rows: Ints) -> "Sites":
        return Sites(self.scenes[rows], self.poses[rows])

    @staticmethod
    def join(groups: "list[Sites]") -> "Sites":
        scenes = np.concatenate([np.empty(0, int), *(group.scenes for group in groups)])
        return Sites(scenes, poses.stack([group.poses for group in groups]))


class NodeSamples:
    """Without `hold_back`, every image is trained on, and what is asked of held-back ones comes from them all."""

    def __init__(
        self,
        step: FitAlpha,
        window: tuple[int, int],
        scenes: Scenes,
        random: np.random.Generator,
        workers: Workers,
        hold_back: bool = True,
        smallest: float = _SMALLEST_EXAMPLE,
    ) -> None:
        # A part is probed even when small, and its detector must know how it then looks.
        self._least_width = (SMALLEST_VISIBLE if step.is_part else smallest) * window[0]
        self.step, self.window, self.scenes, self.random, self.workers = step, window, scenes, random, workers
        self.aspect, self.is_part = window[1] / window[0], step.is_part
        self.per_octave = scanned_as(step.kind).per_octave
        self.is_scout = step.kind == "network"
        self._held = [hold_back and scene.held_back for scene in scenes]
        self._train, self._held_back = self._isolated(False), self._isolated(True)
        self.examples = len(self._train[0])
        if not self.examples:
            raise LabelError(f"{step.origin}: no example of `{step.node}` is left once some images are held back")
        if not len(self._held_back[0]):
            self._held_back = self._train
        complete = [index for index, scene in enumerate(scenes) if scene.complete]
        self._backdrops = [index for index in complete if not self._held[index]] or complete
        self._unseen_backdrops = [index for index in complete if self._held[index]] or complete
        self.symmetric = self._looks_symmetric()

    def detector(self, terminal: Terminal, threshold: float) -> Detector:
        return Detector(terminal, threshold, per_octave=self.per_octave)

    def _isolated(self, held_back: bool) -> tuple[Sites, Mask]:
        """The examples that alpha alone should find, and whether the angle of each is known."""
        found = [
            (index, example)
            for index, scene in enumerate(self.scenes)
            if self._held[index] == held_back
            for example in scene.examples.get(self.step.node, ())
        ]
        large = [pair for pair in found if pair[1].pose[poses.WIDTH] >= self._least_width]
        # A network has room to learn hidden objects as well. They only confuse the other kinds.
        clear = [pair for pair in large if not pair[1].occluded or (self.is_scout and not self.is_part)]
        found = next((group for group in (clear, large) if 5 * len(group) >= len(found)), found)
        found = [pair for pair in found if self._shows(*pair)]
        sites = Sites(np.array([index for index, _ in found], int), poses.stack([e.pose for _, e in found]))
        return sites, np.array([example.aligned for _, example in found], bool)

    def _shows(self, index: int, example: Example) -> bool:
        """A print may leave next to nothing of a small or faint example."""
        if not (scene := self.scenes.all[index]).alter:
            return True
        view = self.scenes.picture(scene).sample(example.pose[None] / (1, 1, 16, 1, 1), 12, 12)
        return bool(example.pose[poses.WIDTH] >= _SMALLEST_PRINT and view.std() > 25)

    def _looks_symmetric(self) -> bool:
        """Whether the examples' mean is its own mirror image, so that mirrored examples are examples too."""
        sites = self._train[0][self.random.permutation(self.examples)[:1000]]
        mirrored = Sites(sites.scenes, sites.poses * (1, 1, 1, 1, -1))
        plain, flipped = (self.windows(Gradients(), p)[:, [EDGES, SHADING]].astype(float) for p in (sites, mirrored))
        mean, change = plain.mean(axis=0), plain - flipped
        chance = change.var(axis=0).sum() / max(len(plain) - 1, 1)
        asymmetry = (change.mean(axis=0) ** 2).sum() - (1 + _DOUBT) * chance
        pattern = ((mean - mean.mean(axis=(1, 2), keepdims=True)) ** 2).sum()
        return bool(asymmetry < _ASYMMETRY * pattern)

    def windows(
        self, features: Features, sites: Sites, vary: bool = False, size: tuple[int, int] | None = None
    ) -> Bytes:
        patches = Patches(features, size or self.window)
        order = np.argsort(sites.scenes, kind="stable")

        def cut(job: tuple[Ints, int]) -> Bytes:
            rows, seed = job
            groups = np.split(rows, np.flatnonzero(np.diff(sites.scenes[rows])) + 1)
            views = [self.scenes.cut(self._scene(sites, g[0]), patches, sites.poses[g]) for g in groups]
            strip = np.hstack(views)
            return patches.windows(relight(strip, len(rows), np.random.default_rng(seed)) if vary else strip)

        strips = np.array_split(order, len(order) // _STRIP + 1)
        jobs = zip(strips, self.random.integers(2**62, size=len(strips)), strict=True)
        blank = patches.windows(np.zeros(patches.size[::-1], np.uint8))
        windows = np.empty((len(sites), *blank.shape[1:]), np.uint8)
        if len(sites):
            for rows, part in zip(strips, self.workers.stream(cut, jobs), strict=True):
                windows[rows] = part
        return windows

    def _scene(self, sites: Sites, row: int) -> Scene:
        return self.scenes.all[sites.scenes[row]]

    def draw_exactly(self, count: int, held_back: bool = False) -> tuple[Sites, Mask]:
        """Every example about equally often, and whether its angle is known."""
        sites, aligned = self._held_back if held_back else self._train
        rows = np.resize(self.random.permutation(len(sites)), count)
        at = sites.poses[rows]
        if self.symmetric:
            at[:, poses.HAND] *= self.random.choice((-1, 1), count)
        return Sites(sites.scenes[rows], at), aligned[rows]

    def draw(self, held_back: bool, count: int, vary: bool = True) -> Sites:
        sites, aligned = self.draw_exactly(count, held_back)
        tolerance = np.radians(self.step.tolerance)
        tilts = np.where(aligned, tolerance, max(tolerance / 2, tolerance - _OWN_TILT))
        return (
            Sites(sites.scenes, jitter(sites.poses, 2 / self.window[0], tilts, self.random, self.per_octave))
            if vary
            else sites
        )

    def positives(self, features: Features, count: int, vary: bool = True) -> Bytes:
        return self.windows(features, self.draw(False, count, vary), vary)

    def held_back(self, features: Features, count: int) -> Bytes:
        return self.windows(features, self.draw(True, count))

    def negatives(self, features: Features, count: int) -> Bytes:
        beside = [self.near_misses(count // 4)] if self.is_part else []
        return np.concatenate(
            [self.plain(features, count // 20), self.windows(features, Sites.join([self.background(count), *beside]))]
        )

    def plain(self, features: Features, count: int) -> Bytes:
        patches = Patches(features, self.window)
        return patches.windows(plain_strip(patches.size, count + 1, self.random))

    def background(self, count: int, held_back: bool = False) -> Sites:
        backdrops = self._unseen_backdrops if held_back else self._backdrops
        backdrops = [index for index in backdrops if not self.scenes.is_tight(self.scenes.all[index])] or backdrops
        if len(backdrops) > count // _WINDOWS_IN_A_SCENE:  # Each scene has its cost, however few windows it gives.
            backdrops = self.random.permutation(backdrops)[: count // _WINDOWS_IN_A_SCENE + 1].tolist()

        def anywhere(scene: Scene, random: np.random.Generator) -> tuple[Poses, Floats]:
            picture, wanted = self.scenes.picture(scene), 2 * count // len(backdrops) + 2
            at = mining.random_poses(picture, self.window, wanted, random)
            at = at[
                mostly_inside(picture, at, self.aspect) & mining.is_background(scene, self.step.node, at, self.aspect)
            ]
            return at, random.random(len(at))

        found = self._best(anywhere, backdrops, count)
        if not len(found):
            raise LabelError(
                f"the images hold no background for `{self.step.node}`: add a folder of pictures without it"
            )
        return found

    def near_misses(self, count: int) -> Sites:
        sites = self.draw(False, count)
        direction, distance = self.random.uniform(0, 2 * np.pi, count), self.random.uniform(0.3, 0.8, count)
        moves = poses.make(distance * np.cos(direction), distance * np.sin(direction) * self.aspect)
        return self._missed(sites, moves, 0.5 if self.is_part else 0.3)

    def wrong_sizes(self, count: int) -> Sites:
        """Windows well inside an example, or well round it."""
        scale = 2 ** (self.random.uniform(0.9, 1.8, count) * self.random.choice((-1, -1, 1), count))
        x, y = self.random.uniform(-0.5, 0.5, (2, count)) * np.abs(1 - scale)
        return self._missed(self.draw(False, count), poses.make(x, y * self.aspect, scale), 0.3)

    def _missed(self, sites: Sites, moves: Poses, most_overlap: float) -> Sites:
        return self.background_among(Sites(sites.scenes, poses.compose(sites.poses, moves)), most_overlap)

    def background_among(self, moved: Sites, most_overlap: float = 0.3) -> Sites:
        wrong = np.ones(len(moved), bool)
        for index in np.unique(moved.scenes):  # Beside one part there may be another of its kind.
            rows = np.flatnonzero(moved.scenes == index)
            wrong[rows] = mining.is_background(
                self.scenes.all[index], self.step.node, moved.poses[rows], self.aspect, most_overlap
            )
        return moved[np.flatnonzero(wrong)]

    def hard_negatives(self, terminal: Terminal, threshold: float, count: int, effort: float) -> Bytes:
        mined = self.mine(terminal, threshold, count, effort * min(_MINED_MEGAPIXELS, count / 40))
        beside = [self.near_misses(count // 8)] if self.is_part else []
        return np.concatenate(
            [self.plain(terminal.features, count // 30), self.windows(terminal.features, Sites.join([*beside, mined]))]
        )

    def mine(
        self, terminal: Terminal, threshold: float, count: int, megapixels: float, scan: Scan = mining.scan_whole
    ) -> Sites:
        chosen = self._up_to(megapixels, self._backdrops)

        def fooled(scene: Scene, random: np.random.Generator) -> tuple[Poses, Floats]:
            found = scan(self.scenes.picture(scene), self.detector(terminal, threshold), random)
            at, scores = found.poses, found.scores
            keys = scores + random.gumbel(size=len(at))  # The best keys are a sample in proportion to exp(score).
            rows = np.argsort(-keys)[: 40 * count // len(chosen) + 1000]
            rows = rows[mining.is_background(scene, self.step.node, at[rows], self.aspect)][
                : 6 * count // len(chosen) + 1
            ]
            return at[rows], keys[rows]

        return self._best(fooled, chosen, count)

    def threshold(self, terminal: Terminal, lowest: float, megapixels: float = _THRESHOLD_MEGAPIXELS) -> float:
        chosen = self._up_to(megapixels, self._unseen_backdrops)

        def false_alarms(scene: Scene, random: np.random.Generator) -> tuple[Poses, Floats]:
            picture = self.scenes.picture(scene)
            peaks = suppress(picture, mining.scan_whole(picture, self.detector(terminal, lowest), random), self.aspect)
            peaks = peaks[mining.is_background(scene, self.step.node, peaks.poses, self.aspect)]
            return peaks.poses, peaks.scores

        scores = np.sort(np.concatenate([scores for _, scores in self._search(false_alarms, chosen)]))[::-1]
        rate = _PART_ALARMS if self.is_part else _SCOUT_ALARMS if self.is_scout else _OBJECT_ALARMS
        allowed = int(rate * sum(self.scenes.all[index].megapixels for index in chosen))
        return float(scores[allowed]) if allowed < len(scores) else lowest

    def _up_to(self, megapixels: float, indices: list[int]) -> list[int]:
        """Some of these scenes at random, until they cover that area."""
        shuffled: list[int] = self.random.permutation(indices).tolist()
        area = np.cumsum([self.scenes.all[index].megapixels for index in shuffled])
        return shuffled[: np.searchsorted(area, megapixels) + 1]

    def _search(self, search: Search, indices: list[int]) -> list[tuple[Poses, Floats]]:
        jobs = zip(indices, self.random.spawn(len(indices)), strict=True)
        return self.workers.map(lambda job: search(self.scenes.all[job[0]], job[1]), jobs)

    def _best(self, search: Search, indices: list[int], count: int) -> Sites:
        found = self._search(search, indices)
        sites = Sites(np.repeat(indices, [len(at) for at, _ in found]), poses.stack([at for at, _ in found]))
        return sites[np.argsort(-np.concatenate([keys for _, keys in found]), kind="stable")[:count]]
