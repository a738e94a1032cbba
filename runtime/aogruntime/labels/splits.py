"""Keeping a data set's training and test pictures apart."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeVar

from aogruntime.files import find_files
from aogruntime.labels.locating import above
from aogruntime.labels.pages import Pages

Item = TypeVar("Item")
Purpose = Literal["train", "test"]
PREFERRED: dict[Purpose, tuple[str, ...]] = {"train": ("train", "val", "test"), "test": ("test", "val", "train")}
_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}


def split_named(name: str) -> str | None:
    word = name.casefold().removeprefix("obj_").removesuffix("_data").rstrip("0123456789")
    return word if (word := _SPELLINGS.get(word, word)) in PREFERRED["train"] else None


def one_split(
    items: list[Item],
    split_of: Callable[[Item], str | None],
    name: Callable[[Item], str],
    purpose: Purpose,
    pages: Pages,
) -> list[Item]:
    """Those of the split that suits the purpose, and those that are in none."""
    splits = list(map(split_of, items))
    chosen = next((split for split in PREFERRED[purpose] if split in splits), None)
    for item, split in zip(items, splits, strict=True):
        if split not in (chosen, None):
            pages.note(f"labels of other splits than `{chosen}`, not read", name(item))
    return [item for item, split in zip(items, splits, strict=True) if split in (chosen, None)]


def files_of_one_split(files: list[Path], folder: Path, purpose: Purpose, pages: Pages) -> list[Path]:
    """By the names of their folders, such as `train` and `valid`."""

    def split_of(file: Path) -> str | None:
        return next(filter(None, map(split_named, file.relative_to(folder).parts[:-1])), None)

    return one_split(files, split_of, pages.name, purpose, pages)


def listed_splits(folder: Path) -> dict[str, str]:
    """The split of each picture's name, by the lists that a Pascal VOC set keeps beside its annotations."""
    home = above(folder) if folder.resolve().name.casefold() == "annotations" else folder
    lists = [(split_named(file.stem), file) for file in find_files(home / "ImageSets/Main", {".txt"})]
    return {
        name.strip(): split
        for split, file in lists
        if split
        for name in file.read_text("utf-8-sig", errors="replace").splitlines()
    }
