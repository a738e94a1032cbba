import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import aogdsl
import toys

GRAMMARS = Path(__file__).parent / "grammars"


@pytest.fixture
def photo(tmp_path):
    Image.fromarray(toys.Canvas(300).robot(120, 90, 60, hide=["mouth"]).pixels()).save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


def test_lint(aog):
    assert aog("lint", GRAMMARS / "toys", "face") == (0, "", "Checked 7 grammars: 0 errors, 0 warnings.\n")
    bad = GRAMMARS / "bad/misspelt_node.aog"
    status, out, _ = aog("lint", bad, "--format", "json")
    place = {"path": str(bad), "line": 5, "column": 18, "code": "unknown-node", "severity": "error"}
    assert (status, json.loads(out)) == (
        1,
        [place | {"message": "no node is named `Eey`", "hint": "did you mean `Eye`?"}],
    )
    assert ",line=5,col=18,title=unknown-node::no node" in aog("lint", bad, "--format", "github")[1]


def test_compile(aog, tmp_path):
    assert "FitAlpha(Face" not in aog("compile", "face", "--stage", "infer")[1]
    assert aog("compile", "face", "--stage", "train", "--format", "json", "-o", tmp_path / "plan.json")[:2] == (0, "")
    plan = json.loads((tmp_path / "plan.json").read_text())
    assert (plan["training"][-1]["type"], "inference" in plan) == ("Calibrate", False)


def test_train_shows_progress_and_reports_held_back_figures(aog, robot_labels, tmp_path):
    (tmp_path / "g.aog").write_text('find Head terminal Head { label "head" alpha boosted(size = 16px, trees = 44) }')
    (tmp_path / "empty").mkdir()
    for seed in range(10):
        Image.fromarray(toys.Canvas(seed).pixels()).save(tmp_path / f"empty/{seed}.png")
    sources = "--partial", robot_labels, "--background", tmp_path / "empty"
    status, out, err = aog("train", tmp_path / "g.aog", *sources, "-o", tmp_path / "g.aogm")
    figures = aogdsl.load_model(tmp_path / "g.aogm").record.held_back["Head"]["alpha"]
    assert (status, figures.recall > 0.7) == (0, True)
    assert "alpha of Head: 100%" in err
    assert out.split("Scheduled")[0].split()[-3:-1] == [f"{figures.precision:.1%}", f"{figures.recall:.1%}"]


def test_parse_as_text_and_json_lines(aog, robot, robot_file, photo):
    lines = aog("parse", robot_file, photo)[1].splitlines()
    assert lines[0] == f"{photo}: 1 object"
    assert ["mouth:", "Mouth", "missing"] in [line.split()[:3] for line in lines]
    result = json.loads(aog("parse", robot_file, photo, "--format", "jsonl", "--only", "alpha,gamma")[1])
    assert (result["image"], result["width"], result["height"]) == (str(photo), 240, 200)
    assert result["objects"] == [found.to_dict() for found in robot.parse(photo, only=["alpha", "gamma"])]


def test_coco_results_keep_the_ids_and_score_well_in_pycocotools(aog, robot_file, tmp_path):
    labels = toys.write_coco(tmp_path, map(toys.robot_scene, range(400, 408)), first_id=50)
    labels.write_text(
        labels.read_text().replace('"category_id": 1', '"category_id": 9').replace('1, "name"', '9, "name"')
    )
    assert aog("parse", robot_file, labels, "--format", "coco", "--threshold", 0, "-o", tmp_path / "out.json")[0] == 0
    truth = COCO(labels)
    results = truth.loadRes(str(tmp_path / "out.json"))
    evaluation = COCOeval(truth, results, "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    assert evaluation.stats[1] > 0.9
    best = max(results.imgToAnns[50], key=lambda item: item["bbox"][2] * (item["score"] > 0.5))
    assert best["keypoints"][:9] == pytest.approx(truth.imgToAnns[50][0]["keypoints"][:9], abs=3)


def test_a_bad_picture_is_reported_and_the_rest_go_on(aog, robot_file, photo):
    photo.with_name("broken.jpg").write_text("not a picture")
    status, out, err = aog("parse", robot_file, photo.parent, "--format", "jsonl")
    assert (status, len(out.splitlines())) == (1, 1)
    assert "broken.jpg: not an image" in err


def test_drawings_show_states_and_never_take_anothers_name(aog, robot_file, photo, tmp_path):
    (tmp_path / "more").mkdir()
    for name in ("more/photo.png", "photo.parse.png"):
        shutil.copy(photo, tmp_path / name)
    assert aog("parse", robot_file, tmp_path, "--draw", tmp_path)[0] == 0
    assert (tmp_path / "photo.parse.png").read_bytes() == photo.read_bytes()
    assert len(list(tmp_path.rglob("*.png"))) == 6
    above_legend = np.asarray(Image.open(tmp_path / "photo-2.parse.png"))[:-30]
    rows_of = {c: np.nonzero((above_legend == ImageColor.getrgb(c)).all(axis=2))[0] for c in ("#19d9a0", "#ff6a1f")}
    assert rows_of["#19d9a0"].mean() < rows_of["#ff6a1f"].mean()  # Seen eyes above a missing mouth.


def test_a_thin_strip_gets_a_drawing_of_its_own_scale():
    assert aogdsl.draw(np.zeros((2, 20_000), np.uint8), []).size == (20_000, 28)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["parse", "fase", "{photo}"], "the shipped names are car, face, junctions, rectangle"),
        (["parse", GRAMMARS / "toys/robot.aog", "{photo}"], "`aog train` makes a model"),
        (["parse", "{model}", "{photo}", "-o", "{photo}"], "would be overwritten"),
        (["parse", "{model}", "{photo}", "--draw", "{photo}"], "need a folder"),
        (["parse", "{model}", "{photo}", "--threshold", "80"], "a probability from 0 to 1"),
        (["parse", "{model}", "{photo}", "--cluster", ""], "as in tcp://HOST:8786"),
        (["parse", "{model}", "{photo}", "--format", "jsonl", "-o", "."], "is a folder"),
        (["parse", "{model}", GRAMMARS], "no pictures"),
        (["compile", GRAMMARS / "bad/cycle.aog"], "error[cyclic-node]"),
        (["train", "face", "{photo}", "-o", "{model}"], "these are not COCO"),
        (["train", "face", "-o", "{model}"], "at least one labels file"),
        (["lint", "{photo}.aog"], "no such file"),
    ],
)
def test_mistakes_get_a_message_and_lose_nothing(arguments, message, aog, robot_file, photo):
    before = robot_file.read_bytes(), photo.read_bytes()
    status, out, err = aog(*(str(each).format(photo=photo, model=robot_file) for each in arguments))
    assert (status, out) == (2, "")
    assert message in err
    assert (robot_file.read_bytes(), photo.read_bytes()) == before
