"""Throughput and memory of one long run of the command line, beside a plain loop over the Python API.

    python benchmarks/batch.py MODEL FOLDER [--count 10000] [--threads 1]

The folder's pictures are copied in turn into a temporary tree, until there are `count`. The command writes JSON lines
to a file, and its memory is read as they come. The loop parses the folder's own pictures from their paths.
"""

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import aogdsl
from aogruntime.batch.journal import partial_path
from aogruntime.images import find_images, load_gray

_IN_A_FOLDER = 500
_SECONDS_BETWEEN_READINGS = 0.25


def fill(tree: Path, pictures: list[Path], count: int) -> None:
    for number, picture in enumerate(itertools.islice(itertools.cycle(pictures), count)):
        (folder := tree / f"{number // _IN_A_FOLDER:03}").mkdir(parents=True, exist_ok=True)
        shutil.copy(picture, folder / f"{number:06}{picture.suffix}")


def run_command(model: str, tree: Path, threads: int) -> tuple[float, float, list[tuple[int, float]]]:
    """Seconds on the clock and of CPU, and readings of (bytes written, megabytes in memory)."""
    output, readings = tree.with_name("results.jsonl"), []
    options = ["--format", "jsonl", "-o", output, "--threads", str(threads)]
    started = time.perf_counter()
    process = psutil.Popen([sys.executable, "-m", "aogdsl", "parse", model, tree, *options], stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            readings.append((partial_path(output).stat().st_size, process.memory_info().rss / 2**20))
        time.sleep(_SECONDS_BETWEEN_READINGS)
    if process.returncode:
        sys.exit(f"aog parse ended with status {process.returncode}")
    times = os.times()
    return time.perf_counter() - started, times.children_user + times.children_system, readings


def time_loop(model: str, pictures: list[Path]) -> float:
    """Seconds of CPU for each picture."""
    loaded = aogdsl.load_model(model)
    loaded.parse(pictures[0])  # Loads the kernels.
    started = time.process_time()
    for picture in pictures:
        loaded.parse(picture)
    return (time.process_time() - started) / len(pictures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--threads", type=int, default=1)
    given = parser.parse_args()
    pictures = find_images(given.folder)[: given.count]
    megapixels = sum(load_gray(picture).size for picture in pictures) / len(pictures) / 1e6
    in_loop = time_loop(given.model, pictures)
    with tempfile.TemporaryDirectory() as folder:
        fill(tree := Path(folder, "pictures"), pictures, given.count)
        wall, cpu, readings = run_command(given.model, tree, given.threads)
        lines = tree.with_name("results.jsonl").read_bytes().count(b"\n")
    print(f"{lines:,} lines for {given.count:,} pictures of {megapixels:.3f} megapixels on average")
    print(f"{wall:.1f} s on the clock, {cpu:.1f} s of CPU: {given.count / cpu:.0f} pictures for each second of CPU")
    print(f"CPU time is {cpu / given.count / in_loop:.2f} times that of the loop over the API")
    for share in (0.1, 0.5, 1):
        most = max((memory for written, memory in readings if written <= share * readings[-1][0]), default=0)
        print(f"most memory in the first {share:.0%} of the run: {most:.0f} MB")
