"""What holds for the parses of any grammar. The models are `synthetic`."""

import contextlib
import itertools
import sys

import attrs
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import aogdsl
from aogdsl import compiler
from aogdsl.pictures import written_graph
from aogruntime import poses
from aogruntime.inference import pursuit
from aogruntime.scorers import Curve, Scorer
from properties import drafts, examples, synthetic
from properties.synthetic import seeds, walk


def found_in(model, picture, **options):
    """An example in which nothing is found does not count."""
    found = model.parse(picture, threshold=0, **options)
    assume(found)
    return found


def overlap(a, b):
    return poses.overlap(np.array(a.box), np.array(b.box))


def with_detectors(model, change):
    detectors = {name: attrs.evolve(each, **change(name, each)) for name, each in model.parameters.detectors.items()}
    return attrs.evolve(model, parameters=attrs.evolve(model.parameters, detectors=detectors))


def credulous(model):
    """It proposes and sees much that is not there, so that parses compete for places and parts."""
    return with_detectors(
        model, lambda _, each: {"offset": each.offset + 6, "threshold": each.threshold - 2 / each.slope}
    )


@examples(16)
@given(synthetic.grammars, seeds)
def test_exact_passes_give_the_naive_plans_results(maker, draft, seed):
    naive, picture = maker.model(draft, naive=True), maker.picture(draft, seed)
    exact = attrs.evolve(naive, plan=compiler.run_passes(naive.plan, compiler.EXACT))
    assert found_in(naive, picture) == exact.parse(picture, threshold=0)


def assert_derivable(parse, graph):
    """One case for each Or-node, and parts that the last of them has. Gives that node."""
    chain = graph.taken(parse.node, parse.case)
    assert [vertex.kind == "or" for vertex in chain] == [True] * len(parse.case.split(".") if parse.case else ()) + [
        False
    ]
    assert {(slot, part.node) for slot, part in parse.parts.items()} <= {(e.name, e.node) for e in chain[-1].links}
    return chain[-1]


def seen_parts(parse):
    return {slot: part for slot, part in parse.parts.items() if part.state == "seen"}


def has_enough(parse, vertex, spared=0):
    return (
        sum(link.name in seen_parts(parse) for link in vertex.links if not link.optional) >= vertex.min_parts - spared
    )


@examples(24)
@given(synthetic.rigid.filter(lambda draft: draft[draft.finds[0]].has("beta")), seeds)
def test_a_rigid_parse_has_its_cases_distinct_parts_and_enough_of_them(maker, draft, seed):
    model, graph, picture = credulous(maker.model(draft)), written_graph(draft.load()), maker.picture(draft, seed)
    placements, blind = model.parameters.placements, min(model.parameters.detectors)
    half_blind = with_detectors(model, lambda name, each: {"offset": each.offset + (-50 if name == blind else 9)})
    together = {key: placements[key if "~" in key else f"{key[:-1]}0"] for key in placements}  # All want one part.
    crowded = attrs.evolve(model, parameters=attrs.evolve(model.parameters, placements=together))
    for found in found_in(model, picture) + half_blind.parse(picture, 0) + crowded.parse(picture, 0):
        for parse in walk(found):
            assert_derivable(parse, graph)
            pairs = itertools.combinations(seen_parts(parse).values(), 2)
            assert all(overlap(a, b) < 0.7 for a, b in pairs if a.node == b.node)
        vertex = assert_derivable(found, graph)
        assert found.evidence.beta <= 0 or has_enough(found, vertex)


@examples(16)
@given(drafts.geometric(10), seeds, st.booleans())
def test_a_geometric_parse_has_its_cases_distinct_parts_enough_of_them_and_meets_its_limits(maker, draft, seed, naive):
    def shape(part):
        return np.array(part.outline or part.values["centre"]) @ (1, 1j)

    graph = written_graph(draft.load())
    for found in found_in(maker.model(draft, naive), maker.picture(draft, seed)):
        for parse in walk(found):
            if (vertex := assert_derivable(parse, graph)).links:
                parts = seen_parts(parse)
                lines = [frozenset(part.outline) for part in parts.values() if part.outline]
                assert len(set(lines)) == len(lines)
                assert has_enough(parse, vertex)
                shapes = {slot: shape(part) for slot, part in parts.items()}
                assert [limit.text for limit in draft[vertex.name].limits if not limit.is_met(shapes)] == []


