"""Another detector's boxes, for `alpha external`. They are items as in COCO results, from a file or a function."""

import json
import math
import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import takewhile
from operator import eq
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from attrs import frozen

from aogruntime.arrays import Bytes, Floats
from aogruntime.errors import AogError
from aogruntime.images import ImageSource, load
from aogruntime.labels import id_text
from aogruntime.plan.inference import Consult, InferenceStep, Supply

Item = Mapping[str, Any]
Function = Callable[[Bytes], Iterable[Item]]
"""Given a picture as an RGB array."""


@frozen
class Hypothesis:
    box: tuple[float, float, float, float]
    probability: float
    name: str | None
    category_id: str


Supplied = Mapping[str, list[Hypothesis]]
"""One picture's hypotheses, by the name of their source."""


def select(supplied: Supplied, name: str, category: str | int | None) -> Floats:
    """(n, 5): the box and the probability of each hypothesis of that category."""
    if isinstance(category, str) and supplied[name] and all(each.name is None for each in supplied[name]):
        raise AogError(f'the results for `{name}` name no category, so "{category}" cannot be told; give its id')
    wanted = (
        each
        for each in supplied[name]
        if category is None or category == each.name or str(category) == each.category_id
    )
    return np.array([(*each.box, each.probability) for each in wanted]).reshape(-1, 5)


def check_names(steps: tuple[InferenceStep, ...], given: Iterable[str]) -> None:
    wanted, names = {step.name for step in steps if isinstance(step, Supply | Consult)}, set(given)
    if lacking := sorted(wanted - names):
        raise AogError(
            f"the grammar needs another detector's results: give `--external {lacking[0]}=RESULTS.json`, "
            f"or in Python `external={{{lacking[0]!r}: function}}`"
        )
    if spare := sorted(names - wanted):
        raise AogError(f"the grammar has no external source named `{spare[0]}`")


def hypotheses(name: str, source: Function | Iterable[Item], image: ImageSource) -> list[Hypothesis]:
    if isinstance(source, str | os.PathLike):
        raise AogError(f"to parse one picture, `{name}` must be a function or a list of its results, not a file")
    items = source(np.asarray(load(image, "RGB"))) if callable(source) else source
    return [_hypothesis(item, f"item {number} of `{name}`") for number, item in enumerate(items)]


def _hypothesis(item: Item, place: str) -> Hypothesis:
    try:
        x, y, width, height = map(float, item["bbox"])
        probability, name = float(item["score"]), item.get("category")
    except (KeyError, TypeError, ValueError, IndexError):
        raise AogError(f"{place} needs a `bbox` of x, y, width and height, and a `score`") from None
    if not math.isfinite(x + y + width + height) or min(width, height) < 0:
        raise AogError(f"{place}: {item['bbox']} is not a box")
    if not 0 <= probability <= 1:
        raise AogError(f"{place}: a score is a probability from 0 to 1, not {probability:g}")
    return Hypothesis((x, y, max(width, 1), max(height, 1)), probability, name, id_text(item.get("category_id")))


class Results:
    """A COCO results file. Items name their picture by `file_name`, or by the `image_id` of a labels file."""

    def __init__(self, path: Path, category_ids: Mapping[str, int | str]) -> None:
        try:
            items = json.loads(path.read_bytes())
        except OSError as error:
            raise AogError(f"{path}: {error.strerror}") from None
        except (ValueError, RecursionError) as error:
            raise AogError(f"{path}: not JSON: {error}") from None
        if not isinstance(items, list):
            raise AogError(f"{path}: not COCO results, which are a list")
        self.path, names = path, {str(number): name for name, number in category_ids.items()}
        self._by_id = defaultdict[str, list[Item]](list)
        self._by_name = defaultdict[str, defaultdict[str, list[Item]]](lambda: defaultdict(list))
        for number, item in enumerate(items):
            _hypothesis(item, f"{path}: item {number}")
            named = {"category": names.get(id_text(item.get("category_id")))} | item
            if "file_name" in item:
                stored = PureWindowsPath(_composed(item["file_name"]))
                self._by_name[stored.name.casefold()][stored.as_posix()].append(named)
            elif "image_id" in item:
                self._by_id[id_text(item["image_id"])].append(named)
            else:
                raise AogError(f"{path}: item {number} has neither `file_name` nor `image_id`")

    @property
    def uses_ids(self) -> bool:
        return bool(self._by_id)

    def of(self, picture: Path, image_id: int | str | None) -> list[Item]:
        """Of several files of the picture's name, the one whose folders agree longest is meant."""
        if image_id is None and self.uses_ids:
            raise AogError(f"{self.path} names pictures by `image_id`, so give the labels that have those ids")
        namesakes: Mapping[str, list[Item]] = self._by_name.get(_composed(picture.name).casefold(), {})
        own = Path(_composed(picture.absolute())).parts[::-1]
        shared = {name: sum(takewhile(bool, map(eq, Path(name).parts[::-1], own))) for name in namesakes}
        best = [name for name, length in shared.items() if length == max(shared.values())]
        if len(best) > 1:
            raise AogError(f"{self.path}: both {best[0]} and {best[1]} may mean {picture}")
        return [*self._by_id.get(str(image_id), ()), *(namesakes[best[0]] if best else ())]


def _composed(name: object) -> str:
    """macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", str(name))


Sources = Mapping[str, Function | Results]
Given = Mapping[str, Function | str | os.PathLike[str]]


def open_sources(given: Given | None, category_ids: Mapping[str, int | str]) -> Sources:
    return {name: each if callable(each) else Results(Path(each), category_ids) for name, each in (given or {}).items()}


def for_picture(sources: Sources, picture: Path, image_id: int | str | None) -> dict[str, Function | list[Item]]:
    return {name: each.of(picture, image_id) if isinstance(each, Results) else each for name, each in sources.items()}
