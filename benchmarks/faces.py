"""The speed of a full face parse, as a ratio to OpenCV's Haar cascade on the same pictures in the same run.

    python -m venv .venv-peers && .venv-peers/bin/pip install "opencv-python-headless<5"
    python benchmarks/faces.py .venv-peers/bin/python LABELS.json...

Both the peer and the API get decoded pictures, one at a time. The command line's time is that of the whole process:
starting, decoding and writing COCO results.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import aogdsl
from aogruntime.images import load_gray
from aogruntime.labels.coco import read_coco


def compare(peer_python: str, labels: Path, thread_counts: list[int]) -> None:
    paths = [image.path for image in read_coco(labels).images]
    images, model = [load_gray(path) for path in paths], aogdsl.load_model("face")
    megapixels = sum(image.size for image in images) / 1e6
    model.parse(images[0], threshold=0)  # Loads the kernels.
    for threads in thread_counts:
        command = [peer_python, Path(__file__).with_name("peers.py"), *paths]
        peer = float(
            subprocess.run(command, input=f"haar {threads}", text=True, capture_output=True, check=True).stdout
        )

        started = time.perf_counter()
        for image in images:
            model.parse(image, threshold=0, threads=threads)
        api = time.perf_counter() - started

        with tempfile.TemporaryDirectory() as folder:
            options = [
                "--threshold",
                "0",
                "--format",
                "coco",
                "--threads",
                str(threads),
                "-o",
                f"{folder}/results.json",
            ]
            started = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "aogdsl", "parse", "face", labels, *options], capture_output=True, check=True
            )
            cli = time.perf_counter() - started

        cells = (f"{1000 * seconds / megapixels:.0f} ({peer / seconds:.1f}x)" for seconds in (api, cli))
        print(
            f"| {labels.parent.name} | {threads} | {1000 * peer / megapixels:.0f} | {' | '.join(cells)} |", flush=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer_python", help="a Python that has OpenCV 4")
    parser.add_argument("labels", type=Path, nargs="+")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    arguments = parser.parse_args()
    print("| Set | Threads | Haar, ms per megapixel | API | Command line |\n|---|---|---|---|---|")
    for path in arguments.labels:
        compare(arguments.peer_python, path, arguments.threads)
