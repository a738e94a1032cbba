"""A model's speed, as a ratio to a peer's on the same pictures in the same run.

    python benchmarks/speed.py MODEL LABELS.json -- PEER COMMAND...

The peer's command is run with {labels}, {threads} and {results} filled in, and must print "N ms per megapixel",
decoding excluded. `benchmarks/haar.py` is one. The API also gets decoded pictures, one at a time, and the box, outline
and keypoints of every object are read. The command line's time is that of the whole process: starting, decoding and
writing COCO results. Each takes its best of a few turns, and the threshold is 0, as for the accuracy figures.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import aogdsl
from aogruntime.images import load_gray
from aogruntime.labels.reading import read_labels


def compare(given: argparse.Namespace, threads: int, results: Path) -> str:
    name, labels, peer, turns = given.model, given.labels, given.peer, given.turns
    images, model = [load_gray(image.path) for image in read_labels(labels).images], aogdsl.load_model(name)
    megapixels = sum(image.size for image in images) / 1e6
    model.parse(images[0], threshold=0)  # Loads the kernels.

    def time_peer() -> float:
        command = [word.format(labels=labels, threads=threads, results=results) for word in peer]
        printed = subprocess.run(command, text=True, capture_output=True, check=True).stdout
        return float(re.findall(r"([\d.]+) ms per megapixel", printed)[-1])

    def time_api() -> float:
        started = time.perf_counter()
        for image in images:
            for found in model.parse(image, threshold=0, threads=threads, min_size=given.min_size):
                _ = found.box, found.outline, found.keypoints
        return 1000 * (time.perf_counter() - started) / megapixels

    def time_command_line() -> float:
        options = ["--threshold", "0", "--format", "coco", "--threads", str(threads), "-o", str(results)]
        options += ["--min-size", str(given.min_size)] if given.min_size else []
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "aogdsl", "parse", name, labels, *options], capture_output=True, check=True
        )
        return 1000 * (time.perf_counter() - started) / megapixels

    timings = [(time_peer(), time_api(), time_command_line()) for _ in range(turns)]
    theirs, *ours = map(min, zip(*timings, strict=True))
    cells = [
        Path(name).stem,
        labels.parent.name,
        threads,
        f"{theirs:.0f}",
        *(f"{each:.0f} ({theirs / each:.1f}x)" for each in ours),
    ]
    return f"| {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("labels", type=Path)
    parser.add_argument("peer", nargs="+")
    parser.add_argument("--threads", type=int, action="append", help="default: 1, then 2")
    parser.add_argument("--turns", type=int, default=2)
    parser.add_argument("--min-size", type=float, help="the width of the narrowest objects that the peer looks for")
    given = parser.parse_args()
    print("| Model | Set | Threads | Peer, ms per megapixel | API | Command line |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for count in given.threads or (1, 2):
            print(
                compare(given, count, Path(folder, "results.json")),
                flush=True,
            )
