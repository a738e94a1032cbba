"""Keeping a data set's training and test pictures apart."""

from collections import defaultdict
from pathlib import Path
from typing import Literal

from aogruntime.labels.pages import Pages

Purpose = Literal["train", "test"]
PREFERRED: dict[Purpose, tuple[str, ...]] = {"train": ("train", "val", "test"), "test": ("test", "val", "train")}
_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}


def split_named(name: str) -> str | None:
    word = name.casefold().removeprefix("obj_").removesuffix("_data").rstrip("0123456789")
    return word if (word := _SPELLINGS.get(word, word)) in PREFERRED["train"] else None


def one_split(files: list[Path], folder: Path, purpose: Purpose, pages: Pages) -> list[Path]:
    """Of files in folders such as `train` and `valid`, those that suit the purpose."""
    splits = defaultdict(list)
    for file in files:
        splits[next(filter(None, map(split_named, file.relative_to(folder).parts[:-1])), None)].append(file)
    if len(splits.keys() - {None}) < 2:
        return files
    chosen, *others = (split for split in PREFERRED[purpose] if split in splits)
    for split in others:
        for file in splits[split]:
            pages.note(f"files of other splits than `{chosen}`, not read", pages.name(file))
    return splits[chosen] + splits[None]
