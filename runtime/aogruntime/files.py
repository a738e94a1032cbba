"""Finding files, and writing them so that a failure leaves the old one whole."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal

from aogruntime.errors import AogError


def find_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files anywhere below `folder` with these suffixes in any case. Hidden ones, like `._photo.jpg`, stay out."""
    return [path for path in map(Path, walk(folder, suffixes)) if os.path.isfile(path)]  # noqa: PTH113  It never raises.


def walk(folder: Path, suffixes: Collection[str]) -> Iterator[str]:
    """Like `find_files`, but with broken links and folders that cannot be listed, for the caller to report."""
    endings = tuple(suffixes)
    waiting = [(str(folder), True)]
    while waiting:
        path, is_folder = waiting.pop()
        if not is_folder:
            yield path
            continue
        try:
            with os.scandir(path) as entries:
                waiting += sorted(filter(None, (_wanted(entry, endings) for entry in entries)), reverse=True)
        except OSError:
            yield path


def _wanted(entry: os.DirEntry[str], endings: tuple[str, ...]) -> tuple[str, bool] | None:
    """Its path, and whether it is a folder. A pipe or a device is not wanted: reading it might never end."""
    if entry.name.startswith("."):
        return None
    if entry.is_dir(follow_symlinks=False):
        return entry.path, True
    if not entry.name.lower().endswith(endings):
        return None
    is_broken = entry.is_symlink() and not os.path.exists(entry)  # noqa: PTH110  It takes a loop of links.
    return (entry.path, False) if is_broken or entry.is_file() else None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    if path.exists() and not path.is_file() and not path.is_dir():  # A device or a pipe is written to, not replaced.
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")
    file = open_draft(path, draft, "xb")
    try:
        with file:
            yield file
            settle(file, draft, path)
    finally:
        draft.unlink(missing_ok=True)


def open_draft(path: Path, draft: Path, mode: Literal["xb", "a+b"]) -> BinaryIO:
    """Open the file that is to replace `path`, with the permissions that `path` has."""
    if path.is_dir():
        raise AogError(f"{path}: is a folder, not a file")
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open(mode)
    except OSError as error:
        raise AogError(f"{path}: cannot be written: {error.strerror}") from None
    with suppress(OSError):  # There may be no such file yet, and some file systems have no permissions.
        draft.chmod(path.stat().st_mode)
    return file


def settle(file: BinaryIO, draft: Path, path: Path) -> None:
    """Close a draft and put it in the place of `path`, so that even a power cut leaves one of the two whole."""
    file.flush()
    os.fsync(file.fileno())
    file.close()
    draft.replace(path.resolve())
