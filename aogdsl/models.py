"""Opening models."""

import os

from aogdsl import shipped
from aogruntime.model import Model


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model from a file, or a shipped one by name."""
    return Model.load(shipped.locate(path, ".aogm"))
