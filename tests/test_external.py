"""A grammar over another detector's boxes: a rider is a person on a bicycle."""

import json

import numpy as np
import pytest
from PIL import Image

import aogdsl
from aogruntime.external import Results, hypotheses, select

RIDER = """
find Rider
and Rider { label "rider"  beta  part person: Person  part bicycle: Bicycle }
terminal Person  { alpha external(name = "net", category = "person") }
terminal Bicycle { alpha external(name = "net", category = 2) }
"""
BLANK = np.zeros((300, 400), np.uint8)


def person(x, y, size, score=0.9):
    return {"bbox": [x - 0.2 * size, y - size, 0.4 * size, size], "score": score, "category_id": 1}


def bicycle(x, y, size, score=0.8):
    return {"bbox": [x - size / 2, y - 0.3 * size, size, 0.6 * size], "score": score, "category_id": 2}


def named(items):
    return [item | {"category": ("person", "bicycle")[item["category_id"] - 1]} for item in items]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each picture has a rider, and a person who stands by a bicycle."""
    folder, random = tmp_path_factory.mktemp("riders"), np.random.default_rng(0)
    images, riders, results = [], [], []
    for number in range(20):
        Image.fromarray(BLANK).save(folder / f"{number}.png")
        x, y, size, off = random.uniform((70, 120, 60, -4), (110, 220, 90, 4))
        images.append({"id": number, "file_name": f"{number}.png"})
        riders.append({"image_id": number, "category_id": 3, "bbox": [x - size / 2, y - size, size, 1.3 * size]})
        items = (
            person(x + off, y, size),
            bicycle(x, y, size),
            person(300 + 6 * off, y + 20, size),
            bicycle(320, y, size),
        )
        results += [item | {"image_id": number} for item in items]
    categories = [{"id": k, "name": name} for k, name in enumerate(("person", "bicycle", "rider"), 1)]
    (folder / "labels.json").write_text(json.dumps({"images": images, "annotations": riders, "categories": categories}))
    (folder / "net.json").write_text(json.dumps(results))
    (folder / "rider.aog").write_text(RIDER)
    return folder


@pytest.fixture(scope="module")
def model(folder):
    external = {"net": folder / "net.json"}
    aogdsl.train(aogdsl.loads(RIDER), folder / "labels.json", external=external, progress=False).save(folder / "m.aogm")
    return aogdsl.load_model(folder / "m.aogm")


def test_only_boxes_that_stand_in_the_learned_relation_make_an_object(model):
    wide = person(100, 200, 100) | {"bbox": [74, 100, 52, 100]}
    items = named([wide, bicycle(100, 200, 100), person(250, 250, 100), bicycle(330, 220, 100)])
    (rider,) = model.parse(BLANK, external={"net": lambda rgb: items if rgb.shape == (300, 400, 3) else []})
    assert rider.box == pytest.approx((50, 100, 100, 130), abs=6)
    assert rider.parts["person"].box == pytest.approx(wide["bbox"])
    assert model.parse(BLANK, external={"net": items}) == [rider]
    assert model.parse(BLANK, external={"net": []}) == []


def test_the_commands_take_results_by_image_id_or_by_file_name(aog, model, folder, tmp_path):
    option = f"--external=net={folder / 'net.json'}"
    assert aog("train", folder / "rider.aog", folder / "labels.json", option, "-o", tmp_path / "m.aogm")[0] == 0
    status, out, _ = aog("parse", tmp_path / "m.aogm", folder / "labels.json", option)
    assert (status, out.count(": 1 object\n")) == (0, 20)
    assert "100.0" in aog("eval", tmp_path / "m.aogm", folder / "labels.json", option, "--no-draw")[1]
    status, _, messages = aog("parse", tmp_path / "m.aogm", folder / "1.png", option)
    assert status == 1 and "give the labels that have those ids" in messages
    pair = named([person(100, 200, 100), bicycle(100, 200, 100)])
    items = [item | {"file_name": f"C:\\{folder.name}\\1.png"} for item in pair] + [pair[0] | {"file_name": "x/1.png"}]
    (tmp_path / "named.json").write_text(json.dumps(items), encoding="utf-8-sig")
    out = aog(
        "parse", tmp_path / "m.aogm", folder / "1.png", folder / "2.png", f"--external=net={tmp_path}/named.json"
    )[1]
    assert "1.png: 1 object" in out and "2.png: 0 objects" in out


@pytest.mark.parametrize(
    ("external", "message"),
    [
        (None, "give `--external net=RESULTS.json`"),
        ({"net": [], "nett": []}, "no external source named `nett`"),
        ({"net": [{"bbox": [1, 2, 3], "score": 1}]}, "item 0 of `net` needs a `bbox`"),
        ({"net": [person(9, 9, 9, score=87)]}, "a probability from 0 to 1, not 87"),
        ({"net": [person(9, np.nan, 9)]}, "is not a box"),
        ({"net": [person(9, 9, 9)]}, 'name no category, so "person" cannot be told'),
        ({"net": "net.json"}, "not a file"),
    ],
)
def test_bad_results_are_refused(model, external, message):
    with pytest.raises(aogdsl.AogError, match=message):
        model.parse(BLANK, external=external)


def test_results_may_spell_ids_and_accents_another_way(tmp_path):
    box = {"bbox": [1, 2, 3, 4], "score": 0.5}
    items = [box | {"image_id": 7.0, "category_id": 3.0}, box | {"file_name": "cafe\u0301.png", "category_id": "3"}]
    (tmp_path / "results.json").write_text(json.dumps(items))
    own = Results(tmp_path / "results.json", {"plate": 3}).of(tmp_path / "caf\u00e9.png", 7)
    supplied = {"other": hypotheses("other", own, np.zeros((9, 9)))}
    assert [len(select(supplied, "other", category)) for category in (3, "plate", 4)] == [2, 2, 0]
