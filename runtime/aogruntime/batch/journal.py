"""JSON lines that outlive a killed run. They grow in `NAME.partial`, which takes the name once it is complete."""

import hashlib
import json
import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from attrs import Factory, define

from aogruntime.errors import AogError
from aogruntime.files import open_draft, settle

_LINE_START = b'{"image": '


def fingerprint(files: Iterable[Path], settings: object) -> str:
    """Stands in each line for all that decides its objects, so that a run is never resumed with something else."""
    digest = hashlib.sha256(json.dumps(settings).encode())
    for path in files:
        if path.is_file():  # A pipe has been read already.
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]


@define
class Done:
    """The pictures that have their line. A file that was given twice has two."""

    lines: Counter[tuple[str, int | None]] = Factory(Counter)
    ids: set[int | str] = Factory(set)
    drawings: list[str] = Factory(list)
    length: int = 0
    """In bytes, without a last line that was torn off."""

    def take(self, path: Path, frame: int | None = None) -> bool:
        """Whether a line is left that stands for this picture."""
        if not self.lines or not self.lines[key := (os.path.realpath(path), frame)]:
            return False
        self.lines[key] -= 1
        return True


def partial_path(output: Path) -> Path:
    target = output.resolve() if output.is_symlink() else output
    return target.with_name(f"{target.name}.partial")


@contextmanager
def journal(
    output: Path, run: str, inputs: Iterable[str], resume: bool
) -> Iterator[tuple[Callable[[str], None], Done]]:
    """A function that adds a line, and what is there. `output` changes only if the block ends without an error.

    `resume` starts from an unfinished run's lines, or else from those of `output`.
    """
    partial, is_cut = partial_path(output), False
    if partial.is_symlink():
        raise AogError(f"{partial}: is a link, and results would be written through it; remove it")

    def append(line: str) -> None:
        nonlocal is_cut
        if not is_cut:  # Only now, so that a command that fails at once costs an unfinished run nothing.
            file.truncate(done.length)
            is_cut = True
        file.write(line.encode())
        file.flush()

    with open_draft(output, partial, "a+b") as file:
        if sys.platform != "win32":
            _lock(file, output)
        try:
            earlier = partial if file.seek(0, os.SEEK_END) else output
            done = _read(earlier, run, inputs) if resume and earlier.exists() else Done()
            if done.length and earlier == output:
                with output.open("rb") as finished:
                    shutil.copyfileobj(finished, file)
                file.flush()
            yield append, done
            append("")
        except BaseException:
            if not file.seek(0, os.SEEK_END):
                with suppress(OSError):  # Windows removes no open file.
                    partial.unlink()
            raise
        settle(file, partial, output)


def _lock(file: BinaryIO, output: Path) -> None:
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise AogError(f"{output}: another run is writing it") from None
    except OSError:
        pass  # Some network file systems have no locks.


def _read(path: Path, run: str, inputs: Iterable[str]) -> Done:
    done, afresh = Done(), "leave out `--resume` to start afresh"
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n") and _LINE_START.startswith(line[: len(_LINE_START)].rstrip(b"\0")):
                break
            done.length += len(line)
            if not line.strip():
                continue
            try:
                result = json.loads(line)
                done.lines[os.path.realpath(result["image"]), result.get("frame")] += 1
                done.ids.add(result["image_id"])
                done.drawings += [Path(result["drawing"]).name] if "drawing" in result else []
            except (ValueError, LookupError, TypeError, RecursionError):
                raise AogError(f"{path}: line {number} is not a result of `aog parse`; {afresh}") from None
            if result.get("run") != run:
                raise AogError(f"{path}: line {number} was made with another model or other settings; {afresh}")
    named = {name for name, _ in done.lines}
    if named and named.isdisjoint(map(os.path.realpath, inputs)):
        raise AogError(f"{path}: none of its pictures is an input. Resume from the same folder, or {afresh}")
    return done
