"""What combining the processes gains (sec. 6.2): whole parses of the test pictures, scored as `aog eval` does."""

import functools
from collections.abc import Callable, Iterator

import attrs
import numpy as np

from aogruntime.arrays import Floats
from aogruntime.evaluation.categories import reported_categories
from aogruntime.evaluation.curves import Ranking
from aogruntime.evaluation.scoring import Scorecard
from aogruntime.evaluation.tally import Criteria
from aogruntime.graphs import Parse
from aogruntime.images import load_gray
from aogruntime.labels import LabelledImage, LabelSet
from aogruntime.model import Model
from aogruntime.parameters import Weights, processes_key
from aogruntime.plan.inference import processes_of
from aogruntime.plan.terms import Process
from aogruntime.scorers import Mix
from aogruntime.study import isolating
from aogruntime.study.gathering import name_of
from aogruntime.study.information import Bootstrap
from aogruntime.study.material import Material
from aogruntime.study.results import FALSE_ALARMS, Curve, Estimate
from aogruntime.workers import Workers

SPOILT = ", covered and blurred"
_SPOILT_PICTURES = 200
_COMBINATIONS: tuple[set[Process], ...] = (
    {"alpha"},
    {"beta"},
    {"alpha", "beta"},
    {"alpha", "gamma"},
    {"alpha", "beta", "gamma"},
)


def with_plain_sum(model: Model) -> Model:
    """The papers' score: the log ratios added up as they are, whatever the object's size."""
    parameters = model.parameters
    terms = {len(each.weights[0]) for by_key in parameters.weights.values() for each in by_key.values()}
    plain = [Weights(np.zeros(1), np.ones((1, count)), np.zeros((1, count)), np.zeros(1)) for count in terms]
    weights = {node: dict.fromkeys(by_key, plain[0]) for node, by_key in parameters.weights.items()}
    mixes = {node: dict.fromkeys(by_key, Mix()) for node, by_key in parameters.mixes.items()}
    return attrs.evolve(model, parameters=attrs.evolve(parameters, weights=weights, mixes=mixes))


def curves(
    material: Material, labels: LabelSet, spoilt: bool, workers: Workers, advance: Callable[[float], None]
) -> Iterator[Curve]:
    """Nothing, if the labels have none of the objects."""
    model = material.model
    written = frozenset[Process]().union(*(processes_of(model.plan.inference, node) for node in model.finds))
    subsets = dict.fromkeys(written & each for each in _COMBINATIONS if written & each)
    models = {"fitted": model, "plain": with_plain_sum(model)}
    runs = [(subset, weights) for subset in subsets for weights in models if weights == "fitted" or len(subset) > 1]
    objects = {name for name, is_part in reported_categories(model.plan).items() if not is_part}
    if not any(annotation.category in objects for image in labels.images for annotation in image.annotations):
        return
    cards = [Scorecard(model.plan, labels, Criteria(overlap=material.design.overlap), parts=False) for _ in runs]
    images = labels.images[:_SPOILT_PICTURES] if spoilt else labels.images

    def parse(image: LabelledImage) -> list[list[Parse]]:
        gray = load_gray(image.path)
        if spoilt:
            boxes = np.array([a.box for a in image.annotations if a.category in objects and not a.crowd])
            gray = isolating.spoil(gray, boxes, SPOILT, material.random(image.id))
        return [models[weights].parse(gray, 0, only=subset) for subset, weights in runs]

    for done, (image, parses) in enumerate(zip(images, workers.stream(parse, images), strict=True), 1):
        for card, found in zip(cards, parses, strict=True):
            card.add(image, found)
        advance(done / len(images))
    bootstrap = Bootstrap.of(len(images), material.random(name_of(labels)))
    for (subset, weights), card in zip(runs, cards, strict=True):
        for category, figures in card.finish().categories.items():
            if figures.objects:
                curve = functools.partial(Curve, category, name_of(labels) + SPOILT * spoilt, processes_key(subset))
                yield curve(weights, figures.objects, *_shape(figures.ranking, bootstrap))  # type: ignore[arg-type]


def _shape(ranking: Ranking, bootstrap: Bootstrap) -> tuple[tuple[float, ...], tuple[float, ...], Estimate, Estimate]:
    def recalls(each: Ranking) -> Floats:
        return each.recalls(FALSE_ALARMS * each.objects)

    resampled = np.array(
        [(recalls(each).mean(), each.average_precision()) for each in map(ranking.resampled, bootstrap.counts)]
    )
    return (
        tuple(recalls(ranking).round(4).tolist()),
        tuple(ranking.precisions().round(4).tolist()),
        Estimate.of(float(recalls(ranking).mean()), resampled[:, 0]),
        Estimate.of(ranking.average_precision(), resampled[:, 1]),
    )
