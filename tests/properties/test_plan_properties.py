"""What holds for the plan of any grammar."""

import hashlib
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import aogdsl
from aogdsl.compiler import printer
from aogdsl.pictures import written_graph
from aogruntime.inference.executor import restrict
from aogruntime.plan import Plan, codec, training
from aogruntime.plan import inference as ops
from aogruntime.plan.terms import PROCESS_SUBSETS
from aogruntime.structure.planned import planned_graph
from properties import drafts, examples

CONVERTER = codec.converter()
_NODE_NAMES = ["Zed", "mirrored", "Größe", "alpha_2", "_", "a", "Or", "Sides", "M", "k9", "B", "眼"]
_SLOT_NAMES = ["label", "z", "case", "œil", "a", "mirror"]
_SETS = "sources", "parents", "exports", "edges"  # Their order is that of the declarations, or of the names.


def canonical(plan, rename=str):
    """The steps in no order, each with the values that it reads named by how they are made."""

    def plain(step):
        fields = json.loads(rename(json.dumps(CONVERTER.unstructure(step))))
        fields |= {name: sorted(fields[name], key=json.dumps) for name in _SETS if name in fields}
        return json.dumps([type(step).__name__, fields | {"origin": None, "out": None}], sort_keys=True)

    made, steps = {}, []
    for step in plan.inference:
        steps.append(plain(ops.rename_inputs(step, made.__getitem__)))
        made[step.out] = hashlib.sha256(steps[-1].encode()).hexdigest()
    return sorted(steps), sorted(map(plain, plan.training))


@examples(40)
@given(drafts.grammars(), st.permutations(_NODE_NAMES), st.permutations(_SLOT_NAMES), st.data())
def test_renaming_and_reordering_give_an_equivalent_plan(draft, node_names, slot_names, data):
    names = dict(zip([node.name for node in draft.nodes], node_names, strict=False))
    names |= {f"s{k}": name for k, name in enumerate(slot_names)}

    def rename(text):
        return re.sub(r"\b[Ns]\d+\b", lambda match: names.get(match[0], match[0]), text)

    other = aogdsl.loads(rename("\n".join(data.draw(st.permutations(draft.declarations)))))
    assert canonical(aogdsl.compile(other)) == canonical(aogdsl.compile(draft.load()), rename)


def assert_well_formed(plan):
    defined, isolated = set(), set()
    for step in plan.inference:  # So there is no cycle.
        assert defined >= set(ops.inputs(step))
        assert step.out not in defined
        defined.add(step.out)
    for step in plan.training:
        if isinstance(step, training.Isolate):
            isolated.add(step.node)
        elif isinstance(step, training.FitAlpha | training.FitRelations | training.FitSwitch):
            assert step.node in isolated
    again = CONVERTER.structure(json.loads(printer.as_json(plan)), Plan)
    assert (again, printer.as_text(again)) == (plan, printer.as_text(plan))


@examples(20)
@given(drafts.grammars(), st.booleans())
def test_plans_define_before_use_and_survive_json(draft, naive):
    assert_well_formed(aogdsl.compile(draft.load(), naive=naive))


@pytest.mark.parametrize("name", ["face", "junctions", "rectangle"])
def test_so_do_the_shipped_plans(name):
    assert_well_formed(aogdsl.compile(aogdsl.load(name)))


@examples(50)
@given(drafts.rigid(), st.booleans())
def test_a_plan_holds_nothing_for_a_process_that_is_not_written(draft, naive):
    def predicts(edge):
        return {"gamma", f"gamma(from = {edge.parent})"} & set(draft[edge.node].statements)

    plan = aogdsl.compile(draft.load(), naive=naive)
    matched = {step.at for step in plan.inference if isinstance(step, ops.Match | ops.Consult)}
    for step in (*plan.training, *plan.inference):
        match step:
            case ops.Scan() | ops.Supply() | ops.Probe(detect=True) | ops.Consult() | training.FitAlpha():
                assert draft[step.node].has("alpha")
            case ops.Vote() | ops.Bind(min_parts=int()):
                assert draft[step.node].has("beta")
            case ops.Predict() | ops.Place() if step.out not in matched:
                assert predicts(step.edge)


@examples(30)
@given(drafts.rigid(), st.sampled_from(PROCESS_SUBSETS))
def test_nor_for_one_that_is_switched_off(draft, processes):
    steps = restrict(aogdsl.compile(draft.load()).inference, processes)
    read = {name for step in steps for name in ops.inputs(step)}
    assert all(step.out in read or isinstance(step, ops.Pursue) for step in steps)
    for step in steps:
        match step:
            case ops.Merge(reported=True):
                assert {source.process for source in step.sources} <= processes
            case ops.Probe(reported=True, detect=True) | ops.Consult(reported=True):
                assert "alpha" in processes
            case ops.Bind(reported=True, min_parts=int()):
                assert "beta" in processes
            case ops.Surround(reported=True) if step.parents:
                assert "gamma" in processes


@examples(40)
@given(drafts.grammars())
def test_a_model_is_drawn_with_the_graph_of_its_grammar(maker, draft):
    def edges(vertex):
        return [(link.name, link.node, link.mirrored, link.optional, link.rotation) for link in vertex.links]

    model, written = maker.model(draft), written_graph(draft.load())
    planned = planned_graph(model.plan, model.parameters)
    assert set(planned.vertices) >= set(written.below(draft.finds))
    for name, vertex in planned.vertices.items():
        stated = written.vertices[name]
        for field in ("kind", "relations", "geometric", "label", "attributes", "around"):
            assert getattr(vertex, field) == getattr(stated, field)
        assert edges(vertex) == edges(stated)
        if name in draft.finds:
            assert (vertex.min_parts, vertex.alpha is None) == (stated.min_parts, stated.alpha is None)
            assert vertex.chances == pytest.approx(stated.chances)
