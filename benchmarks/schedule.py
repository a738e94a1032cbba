"""A tuned plan's time and recall, beside those of the naive plan with the same parameters.

    python benchmarks/schedule.py [--nodes N]      a generated grammar, trained and tested on pictures made for it
    python benchmarks/schedule.py MODEL LABELS     a shipped model, on your pictures

Recall is at a probability of one half. With `--save`, the naive model is written too, for other scorers.
"""

import argparse
import tempfile
import time
from pathlib import Path

import attrs
import glyphs

import aogdsl
from aogruntime.images import load_gray


def compare(model: aogdsl.Model, grammar: aogdsl.Grammar, labels: Path, save: Path | None) -> None:
    images = [load_gray(image.path) for image in aogdsl.read_labels(labels, "test").images]
    plans = {"naive": aogdsl.compile(grammar, naive=True), "tuned": model.plan}
    print(
        f"{len(grammar.nodes)} nodes\n\n| Plan | ms per megapixel | Speed | Recall | Precision |\n|---|---|---|---|---|"
    )
    times = {}
    for name, plan in plans.items():
        planned = attrs.evolve(model, plan=plan)
        if save and name == "naive":
            planned.save(save)
        planned.parse(images[0])
        started = time.perf_counter()
        for image in images:
            planned.parse(image)
        times[name] = 1e9 * (time.perf_counter() - started) / sum(image.size for image in images)
        figures = next(iter(aogdsl.evaluate(planned, labels, progress=False).categories.values()))
        speed = f"{times[name]:.0f} | {times['naive'] / times[name]:.1f}x"
        print(f"| {name} | {speed} | {100 * figures.recall:.1f} | {100 * figures.precision:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", nargs="?")
    parser.add_argument("labels", nargs="?", type=Path)
    parser.add_argument("--nodes", type=int, default=100)
    parser.add_argument("--save", type=Path)
    given = parser.parse_args()
    if given.model:
        compare(aogdsl.load_model(given.model), aogdsl.load(given.model), given.labels, given.save)
    else:
        with tempfile.TemporaryDirectory() as folder:
            written = aogdsl.loads(glyphs.grammar(given.nodes))
            trained = aogdsl.train(
                written, glyphs.write_pictures(Path(folder, "train"), given.nodes, 3 * given.nodes, 0)
            )
            print(trained.plan.schedule.summary if trained.plan.schedule else "It was not scheduled.")
            compare(trained, written, glyphs.write_pictures(Path(folder, "test"), given.nodes, 120, 1), given.save)
