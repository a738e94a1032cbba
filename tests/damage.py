"""Every way of damaging one field or one array of a model file."""

import copy
import io
import json
import zipfile
from collections import defaultdict

import numpy as np

GONE = object()
_NUMBERS = 0, -1, 1, 2, 3, 999, 10**9, 10**30, 1e-300, 1e14, -1e14, "nan", None
_MEASURES = 1.0, "a", ["start", 1.0], ["outline"], ["<", 1.0, 2.0], ["*", 1e14, ["*", 1e14, 1e14]]
_ARRAYS = {
    "emptied": lambda a: a[:0],
    "shortened": lambda a: a[1:],
    "narrowed": lambda a: a[..., 1:],
    "cut to a row": lambda a: a[:1],
    "cut to a column": lambda a: a[:, :1] if a.ndim > 1 else a[0],
    "doubled": lambda a: np.concatenate([a, a]),
    "deepened": lambda a: a[..., None],
    "flattened": np.ravel,
    "reversed": lambda a: a[::-1],
    "negated": np.negative,
    "zeroed": np.zeros_like,
    "tiny": lambda a: (a * 1e-300).astype(a.dtype),
    "enlarged": lambda a: a * 1000,
    "largest": lambda a: np.full_like(a, 1e14 if a.dtype.kind == "f" else min(np.iinfo(a.dtype).max, 10**14)),
    "not numbers": lambda a: a * np.nan,
    "retyped": lambda a: a.astype(np.int64 if a.dtype.kind == "f" else np.float64),
    "big-endian": lambda a: a.astype(a.dtype.newbyteorder()),
}


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


class Victim:
    def __init__(self, path):
        with zipfile.ZipFile(path) as archive:
            self.members = {name: archive.read(name) for name in archive.namelist()}
        self.manifest = json.loads(self.members["model.json"])
        self.places = defaultdict(list)
        """By what a field means, such as `inference.Scan.node`: the paths to it, with their values."""
        self._visit(self.manifest, (), "")

    def _visit(self, value, path, meaning):
        if path:
            self.places[meaning].append((path, value))
        if isinstance(value, dict):
            for key, item in value.items():
                is_field = key.isidentifier() and key.islower()
                self._visit(item, (*path, key), f"{meaning}.{value.get('type', '')}.{key if is_field else '*'}")
        elif isinstance(value, list):
            for index, item in enumerate(value):
                self._visit(item, (*path, index), meaning.removesuffix("[][]") + "[]")

    def damages(self, random):
        """Each kind of harm to each meaning, at one of its places: a path, and a value or the name of a change."""
        names = [step["out"] for step in self.manifest["plan"]["inference"]]
        for places in self.places.values():
            path, value = random.choice(places)
            others = [other for _, other in random.choices(places, k=3)]
            if isinstance(value, str) and value in self.members:
                others += _ARRAYS
            elif isinstance(value, bool):
                others = [not value]
            elif isinstance(value, str):
                others += ["", "x\n", *(random.sample(names, 6) if value in names else ())]
            elif isinstance(value, list):
                others += [[], value[1:], value[:-1], value[::-1], value + value]
            else:
                others += [{}] if isinstance(value, dict) else _NUMBERS
            if "patterns" in path:
                others += _MEASURES
            yield from ((path, other) for other in (GONE, *others) if other != value)

    def write(self, file, path, new):
        manifest, members = copy.copy(self.manifest), dict(self.members)
        owner = manifest
        for key in path[:-1]:
            owner[key] = copy.copy(owner[key])
            owner = owner[key]
        if new is GONE:
            del owner[path[-1]]
        elif isinstance(new, bytes):
            members[owner[path[-1]]] = new
        elif isinstance(new, str) and new in _ARRAYS:
            members[owner[path[-1]]] = npy(_ARRAYS[new](np.load(io.BytesIO(members[owner[path[-1]]]))))
        else:
            owner[path[-1]] = new
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in (members | {"model.json": json.dumps(manifest)}).items():
                archive.writestr(name, content)
        return file
