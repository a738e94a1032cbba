"""What is still found when a third of each object is covered: covered.py MODEL LABELS.json FOLDER

The left or the right third of each box, at random, is covered with a piece of another picture. The folder gets those
pictures, their labels, and COCO results with every process (all.json) and with alpha alone (alpha.json) for a scorer.
It prints the states of the labelled parts, by whether their centre is under the cover.
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

import aogdsl
from aogruntime import poses
from aogruntime.images import load_gray

if len(sys.argv) != 4:
    sys.exit(__doc__)
name, labels, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
document, model, random = json.loads(labels.read_bytes()), aogdsl.load_model(name), np.random.default_rng(0)
pictures = [load_gray(labels.parent / image["file_name"]) for image in document["images"]]
folder.mkdir(parents=True)
states = {"covered": Counter(), "clear": Counter()}
for number, image in enumerate(document["images"]):
    picture, covers = pictures[number].copy(), []
    for x, y, width, height in (each["bbox"] for each in document["annotations"] if each["image_id"] == image["id"]):
        left = x + random.integers(2) * 2 * width / 3
        under = picture[max(round(y), 0) : round(y + height), max(round(left), 0) : round(left + width / 3)]
        under[:] = np.pad(pictures[number - 1], ((0, under.shape[0]), (0, under.shape[1])), "symmetric")[
            : under.shape[0], : under.shape[1]
        ]
        covers.append((np.array([x, y, width, height]), left))
    image["file_name"] = f"{number}.png"
    Image.fromarray(picture).save(folder / image["file_name"])
    for found in model.parse(picture):
        for box, left in (cover for cover in covers if poses.overlap(cover[0], np.array(found.box)) > 0.5):
            for part in (part for part in found.parts.values() if part.label):
                hidden = 0 < part.box[0] + part.box[2] / 2 - left < box[2] / 3
                states["covered" if hidden else "clear"][part.state.value] += 1
(folder / "labels.json").write_text(json.dumps(document))
for results, only in (("all.json", []), ("alpha.json", ["--only", "alpha"])):
    options = [folder / "labels.json", "--threshold", "0", "--format", "coco", "-o", folder / results, *only]
    subprocess.run([sys.executable, "-m", "aogdsl", "parse", name, *options], capture_output=True, check=True)
for where, counts in states.items():
    print(f"{where} parts: {', '.join(f'{count} {state}' for state, count in counts.most_common())}")
