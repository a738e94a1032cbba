"""How a model was made. It is stored with the model."""

from attrs import frozen


@frozen
class Figures:
    """How one node fared on held-back images. Counts are at a probability of one half."""

    objects: int
    found: int
    false_alarms: int
    average_precision: float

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
    examples: dict[str, int]
    """How many isolated examples each detector learned from."""
    held_back: dict[str, dict[str, Figures]]
    """By `find` node, then by the processes that ran, such as "alpha+beta"."""

    def __str__(self) -> str:
        lines = [f"{each.name} ({each.role}): {each.images} images, {each.held_back} held back" for each in self.data]
        lines.append("Examples: " + ", ".join(f"{node} {count}" for node, count in self.examples.items()))
        for node, by_processes in self.held_back.items():
            objects = next(iter(by_processes.values())).objects
            lines += ["", f"{node}: {objects} held-back objects, at a threshold of 0.5"]
            lines.append(f"  {'processes':18}{'precision':>10}{'recall':>8}{'AP':>8}")
            for processes, each in by_processes.items():
                lines.append(
                    f"  {processes:18}{each.precision:>10.1%}{each.recall:>8.1%}{each.average_precision:>8.1%}"
                )
        return "\n".join(lines)
