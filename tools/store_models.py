"""Trains the small models in `tests/stored`, and records what they find.

    python tools/store_models.py

Run it only for a new format version. The files of a released version stay as they are, for every later release to open.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import get_args

from PIL import Image

import aogdsl
from aogruntime.archive import FORMAT_VERSION
from aogruntime.plan.inference import InferenceStep

TESTS = Path(__file__).parents[1] / "tests"
FOLDER = TESTS / "stored" / f"v{FORMAT_VERSION}"
sys.path.insert(0, str(TESTS))

import toys  # noqa: E402


def store(name, scenes, picture, boxes=None):
    """`boxes` are what another detector says of the picture."""
    with tempfile.TemporaryDirectory() as folder:
        labels = toys.write_coco(Path(folder), scenes)
        peer = [each | {"score": 0.9} for each in json.loads(labels.read_text())["annotations"]]
        labels.with_name("peer.json").write_text(json.dumps(peer))
        grammar = aogdsl.load(FOLDER.parent / f"{name}.aog")
        model = aogdsl.train(grammar, labels, external={"peer": labels.with_name("peer.json")} if boxes else {})
    model.save(FOLDER / f"{name}.aogm")
    Image.fromarray(picture).save(FOLDER / f"{name}.png", optimize=True)
    external = {"peer": boxes} if boxes else {}
    objects = [each.to_dict() for each in model.parse(picture, 0.3, external=external)]
    (FOLDER / f"{name}.json").write_text(json.dumps({"external": external, "objects": objects}) + "\n")
    print(name, *(f"{each['node']} {each['case']} {each['score']:.1f}," for each in objects))
    return {type(step) for step in model.plan.inference}


def main():
    robots, flags = map(toys.robot_scene, range(20)), (toys.flag_scene(seed, turned=False) for seed in range(20, 44))
    both = toys.Canvas(500, (200, 140), clutter=6).robot(60, 65, 50).flag(160, 35, 44).flag(160, 100, 44, mirrored=True)
    steps = store("rigid", [*robots, *flags], both.pixels(), [{"bbox": [35, 40, 50, 50], "score": 0.9}])
    arrow = [(20 + 20j, 20 + 20j + arm) for arm in (32 + 32j, 20 + 2j, 2 + 20j)]
    strokes = [*arrow, (20 + 75j, 20 + 110j, 55 + 110j)]
    picture = toys.drawing(strokes, [((80 + 15j, 150 + 30j, 100 + 100j), 90)], size=(160, 120))
    steps |= store("geometric", map(toys.ArrowScene, range(25)), picture)
    if lacking := set(get_args(InferenceStep)) - steps:
        sys.exit(f"No stored grammar needs these steps: {', '.join(sorted(step.__name__ for step in lacking))}")


if __name__ == "__main__":
    main()
