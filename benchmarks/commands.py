"""Every command and its call, on small and large inputs: python benchmarks/commands.py [--nodes N...] [--examples N...]

The last column is the call's time for each node or example, over that at the smallest size. Above 1, it grows too fast.
`large.py` times parsing by the picture's size, and `lint.py` the language server.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import glyphs

import aogdsl

_first: dict[tuple[str, str], float] = {}


def row(size: int, unit: str, call: Callable[[], object], *command: object) -> None:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "aogdsl", *map(str, command)], capture_output=True, check=True)
    middle = time.perf_counter()
    if middle - started < 3:  # The first call imports its machinery.
        call()
    again = time.perf_counter()
    call()
    seconds = time.perf_counter() - again
    growth = seconds / size / _first.setdefault((str(command[0]), unit), seconds / size)
    print(f"| {command[0]} | {size:,} {unit} | {middle - started:.2f} | {seconds:.3f} | {growth:.2f} |", flush=True)


def by_nodes(folder: Path, nodes: int) -> None:
    (path := folder / f"signs{nodes}.aog").write_text(text := aogdsl.format_text(glyphs.grammar(nodes)))
    row(nodes, "nodes", lambda: aogdsl.lint_text(text), "lint", path)
    row(nodes, "nodes", lambda: aogdsl.format_text(text), "fmt", "--check", path)
    row(nodes, "nodes", lambda: aogdsl.compile(aogdsl.load(path)), "compile", path)
    row(nodes, "nodes", lambda: aogdsl.show(aogdsl.load(path)), "show", path, "-o", folder / "signs.svg")
    row(
        nodes, "nodes", lambda: list(aogdsl.sample(aogdsl.load(path))), "sample", path, "-o", folder / f"samples{nodes}"
    )


def by_examples(folder: Path, size: int, unit: str, nodes: int, examples: int) -> None:
    (path := folder / "trained.aog").write_text(glyphs.grammar(nodes))
    labels, stored = glyphs.write_pictures(folder / f"{size}{unit}", nodes, examples, 0), folder / "signs.aogm"
    row(size, unit, lambda: aogdsl.draft(labels), "init", labels, "-o", folder / f"draft{size}{unit}.aog")
    row(
        size, unit, lambda: aogdsl.train(aogdsl.load(path), labels, progress=False), "train", path, labels, "-o", stored
    )
    model, test = aogdsl.load_model(stored), glyphs.write_pictures(folder / "test", nodes, 40, 1)
    test = labels if unit == "examples" and examples > 40 else test
    images = [image.path for image in aogdsl.read_labels(test).images]
    row(size, unit, lambda: aogdsl.tune(model, test, progress=False), "tune", stored, test, "-o", folder / "tuned.aogm")
    row(size, unit, lambda: [model.parse(image) for image in images], "parse", stored, test)
    row(size, unit, lambda: aogdsl.evaluate(model, test, progress=False), "eval", stored, test, "--no-draw")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nodes", type=int, nargs="*", default=[5, 500])
    parser.add_argument("--trained-nodes", type=int, nargs="*", default=[5, 25], help="these are also trained")
    parser.add_argument("--examples", type=int, nargs="*", default=[10, 5000])
    given = parser.parse_args()
    print("| Command | Size | Command line, s | API, s | Growth |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        for count in given.nodes:
            by_nodes(Path(name), count)
        for count in given.trained_nodes:
            by_examples(Path(name), count, "nodes", count, max(3 * count, 15))
        for count in given.examples:
            by_examples(Path(name), count, "examples", 5, count)
