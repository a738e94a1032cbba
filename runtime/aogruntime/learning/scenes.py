"""The training images, and the examples of each node in them."""

import functools
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import attrs
import numpy as np
from attrs import Factory, define

from aogruntime import poses
from aogruntime.arrays import Bytes
from aogruntime.errors import LabelError
from aogruntime.external import Results, Sources, Supplied, for_picture, hypotheses
from aogruntime.features.patches import Patches
from aogruntime.features.sampling import Picture
from aogruntime.images import find_images, load_gray
from aogruntime.labels import Annotation, LabelledImage, LabelSet
from aogruntime.learning.variation import in_print
from aogruntime.plan.terms import Edge
from aogruntime.poses import WIDTH, Poses
from aogruntime.terminals import FOLDS, Advance

_PRINTED_SHARE = 0.15
_SMALL_MEGAPIXELS = 0.02
_MOSAIC_SIDE = 400
_TIGHT = 0.8  # The share of a picture's width and of its height that one label fills.
_CACHED_MEGAPIXELS = 700  # Pictures past this are decoded again whenever they are needed.

Box = tuple[float, float, float, float]


@define(eq=False)
class Example:
    """One labelled or derived instance of a node: a node of an annotated parse graph."""

    pose: Poses
    aspect: float
    keypoints: dict[str, tuple[float, float]] = Factory(dict)
    """Those of the object that it belongs to."""
    annotation: Annotation | None = None
    occluded: bool = False
    aligned: bool = False
    """Its angle is known. Otherwise it is taken as upright."""
    parts: dict[str, "Example"] = Factory(dict)
    case: str | None = None
    latent: bool = False
    """Its pose is only a guess."""

    def reshape(self, aspect: float) -> None:
        """The same area in another shape."""
        self.pose[WIDTH] *= np.sqrt(self.aspect / aspect)
        self.aspect = aspect


def box_of(example: Example) -> Box:
    x, y, width, height = poses.boxes(example.pose, example.aspect).tolist()
    return x, y, width, height


@define(eq=False)
class Scene:
    image: LabelledImage
    source: LabelSet | None
    """None for a background picture."""
    complete: bool
    """Every object in it is labelled, so the rest is background."""
    fold: int = 1
    alter: Callable[[Bytes], Bytes] | None = None
    """Set in a copy of a scene that shows it in another way."""
    made: Picture | None = None
    """Its picture, if that is no file."""
    megapixels: float = 0.0
    """Known once the picture has been read."""
    examples: defaultdict[str, list[Example]] = Factory(lambda: defaultdict(list))
    supplied: Supplied = Factory(dict)
    unsure: defaultdict[str, list[Box]] = Factory(lambda: defaultdict(list))
    """For each node, regions that may hold it unlabelled."""

    @property
    def held_back(self) -> bool:
        return self.fold == 0


@define
class _Cache:
    pictures: dict[Scene, Picture] = Factory(dict)
    framed: dict[Scene, Picture] = Factory(dict)
    megapixels: float = 0.0
    lock: threading.Lock = Factory(threading.Lock)

    def offer(self, shelf: dict[Scene, Picture], scene: Scene, picture: Picture) -> None:
        with self.lock:
            if self.megapixels + picture.megapixels <= _CACHED_MEGAPIXELS:
                self.megapixels += picture.megapixels
                shelf[scene] = picture


def _seed(random: np.random.Generator) -> int:
    return int(random.integers(2**62))


