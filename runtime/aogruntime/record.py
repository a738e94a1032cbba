"""How a model was made. It is stored with the model."""

import numpy as np
from attrs import Factory, frozen

from aogruntime.arrays import Floats, Mask


@frozen
class Figures:
    """How one node fared on held-back images. Counts are at a probability of one half."""

    objects: int
    found: int
    false_alarms: int
    average_precision: float

    @staticmethod
    def of(scores: Floats, true: Mask, objects: int) -> "Figures":
        """From the log odds of what was reported, and which of it was true."""
        hits, reported = true[np.argsort(-scores, kind="stable")], int((scores >= 0).sum())
        precisions = np.maximum.accumulate((np.cumsum(hits) / np.arange(1, len(hits) + 1))[::-1])[::-1]
        found = int(hits[:reported].sum())
        return Figures(objects, found, reported - found, float(precisions[hits].sum()) / max(objects, 1))

    @property
    def precision(self) -> float:
        return self.found / max(self.found + self.false_alarms, 1)

    @property
    def recall(self) -> float:
        return self.found / max(self.objects, 1)


@frozen
class DataSet:
    name: str
    role: str
    """labels, partial or background"""
    images: int
    held_back: int


@frozen
class Record:
    seed: int
    data: tuple[DataSet, ...]
    examples: dict[str, int] = Factory(dict)
    """How many isolated examples each detector learned from."""
    held_back: dict[str, dict[str, Figures]] = Factory(dict)
    """By `find` node, then by the processes that ran, such as "alpha+beta"."""
    notes: list[str] = Factory(list)
    folds: list[int] = Factory(list)
    """Those that the rigid nodes were calibrated on. With several, each was held back in turn."""

    def __str__(self) -> str:
        by_folds = len(self.folds) > 1
        lines = [
            f"{each.name} ({each.role}): {each.images} images, "
            + ("held back a fifth at a time" if by_folds else f"{each.held_back} held back")
            for each in self.data
        ]
        if self.examples:
            lines.append("Examples: " + ", ".join(f"{node} {count}" for node, count in self.examples.items()))
        lines += self.notes
        for node, by_processes in self.held_back.items():
            objects = max((each.objects for each in by_processes.values()), default=0)
            lines += ["", f"{node}: {objects} held-back objects, at a threshold of 0.5"]
            lines.append(f"  {'processes':18}{'precision':>10}{'recall':>8}{'AP':>8}")
            for processes, each in by_processes.items():
                lines.append(
                    f"  {processes:18}{each.precision:>10.1%}{each.recall:>8.1%}{each.average_precision:>8.1%}"
                )
        return "\n".join(lines)
