"""The model file: a zip archive of `model.json` and the `.npy` arrays that it names. It holds no code."""

import io
import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import cattrs
import numpy as np

from aogruntime.arrays import Array
from aogruntime.errors import ModelError
from aogruntime.plan import codec
from aogruntime.terminals import Terminal
from aogruntime.terminals.kinds import AnyTerminal

FORMAT_VERSION = 1
MAX_BYTES = 256 * 2**20
MAX_MANIFEST_BYTES = 32 * 2**20  # Parsed, JSON takes some twenty times its size.
_MANIFEST = "model.json"
_TOO_LARGE = f"a model may unpack to at most {MAX_BYTES >> 20} MB, and its plan to {MAX_MANIFEST_BYTES >> 20} MB"
_LARGEST = 1e15  # Sums and products of such numbers stay finite.
_ARRAY_TYPES = tuple(map(np.dtype, ("i1", "u1", "i2", "i4", "i8", "f4", "f8")))

Stored = TypeVar("Stored")


def _converter(arrays: Callable[[Any], Any]) -> cattrs.Converter:
    """`arrays` turns an array into its name when writing, and a name into its array when reading."""

    def is_array(annotation: Any) -> bool:
        return bool(annotation == Array)

    converter = codec.converter()
    converter.register_structure_hook(float, _number)
    converter.register_unstructure_hook_func(is_array, arrays)
    converter.register_structure_hook_func(is_array, lambda name, _: arrays(name))
    codec.tag(converter, AnyTerminal)
    converter.register_unstructure_hook(Terminal, converter.get_unstructure_hook(AnyTerminal))
    converter.register_structure_hook(Terminal, converter.get_structure_hook(AnyTerminal))
    return converter


def write(file: BinaryIO, model: object) -> None:
    """The same model always gives the same bytes."""
    with zipfile.ZipFile(file, "w") as archive:

        def add(name: str, content: bytes) -> str:
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
            return name

        def add_array(array: Array) -> str:
            content = io.BytesIO()
            np.save(content, np.ascontiguousarray(array), allow_pickle=False)
            return add(f"arrays/{len(archive.filelist)}.npy", content.getvalue())

        manifest = {"format_version": FORMAT_VERSION, **_converter(add_array).unstructure(model)}
        add(_MANIFEST, json.dumps(manifest, indent=1, allow_nan=False).encode())
        _check_size(archive)


def read(path: Path, kind: type[Stored]) -> Stored:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ModelError(_TOO_LARGE)
        with zipfile.ZipFile(path) as archive:
            _check_size(archive)
            # Each member is handed out once, or a short manifest could name one large array a million times.
            unread = {entry.filename: entry for entry in archive.filelist}
            manifest = json.loads(_unpack(archive, unread.pop(_MANIFEST)), parse_float=_number, parse_constant=_number)
            _check_version(manifest["format_version"])
            return _converter(lambda name: _array(_unpack(archive, unread.pop(name)))).structure(manifest, kind)
    except ModelError as error:
        cause = str(error)
    except zipfile.BadZipFile as error:
        hint = "; `aog train` makes a model from a grammar" if path.suffix.lower() == ".aog" else f" ({error})"
        cause = f"not a model file, or a damaged one{hint}"
    except OSError as error:
        cause = str(error.strerror or error)
    except KeyError as error:
        cause = f"the model is damaged: it lacks {str(error)[:200]}"
    except Exception as error:  # zipfile, zlib, json, numpy and cattrs each have errors of their own.
        cause = f"the model is damaged: {str(error)[:200] or type(error).__name__}"
    raise ModelError(f"{path}: {cause}")


def _check_size(archive: zipfile.ZipFile) -> None:
    unpacked = sum(entry.file_size for entry in archive.filelist)
    if unpacked > MAX_BYTES or archive.getinfo(_MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise ModelError(_TOO_LARGE)


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise ValueError("its format version is no version")
    if version > FORMAT_VERSION:
        raise ModelError(f"has format version {version}, and this aogdsl reads up to {FORMAT_VERSION}; upgrade it")


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """No more than the stated size is unpacked. For other methods than these, zipfile does not see to that."""
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is packed by an unknown method")
    with archive.open(entry) as member:
        return member.read(entry.file_size)


def _number(value: str | float, _: object = None) -> float:
    if not abs(number := float(value)) <= _LARGEST:
        raise ValueError(f"it holds the number {number}")
    return number


def _array(content: bytes) -> Array:
    """The header is believed only if the bytes are there."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    if is_fortran or dtype not in _ARRAY_TYPES:
        raise ValueError("an array holds something other than plain numbers")
    array: Array = np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape).copy()
    if not -_LARGEST <= array.min(initial=0) <= array.max(initial=0) <= _LARGEST:
        raise ValueError("an array holds a number that is too large, or no number")
    return array