def witnesses(parse, graph, model, is_context=False):
    """The nodes whose alpha speaks for the parse, each as often as it does. None if any of it is in doubt."""
    vertex = graph.taken(parse.node, parse.case)[-1]
    (x, y, width, height), detector = parse.box, model.parameters.detectors.get(vertex.name)
    inside = min(x, y) > 0 and x + width < synthetic.SIZE[0] and y + height < synthetic.SIZE[1]
    if parse.state != "seen" or (detector and not (inside and width > 0.75 * detector.terminal.window[0])):
        return None
    if is_context:
        assert len(parse.parts) < len(vertex.links)  # The object is not its own context.
    below = [witnesses(parse.context, graph, model, True)] if parse.context else []
    if vertex.min_parts is not None and parse.parts:
        below += [witnesses(part, graph, model) for part in parse.parts.values()]
        below += [[] if has_enough(parse, vertex, is_context) else None]
    return None if None in below else [vertex.name] * bool(detector) + [name for names in below for name in names]


@examples(16)
@given(synthetic.rigid, seeds, st.data())
def test_evidence_sums_to_the_score_and_a_detector_counts_once_wherever_it_is_seen(maker, draft, seed, data):
    model, graph, picture = maker.model(draft), written_graph(draft.load()), maker.picture(draft, seed)
    model = with_detectors(model, lambda _, each: {"offset": each.offset + 30})  # No floor or cap comes into play.
    before = {(each.node, each.box): each for each in found_in(model, picture)}
    assert all(sum(attrs.astuple(each.evidence)) == pytest.approx(each.score) for each in before.values())
    clear = {key: names for key, each in before.items() if (names := witnesses(each, graph, model))}
    assume(clear)
    node = data.draw(st.sampled_from(sorted({name for names in clear.values() for name in names})))
    raised = with_detectors(model, lambda name, each: {"offset": each.offset + 1e-6 * (name == node)})
    after = {(each.node, each.box): each for each in raised.parse(picture, threshold=0)}
    for key, names in clear.items():
        assert (after[key].score - before[key].score) / 1e-6 == pytest.approx(names.count(node), abs=0.01)


@examples(16)
@given(drafts.geometric(10), seeds)
def test_evidence_sums_to_the_score_and_each_segment_counts_once(maker, draft, seed):
    def best(bonus):
        scorers = {"N10": Scorer(curves={"length": Curve(np.array([0.0, 200]), np.array([1.0, 3]) + bonus)})}
        return found_in(attrs.evolve(model, parameters=attrs.evolve(model.parameters, scorers=scorers)), picture)[0]

    model, picture = maker.model(draft, naive=True), maker.picture(draft, seed)
    before, after = best(0), best(1e-6)
    segments = [each for each in walk(before) if each.node == "N10" and each.state == "seen"]
    assert sum(attrs.astuple(before.evidence)) == pytest.approx(before.score)
    assert (after.score - before.score) / 1e-6 == pytest.approx(len(segments), abs=0.01)


@examples(12)
@given(synthetic.rigid, seeds)
def test_mirroring_twice_changes_nothing(maker, draft, seed):
    def wrapped(word):
        choices = [drafts.Node("or", name, [f"case s0: {word} {node}"]) for name, node in (("N8", top), ("N9", "N8"))]
        return maker.model(drafts.Draft(["N9"], [*draft.nodes, *choices]))

    top, picture = draft.finds[0], maker.picture(draft, seed)
    assert found_in(wrapped(""), picture) == wrapped("mirror").parse(picture, threshold=0)


@contextlib.contextmanager
def at_most(lines, module):
    """Fails where a loop in the module would hang."""
    counter, usual = itertools.count(), sys.gettrace()

    def count(frame, event, argument):
        assert next(counter) < lines
        return count

    sys.settrace(lambda frame, *_: count if frame.f_code.co_filename == module.__file__ else None)
    try:
        yield
    finally:
        sys.settrace(usual)


@examples(16)
@given(synthetic.grammars, seeds, st.data())
def test_pursuit_ends_and_a_higher_threshold_gives_a_subset(maker, draft, seed, data):
    model, picture = credulous(maker.model(draft)), maker.picture(draft, seed)
    with at_most(1_000_000, pursuit):
        everything = found_in(model, picture)
    assert [each.score for each in everything] == sorted((each.score for each in everything), reverse=True)
    rigid = (each for each in everything if each.node in model.parameters.aspects)
    assert all(overlap(a, b) < 0.31 for a, b in itertools.combinations(rigid, 2) if a.node == b.node)
    threshold = data.draw(st.sampled_from([each.probability for each in everything[::-1]]) | st.floats(0, 1))
    assert model.parse(picture, threshold) == [each for each in everything if each.probability >= threshold]


@examples(10)
@given(synthetic.grammars, seeds, st.integers(2, 5))
def test_saving_and_loading_and_threads_change_no_result(maker, tmp_path_factory, draft, seed, threads):
    model, picture = credulous(maker.model(draft)), maker.picture(draft, seed)
    expected, path = found_in(model, picture), tmp_path_factory.getbasetemp() / "drafted.aogm"
    model.save(path)
    assert aogdsl.load_model(path).parse(picture, threshold=0) == expected
    assert model.parse(picture, threshold=0, threads=threads) == expected
