"""The training pictures of geometric nodes: each with the labels of every file that names it."""

import itertools
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from attrs import frozen

from aogruntime.features.sampling import Picture
from aogruntime.labels import Annotation
from aogruntime.learning.scenes import Scene, Scenes
from aogruntime.planar import Points

_VARIANTS = ((False, 1.0), (True, 1.0), (True, 0.8), (False, 1.2))  # Mirrored, and scale.
_MOST_VIEWS = 360  # Every hypothesis of every view is held in memory.


@frozen(eq=False)
class View:
    """One picture, perhaps mirrored and scaled."""

    scene: Scene
    annotations: tuple[Annotation, ...]
    complete: dict[str, bool]
    """For each category that its files know, whether every such object is labelled."""
    mirrored: bool = False
    scale: float = 1.0

    @property
    def is_original(self) -> bool:
        return not self.mirrored and self.scale == 1

    def picture(self, scenes: Scenes) -> Picture:
        original = scenes.picture(self.scene)
        if self.is_original:
            return original
        gray = cv2.resize(
            original.gray,
            None,
            fx=self.scale,
            fy=self.scale,
            interpolation=cv2.INTER_AREA if self.scale < 1 else cv2.INTER_CUBIC,
        )
        return Picture(np.asarray(gray[:, ::-1] if self.mirrored else gray, np.uint8))

    def move(self, points: Points, picture: Picture) -> Points:
        """Where labelled points lie in the view's picture."""
        return picture.width - (points * self.scale).conj() if self.mirrored else points * self.scale


def gather_views(scenes: Scenes, categories: set[str], random: np.random.Generator) -> tuple[list[View], list[View]]:
    """Views to train on, and held-back ones. Varied copies make up for few pictures."""
    by_path = defaultdict[Path, list[Scene]](list)
    for scene in scenes:
        by_path[scene.image.path.resolve()].append(scene)
    originals: list[tuple[Scene, tuple[Annotation, ...], dict[str, bool]]] = []
    for same in by_path.values():
        complete: dict[str, bool] = {}
        for scene in same:
            for name in scene.source.category_ids if scene.source else categories:
                complete[name] = complete.get(name, False) or scene.complete
        distinct = {(a.category, a.box, str(a.keypoints)): a for scene in same for a in scene.image.annotations}
        originals.append((same[0], tuple(distinct.values()), complete))
    by_set = defaultdict[int, list[View]](list)
    for variant, index in itertools.product(_VARIANTS, random.permutation(len(originals))):
        scene, annotations, complete = originals[index]
        by_set[id(scene.source)].append(View(scene, annotations, complete, *variant))
    # The sets take turns, so that the limit leaves a small one its varied copies.
    views = [view for together in itertools.zip_longest(*by_set.values()) for view in together if view]
    training, held_back = ([view for view in views if view.scene.held_back == held] for held in (False, True))
    return training[:_MOST_VIEWS], held_back[: _MOST_VIEWS // 4]
