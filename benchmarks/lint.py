"""The CPU time of `aog lint` and `aog fmt` as whole processes, beside that of a Python that does nothing.

    python benchmarks/lint.py

Each takes its best of several turns, with the bytecode cached as after `pip install`. The exit status is 1 if a lint is
over its limit: 0.25 s for a shipped grammar, and 2 s for one of 1,000 nodes.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from aogdsl import shipped
from aogdsl.linter import lint_text

TURNS = 7


def rigid(nodes: int) -> str:
    """A tree in which each node has up to four parts."""
    lines = ["find Node0"]
    for k in range(nodes):
        children = range(4 * k + 1, min(4 * k + 5, nodes))
        parts = "".join(f'  part p{c}: Node{c}(keypoints = "point{c}", size = 0.6)\n' for c in children)
        body = ('  label "thing"\n' if k == 0 else "  gamma\n") + "  alpha boosted(size = (24px, 16px), trees = 200)\n"
        lines.append(f"and Node{k} {{\n{body}  beta\n{parts}}}" if parts else f"terminal Node{k} {{\n{body}}}")
    return "\n".join(lines)


def geometric(nodes: int) -> str:
    bends = [
        f"and Bend{k} {{\n  beta\n  part a: Edge\n  part b: Edge\n  let centre = crossing(a, b)\n"
        f"  require distance(a.start, b.start) < {4 + k % 9}px\n  require angle(a, b) in 20deg..{30 + k % 140}deg\n"
        "  relate angle(a, b)\n}"
        for k in range(nodes - 1)
    ]
    return "\n".join([*(f"find Bend{k}" for k in range(nodes - 1)), "terminal Edge { alpha segments }", *bends])


def cpu_time() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def best(command: list[str], environment: dict[str, str]) -> float:
    def once() -> float:
        started = cpu_time()
        if subprocess.run(command, env=environment, capture_output=True, check=False).returncode > 1:
            sys.exit(f"{' '.join(command)} could not run")
        return cpu_time() - started

    return min(once() for _ in range(TURNS))


def main(folder: Path) -> int:
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
    cases = [(path, 0.25) for path in shipped.by_name(".aog").values()]
    faulty = rigid(1000).replace(": Node", ": Nod").replace("24px", "24 px")
    for name, text in (("1000-rigid", rigid(1000)), ("1000-geometric", geometric(1000)), ("1000-faulty", faulty)):
        (folder / f"{name}.aog").write_text(text, encoding="utf-8")
        cases.append((folder / f"{name}.aog", 2.0))

    idle, late = best([sys.executable, "-c", ""], environment), False
    print(
        f"Python alone: {idle:.3f} s\n{'grammar':<16}{'aog lint':>10}{'x Python':>10}{'aog fmt':>10}{'lint_text':>11}"
    )
    lint_text("")
    for path, limit in cases:
        aog = [sys.executable, "-m", "aogdsl"]
        lint, fmt = (best([*aog, *words, str(path)], environment) for words in (["lint"], ["fmt", "--check"]))
        started = time.process_time()
        lint_text(path.read_text(encoding="utf-8"), path)
        inside = time.process_time() - started
        print(
            f"{path.stem:<16}{lint:>8.3f} s{lint / idle:>10.1f}{fmt:>8.3f} s{inside:>9.3f} s{'  over' * (lint > limit)}"
        )
        late |= lint > limit
    return int(late)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
