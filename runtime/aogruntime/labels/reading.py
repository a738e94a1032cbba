"""The one way in to labels of any format."""

from pathlib import Path

from aogruntime.labels import LabelSet
from aogruntime.labels.coco import read_coco


def read_labels(path: Path) -> LabelSet:
    return read_coco(path)


def holds_labels(path: Path) -> bool:
    """Whether this is labels, and not a picture or a plain folder of pictures."""
    return not path.is_dir() and path.suffix.lower() == ".json"
