"""Finding windows that are surely not a node."""

import numpy as np

from aogruntime import poses
from aogruntime.arrays import Mask
from aogruntime.features.pyramid import View
from aogruntime.features.sampling import Picture
from aogruntime.inference.scanning import Scanner, scan
from aogruntime.inference.tables import Proposals
from aogruntime.learning.scenes import Scene
from aogruntime.parameters import Detector
from aogruntime.poses import Poses
from aogruntime.workers import SERIAL


def is_background(scene: Scene, node: str, at: Poses, aspect: float, most_overlap: float = 0.3) -> Mask:
    """Whether each window is clear of the node's examples and of the regions that may hold it unlabelled."""
    windows, clear = poses.boxes(at, aspect)[:, None], np.ones(len(at), bool)
    examples = poses.boxes(poses.stack([example.pose for example in scene.examples.get(node, ())]), aspect)
    unsure = np.array(scene.unsure.get(node, ())).reshape(-1, 4)
    for first in range(0, len(examples), 64):
        clear &= (poses.overlap(windows, examples[first : first + 64]) < most_overlap).all(axis=1)
    for first in range(0, len(unsure), 64):
        clear &= (poses.shared_area(windows, unsure[first : first + 64]) < 0.3 * poses.areas(windows)).all(axis=1)
    return clear


def random_poses(picture: Picture, window: tuple[int, int], count: int, random: np.random.Generator) -> Poses:
    """Windows of each size about as often as a scan meets them."""
    x, y, scale = random.random((3, count))
    width = 0.9 * window[0] / np.sqrt(1 - scale)
    return poses.make(x * picture.width, y * picture.height, width, 0, random.choice((-1, 1), count))


def scan_whole(picture: Picture, detector: Detector, random: np.random.Generator) -> Proposals:
    """Every window above the detector's threshold.

    The pyramid starts anywhere near full size, mirrored or not and at times upside down. So each round meets new
    windows, resampled as the positives are.
    """
    first_step, mirrored = 2 ** random.uniform(-0.45, 0.25), bool(random.integers(2))
    angle = np.pi if random.random() < 0.25 else 0.0
    return scan_view(picture, detector, first_step, angle, mirrored)


def scan_closely(picture: Picture, detector: Detector, random: np.random.Generator) -> Proposals:
    """Like `scan_whole`, on a piece that is enlarged and tilted: few pictures hold few smooth or slanting things."""
    step, size = 2 ** random.uniform(-2, 0), np.array([picture.width, picture.height])
    x, y = size * (0.5 + (1 - step) * random.uniform(-0.5, 0.5, 2))
    frame = poses.make(x, y, step, random.uniform(-np.pi, np.pi), random.choice((-1, 1)))
    found = scan_view(Picture(picture.sample(frame[None], *size.tolist())), detector, 1.0, 0.0, False)
    return Proposals.of(poses.compose(frame, found.poses - np.array([*size / 2, 0, 0, 0])), found.scores)


def scan_view(picture: Picture, detector: Detector, first_step: float, angle: float, mirrored: bool) -> Proposals:
    return scan(picture, [Scanner(View(first_step, detector.per_octave, angle, mirrored), detector)], SERIAL)[0]
