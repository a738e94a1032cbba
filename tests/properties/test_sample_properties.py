"""What is sampled and rendered is parsed back."""

import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import aogdsl
from aogruntime import poses
from properties import EFFORT, examples
from properties.synthetic import seeds

FLAGS = """find Flag
or Flag { label "flag"  case plain: Plain  case fancy: mirror Fancy }
terminal Plain { label "flag"(kind = "plain")  alpha boosted(size = 20px, trees = 44) }
and Fancy {
  beta
  part star: Star(at = (-0.22, -0.2), size = 0.5)
  part moon: mirror Moon(keypoints = "moon", at = (0.22, 0.2), size = 0.5)
}
terminal Star { alpha boosted(size = 14px, trees = 44)  gamma }
terminal Moon { alpha boosted(size = 14px, trees = 44)  gamma }"""


def is_same(found, drawn):
    placed = poses.overlap(np.array(found.box), np.array(drawn.box)) > 0.5
    alike = (found.node, found.case, found.mirrored) == (drawn.node, drawn.case, drawn.mirrored)
    return placed and alike and all(is_same(found.parts[slot], part) for slot, part in drawn.parts.items())


def share_parsed_back(model, subject, size):
    """A learned detector may slip now and then, so this property is of many samples."""
    samples = aogdsl.sample(subject, 20 * EFFORT, seed=1, size=size, objects=1)
    return np.mean([any(is_same(found, *each.objects) for found in model.parse(each.image, 0)[:1]) for each in samples])


def test_a_models_own_samples_are_parsed_back(robot):
    assert share_parsed_back(robot, robot, (260, 240)) >= 0.9


def test_a_grammars_samples_are_parsed_back_by_a_model_trained_on_others(tmp_path, usual_effort):
    grammar = aogdsl.loads(FLAGS)
    model = aogdsl.train(grammar, aogdsl.sample(grammar, 25, size=(180, 150)).save(tmp_path), progress=False)
    assert share_parsed_back(model, grammar, (180, 150)) >= 0.9


@st.composite
def plain_figures(draw):
    """A star or a chain of strokes that meet at clear angles. They need no training."""
    count, is_star = draw(st.integers(2, 4)), draw(st.booleans())
    body = [f"part s{k}: Stroke  require s{k}.length > 45px" for k in range(count)]
    for a, b in itertools.pairwise(f"s{k}" for k in range(count)):
        turn = draw(st.integers(45, 55)) * (1 if is_star else draw(st.sampled_from([1, -1])))
        body.append(f"require distance({a}.{'start' if is_star else 'end'}, {b}.start) < 14px")
        body.append(f"relate distance({a}.{'start' if is_star else 'end'}, {b}.start) ~ normal(0px, 2px)")
        body.append(f"require turn({a}, {b}) in {turn - 15}deg..{turn + 15}deg")
    return f"find N terminal Stroke {{ alpha segments }} and N {{ beta(min_parts = {count}) {' '.join(body)} }}"


@examples(20)
@given(plain_figures(), seeds)
def test_a_sampled_figure_is_parsed_back(text, seed):
    def middles(figure):
        return np.array([np.mean(part.outline, axis=0) @ (1, 1j) for part in figure.parts.values()])

    grammar = aogdsl.loads(text)
    (sample,) = aogdsl.sample(grammar, 1, seed=seed, size=(260, 240), objects=1)
    found = aogdsl.train(grammar, progress=False).parse(sample.image, threshold=0)[0]
    assert np.abs(middles(found)[:, None] - middles(*sample.objects)).min(axis=0).max() < 5