class Scenes:
    def __init__(self, scenes: list[Scene], cache: _Cache | None = None) -> None:
        self.all, self._cache = scenes, cache or _Cache()

    def __iter__(self) -> Iterator[Scene]:
        return iter(self.all)

    @property
    def sets(self) -> list[LabelSet]:
        return list({id(scene.source): scene.source for scene in self.all if scene.source}.values())

    def examples(self, node: str) -> list[tuple[Scene, Example]]:
        return [(scene, example) for scene in self.all for example in scene.examples.get(node, ())]

    def labelling(self, edge: Edge) -> set[Scene]:
        """The scenes of those sets that label this part on most of its parents. Where they do not, it is absent."""
        votes = Counter[int]()
        for scene, parent in self.examples(edge.parent):
            votes[id(scene.source)] += 1 if edge.slot in parent.parts else -1
        return {scene for scene in self.all if votes[id(scene.source)] > 0}

    def with_prints(self, random: np.random.Generator) -> "Scenes":
        """These scenes and copies of some in ink, so that detectors also know drawings and poor scans."""
        chosen = (scene for scene in self.all if not scene.held_back and random.random() < _PRINTED_SHARE)
        copies = (attrs.evolve(scene, alter=functools.partial(in_print, seed=_seed(random))) for scene in chosen)
        return Scenes([*self.all, *copies], self._cache)

    def with_mosaics(self) -> "Scenes":
        """These scenes, but with small empty crops of one size and fold laid side by side.

        A crop alone holds only a few windows, and none of the chance groupings that fool beta in a photo.
        """
        kept, crops = [], defaultdict[tuple[int, int, int], list[Scene]](list)
        for scene in self.all:
            bare = scene.complete and not scene.image.annotations and not scene.supplied
            if bare and scene.megapixels < _SMALL_MEGAPIXELS:
                crops[self.picture(scene).width, self.picture(scene).height, scene.fold].append(scene)
            else:
                kept.append(scene)
        for (width, height, _), group in crops.items():
            cols, rows = -(-_MOSAIC_SIDE // width), -(-_MOSAIC_SIDE // height)
            while (filled := min(len(group) // cols, rows)) > 1:
                tiles, group = group[: filled * cols], group[filled * cols :]
                grid = [[self.picture(tile).gray for tile in tiles[row::filled]] for row in range(filled)]
                kept.append(Scene(tiles[0].image, None, True, tiles[0].fold, made=Picture(np.block(grid))))
                kept[-1].megapixels = sum(tile.megapixels for tile in tiles)
            kept += group
        return Scenes(kept, self._cache)

    def unaltered(self) -> "Scenes":
        return Scenes([scene for scene in self.all if not scene.alter], self._cache)

    def is_tight(self, scene: Scene) -> bool:
        picture, boxes = self.picture(scene), (annotation.box for annotation in scene.image.annotations)
        return any(min(w / picture.width, h / picture.height) >= _TIGHT for _, _, w, h in boxes)

    def cut(self, scene: Scene, patches: Patches, at: Poses) -> Bytes:
        """Patches to learn from. A tight crop is continued by its mirror image, or its border would be learned."""
        picture = self.picture(scene)
        if not self.is_tight(scene) and min(picture.width, picture.height) > max(patches.size):
            return patches.cut(picture, at)
        border = 4 * (max(picture.width, picture.height) // 12 + 1)
        if not (framed := self._cache.framed.get(scene)):
            framed = Picture(np.pad(picture.gray, border, "symmetric"))
            self._cache.offer(self._cache.framed, scene, framed)
        return patches.cut(framed, at + np.array([border, border, 0, 0, 0]))

    def picture(self, scene: Scene) -> Picture:
        if picture := self._cache.pictures.get(scene) or (not scene.alter and scene.made):
            return picture
        gray = scene.made.gray if scene.made else load_gray(scene.image.path)
        picture = Picture(scene.alter(gray) if scene.alter else gray)
        if scene.source and scene.image.size not in (None, (picture.width, picture.height)):
            raise LabelError(
                f"{scene.source.path} gives {scene.image.path} a width and height of {scene.image.size}, but as a "
                f"viewer shows it, it has {picture.width, picture.height}. Was it resized or rotated after labelling?"
            )
        scene.megapixels = picture.megapixels
        self._cache.offer(self._cache.pictures, scene, picture)
        return picture


def gather_scenes(
    complete: Sequence[LabelSet], partial: Sequence[LabelSet], background: Path | None, random: np.random.Generator
) -> Scenes:
    """All the images, dealt into folds: from each set those with labels, and those without."""
    groups = [
        [Scene(image, labels, is_complete) for image in labels.images if bool(image.annotations) == labelled]
        for sets, is_complete in ((complete, True), (partial, False))
        for labels in sets
        for labelled in (True, False)
    ]
    if background is not None:
        if not (paths := find_images(background)):
            raise LabelError(f"{background}: not a folder with pictures in it")
        groups.append([Scene(LabelledImage(path, path.name, None, ()), None, True) for path in paths])
    folds: dict[Path, int] = {}  # A picture that several files label is in one fold for all.
    for group in groups:
        held = max(round(len(group) / FOLDS), len(group) > 1)
        for rank, index in enumerate(random.permutation(len(group))):
            fold = 0 if rank < held else 1 + (rank - held) % (FOLDS - 1)
            group[index].fold = folds.setdefault(group[index].image.path.resolve(), fold)
    return Scenes([scene for group in groups for scene in group])


def supply(scenes: Scenes, sources: Sources, advance: Advance) -> None:
    """Give each scene another detector's boxes. Its function need not be safe for threads."""
    ids = [scene.image.id for scene in scenes if scene.source]
    for source in sources.values():
        if isinstance(source, Results) and source.uses_ids and len(set(ids)) < len(ids):
            raise LabelError(f"{source.path} names pictures by `image_id`, but the sets of labels share some ids")
    for done, scene in enumerate(scenes if sources else (), 1):
        own = for_picture(sources, scene.image.path, scene.image.id)
        scene.supplied = {name: hypotheses(name, source, scene.image.path) for name, source in own.items()}
        advance(done / len(scenes.all))
