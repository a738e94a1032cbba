"""The model file: a zip archive of `model.json` and the `.npy` arrays that it names. It holds no code."""

import io
import json
import math
import zipfile
import zlib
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
_MANIFEST = "model.json"

Stored = TypeVar("Stored")


def _converter(arrays: Callable[[Any], Any]) -> cattrs.Converter:
    """`arrays` turns an array into its name when writing, and a name into its array when reading."""

    def is_array(annotation: Any) -> bool:
        return bool(annotation == Array)

    converter = codec.converter()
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


def read(path: Path, kind: type[Stored]) -> Stored:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.filelist) > MAX_BYTES:
                raise ModelError(f"{path}: a model may unpack to at most {MAX_BYTES >> 20} MB")
            manifest = json.loads(archive.read(_MANIFEST), parse_float=_finite, parse_constant=_finite)
            if (version := manifest["format_version"]) != FORMAT_VERSION:
                raise ModelError(
                    f"{path}: has format version {version}, and this aogdsl reads {FORMAT_VERSION}; upgrade it"
                )
            return _converter(lambda name: _array(archive.read(name))).structure(manifest, kind)
    except zipfile.BadZipFile as error:
        hint = "; `aog train` makes a model from a grammar" if path.suffix.lower() == ".aog" else f" ({error})"
        raise ModelError(f"{path}: not a model file, or a damaged one{hint}") from None
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror or error}") from None
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        EOFError,
        RuntimeError,
        MemoryError,
        zlib.error,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"{path}: the model is damaged: {cause}") from None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"it holds the number {text}")
    return number


def _array(content: bytes) -> Array:
    array: Array = np.load(io.BytesIO(content), allow_pickle=False)
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise ValueError("an array holds something other than finite numbers")
    return array
