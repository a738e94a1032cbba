"""The grammars and models that come with the package."""

import os
from pathlib import Path

import aoggrammars

from aogruntime.errors import AogError


def by_name(suffix: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(aoggrammars.__file__).parent.glob(f"*{suffix}"))}


def locate(name: str | os.PathLike[str], suffix: str) -> Path:
    """The user's file or, if there is none, the shipped one of that name."""
    path, shipped = Path(name), by_name(suffix)
    if os.fspath(name) in shipped and not path.is_file():
        return shipped[os.fspath(name)]
    if not path.exists():
        hint = "" if path.suffix else f"; the shipped names are {', '.join(shipped)}"
        raise AogError(f"{path}: no such file{hint}")
    return path
