"""Models of every released format open whole. A damaged one is refused, or else parses soundly."""

import io
import json
import random
import tracemalloc
import zipfile
from pathlib import Path

import attrs
import numpy as np
import pytest

import aogdsl
import damage
import toys
from aogruntime import archive
from aogruntime.errors import ModelError
from aogruntime.inference.geometric import joining
from aogruntime.plan.inference import Join
from properties import EFFORT

STORED = Path(__file__).parent / "stored"
RIGID, GEOMETRIC = STORED / "v1/rigid.aogm", STORED / "v1/geometric.aogm"
every_stored = pytest.mark.parametrize("path", sorted(STORED.glob("v*/*.aogm")), ids=lambda path: path.stem)


def recorded(path):
    return json.loads(path.with_suffix(".json").read_text())


def parsed(model, path):
    return [each.to_dict() for each in model.parse(path.with_suffix(".png"), 0, external=recorded(path)["external"])]


def leaves(value, members=None, path=()):
    """Each plain value by its path. A member's name stands for its content."""
    if not isinstance(value, dict | list):
        return {path: (members or {}).get(value, value)}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, item in items for place, leaf in leaves(item, members, (*path, key)).items()}


def stored_values(file):
    victim = damage.Victim(file)
    return leaves(victim.manifest | {"format_version": None}, victim.members).items()


@every_stored
def test_a_stored_model_opens_whole_and_parses_as_recorded(path):
    model, expected = aogdsl.load_model(path), leaves(recorded(path)["objects"])
    archive.write(again := io.BytesIO(), model)
    assert stored_values(path) <= stored_values(again)
    found = leaves(parsed(model, path))
    assert expected and {place: found.get(place) for place in expected} == pytest.approx(expected, abs=0.2)


@every_stored
def test_a_damaged_model_is_refused_or_parses_soundly(path, tmp_path):
    """`PROPERTY_EFFORT=200 NUMBA_BOUNDSCHECK=1`, with a `NUMBA_CACHE_DIR` of its own, tries every damage."""
    victim, chance, refused = damage.Victim(path), random.Random(0), 0
    damages = list(victim.damages(chance))
    for place, new in (tried := chance.sample(damages, min(15 * EFFORT, len(damages)))):
        try:
            objects = parsed(aogdsl.load_model(victim.write(tmp_path / "damaged.aogm", place, new)), path)
        except aogdsl.AogError:
            refused += 1
        else:
            assert all(np.isfinite(leaf) for leaf in leaves(objects).values() if isinstance(leaf, float)), (place, new)
    assert 0 < refused < len(tried)


def huge_header():
    np.lib.format.write_array_header_1_0(
        content := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (10**10,)}
    )
    return content.getvalue()


@pytest.mark.parametrize(
    ("path", "meaning", "new", "message"),
    [
        (RIGID, "format_version", 99, "has format version 99.*upgrade"),
        (RIGID, "format_version", "1", "no version"),
        (RIGID, "slope", "nan", "the number nan"),
        (RIGID, "covariance", huge_header(), "damaged"),
        (RIGID, "covariance", damage.npy(np.array([print], object)), "plain numbers"),
        (RIGID, "covariance", "arrays/0.npy", "lacks 'arrays/0.npy'"),
        (RIGID, "ActiveBasis.orientations", 10**6, "from 1 to 32"),
        (RIGID, "Scan.first_level", 10**12, "first level"),
        (RIGID, "Bind.own", "pyramid", "holds a view, not probes"),
        (GEOMETRIC, "Join.keep", 0, "bindings to keep"),
        (GEOMETRIC, "measure", ["length", "left.(line).x"], "lacks"),
        (GEOMETRIC, "radius", ["length", ["outline", 1, 2, 3]], "`outline` cannot take"),
        (GEOMETRIC, "radius", json.loads('["abs",' * 70 + "1" + "]" * 70), "nests too deep"),
        (GEOMETRIC, "knots", "reversed", "rising"),
    ],
    ids=lambda value: "" if isinstance(value, bytes | Path) else None,
)
def test_the_refusal_names_the_file_and_the_cause(path, meaning, new, message, tmp_path):
    victim = damage.Victim(path)
    place = next(places[0][0] for name, places in victim.places.items() if name.endswith(f".{meaning}"))
    with pytest.raises(ModelError, match=rf"bad\.aogm: .*{message}"):
        aogdsl.load_model(victim.write(tmp_path / "bad.aogm", place, new))


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
def test_a_truncated_model_is_refused(kept, tmp_path):
    (tmp_path / "cut.aogm").write_bytes(RIGID.read_bytes()[: int(kept * RIGID.stat().st_size)])
    with pytest.raises(ModelError, match="a damaged one"):
        aogdsl.load_model(tmp_path / "cut.aogm")


@pytest.mark.parametrize(("stated", "message"), [(40 << 20, "its plan to 32 MB"), (100, "damaged")])
def test_no_more_is_unpacked_than_the_limit_or_than_the_archive_states(stated, message, tmp_path):
    with zipfile.ZipFile(tmp_path / "big.aogm", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("model.json", b" " * (40 << 20))
        file.filelist[0].file_size = stated
    tracemalloc.start()
    try:
        with pytest.raises(ModelError, match=message):
            archive.read(tmp_path / "big.aogm", aogdsl.Model)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


def test_a_plan_cannot_double_its_work_with_each_step():
    model = aogdsl.load_model(GEOMETRIC)
    steps = list(model.plan.inference)
    last = next(step for step in steps if type(step).__name__ == "Unite")
    for level in range(20):
        below = attrs.evolve(last.cases[0].branch, node=last.node)
        cases = (attrs.evolve(last.cases[0], branch=attrs.evolve(below, name=name), table=last.out) for name in "ab")
        steps.append(last := attrs.evolve(last, out=f"{level}", cases=tuple(cases)))
    with pytest.raises(ValueError, match="too many others"):
        attrs.evolve(model, plan=attrs.evolve(model.plan, inference=tuple(steps)))


def test_an_unpruned_join_gives_up_at_its_limit(monkeypatch):
    model = aogdsl.load_model(GEOMETRIC)
    steps = (attrs.evolve(step, pruned=False) if isinstance(step, Join) else step for step in model.plan.inference)
    monkeypatch.setattr(joining, "MOST_UNPRUNED_PAIRS", 5)
    with pytest.raises(aogdsl.AogError, match="over 5 pairs"):
        parsed(attrs.evolve(model, plan=attrs.evolve(model.plan, inference=tuple(steps))), GEOMETRIC)


@pytest.mark.parametrize(("fault", "status"), [(KeyboardInterrupt(), 130), (OSError("the disk is full"), 2)])
def test_an_interrupted_or_failed_training_leaves_the_old_model_whole(aog, fault, status, monkeypatch, tmp_path):
    def write(file, model):
        file.write(b"PK")
        raise fault

    (tmp_path / "old.aogm").write_bytes(b"old")
    monkeypatch.setattr(archive, "write", write)
    assert aog("train", toys.GRAMMARS / "triangle.aog", "-o", tmp_path / "old.aogm")[0] == status
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_name_cannot_steer_the_terminal(aog):
    assert aog("parse", "\x1b[2J[bold]x", "photo.png")[2].startswith("error: ?[2J[bold]x: no such file")
