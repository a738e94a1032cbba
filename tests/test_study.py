"""Whole studies of toys, and their pages in a browser."""

import json
import re
import shutil

import attrs
import numpy as np
import pytest

import aogdsl
import toys
from aogdsl.studying import study
from aogruntime.study import human, pages
from aogruntime.study.design import KINDS, Design
from aogruntime.study.findings import leaders
from aogruntime.study.results import Results

SMALL = Design(("boosted",), (4, 16), (44,), 24, (10, 44), (20,), (0, 1), samples=24)


@pytest.fixture(scope="module", autouse=True)
def _fewer_trees():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(KINDS, "boosted", {"trees": 24})
        yield


@pytest.fixture(scope="module")
def test_labels(tmp_path_factory):
    return toys.write_coco(tmp_path_factory.mktemp("test"), map(toys.robot_scene, range(700, 712)))


@pytest.fixture(scope="module")
def folder(robot, robot_labels, test_labels, tmp_path_factory):
    output = tmp_path_factory.mktemp("study")
    study(robot.plan, robot_labels, test=test_labels, output=output, model=robot, design=SMALL, progress=False)
    return output


@pytest.fixture(scope="module")
def results(folder):
    return Results.load(folder / "results.json")


def values(results, experiment, *fields):
    return {
        tuple(getattr(each.setting, name) for name in fields): each.normalised.value for each in results.of(experiment)
    }


def test_every_node_tells_more_with_more_pixels(results):
    alpha = values(results, "alpha", "node", "size")
    assert {node for node, _ in alpha} == {"Robot", "Head", "Eye", "Mouth"}
    assert all(alpha[node, 16] > 0.6 for node, _ in alpha)
    assert sum(alpha[node, 16] - alpha[node, 4] for node, _ in alpha) > 0


def test_beta_binds_each_subset_and_suffers_when_it_is_hidden(results):
    beta = values(results, "beta", "given", "condition")
    assert {len(slots) for slots, _ in beta} == {2, 3} and len(beta) == 8
    clear, spoilt = ([beta[key] for key in beta if (key[1] == "clear") == wanted] for wanted in (True, False))
    assert min(clear) > 0.8 and np.mean(spoilt) < np.mean(clear)


def test_context_finds_what_is_too_small_or_masked(results):
    assert values(results, "gamma", "given", "condition")[("Robot", "head"), "masked"] > 0.6
    assert leaders(results, "Head")["clear", 10] == ("gamma", "yes")
    assert values(results, "conditions", "process", "size", "condition")["alpha", 44, "clear"] > 0.8


def test_a_detector_of_nothing_but_blurs_does_worse(results):
    mixing = values(results, "mixing", "mixed")
    assert mixing[1,] < mixing[0,] == values(results, "alpha", "node", "size")["Head", 16]


def test_curves_are_those_of_eval(results, robot, test_labels):
    curves = {(c.processes, c.weights): c for c in results.curves if not c.test.endswith("blurred")}
    assert {processes for processes, weights in curves if weights == "plain"} == {
        "alpha+beta",
        "alpha+gamma",
        "alpha+beta+gamma",
    }
    alone = aogdsl.evaluate(robot, test_labels, only="alpha", progress=False).categories["head"]
    assert curves["alpha", "fitted"].average_precision.value == round(alone.average_precision, 4)
    assert curves["alpha+beta+gamma", "fitted"].mean_recall.value > curves["alpha", "fitted"].mean_recall.value


class Corners:
    """Two long strokes that meet, and two that run side by side. The strokes and the corner are labelled."""

    size = (240, 200)

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        corner, way = complex(*random.uniform(55, 70, 2)), np.exp(1j * random.uniform(0, 2 * np.pi))
        start = complex(*random.uniform(115, 130, 2))
        self.strokes = [(corner, corner + 45 * way * turn) for turn in (1, 1j)]
        self.strokes += [(start + aside, start + aside + length) for aside, length in ((0, 70), (14j, 66))]
        self.annotations = [{"category_id": 1, "bbox": [corner.real - 12, corner.imag - 12, 24, 24]}]
        for a, b in self.strokes:
            ends = [a.real, a.imag, 2, b.real, b.imag, 2]
            box = [min(a.real, b.real), min(a.imag, b.imag), abs((b - a).real), abs((b - a).imag)]
            self.annotations.append({"category_id": 2, "bbox": box, "keypoints": ends})

    def pixels(self):
        return toys.drawing(self.strokes)


def test_geometric_nodes(tmp_path):
    def write(name, seeds):
        path = toys.write_coco(tmp_path / name, map(Corners, seeds))
        categories = [{"id": 1, "name": "L"}, {"id": 2, "name": "segment", "keypoints": ["start", "end"]}]
        path.write_text(json.dumps(json.loads(path.read_text()) | {"categories": categories}))
        return path

    model, sets = aogdsl.load_model("junctions"), (write("a", range(15)), write("b", range(20, 26)))
    results = study(model.plan, sets[0], test=sets[1], output=tmp_path, model=model, design=SMALL, progress=False)
    found = values(results, "figures", "node", "kind")
    assert min(found["L", None], found["Parallel", None], found["Segment", "segments"], found["flat", "flat"]) > 0.6
    frequencies = {each.node: each for each in results.frequencies}
    assert (frequencies["L"].count, frequencies["Parallel"].count) == (15, 15)
    assert frequencies["L"].per_thousand_cells == round(1000 / (24 * 20), 1)
    assert frequencies["flat"].count + frequencies["Segment"].count == 15 * 24 * 20
    assert any("`Cross`" in note for note in results.notes)


def test_the_command_trains_and_threads_change_nothing(aog, tmp_path, monkeypatch):
    (tmp_path / "flag.aog").write_text(
        'find Flag  terminal Flag { label "flag"  alpha boosted(size = 16px, trees = 8) }'
    )
    train, test = (
        toys.write_coco(tmp_path / name, (toys.flag_scene(3 * seed + 1, False) for seed in seeds))
        for name, seeds in (("a", range(12)), ("b", range(20, 24)))
    )
    common = "study", tmp_path / "flag.aog", train, "--test", test, "--alpha-sizes", "8px", "--samples", 10
    status, out, err = aog(*common, "-o", tmp_path / "one", "--threads", 1)
    assert status == 0 and "contaminate" in out and "trained apart" not in err
    assert (tmp_path / "one/report.html").is_file()
    monkeypatch.setattr(pages, "draw", lambda *_: None)
    assert aog(*common, "-o", tmp_path / "two", "--threads", 2, "--model", tmp_path / "one/model.aogm")[:2] == (0, out)
    one, two = (attrs.evolve(Results.load(tmp_path / name / "results.json"), seconds={}) for name in ("one", "two"))
    assert one == two and {each.setting.kind for each in one.of("alpha")} == {"boosted", "active_basis"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "both a training and a test picture"),
        (["--kinds", "haar"], "not haar"),
        (["--alpha-sizes", "8-24"], "commas"),
        (["--beta-sizes", "5000"], "from 4 to 200"),
        (["--model", "face"], "not trained from this grammar"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(aog, robot_labels, tmp_path, options, message):
    grammar = toys.GRAMMARS / "robot.aog"
    status, _, err = aog("study", grammar, robot_labels, "--test", robot_labels, "-o", tmp_path / "out", *options)
    assert status == 2 and message in err and not list(tmp_path.iterdir())


def test_redraw_refuses_what_is_not_its_own(aog, folder, results, tmp_path):
    trial = {"block": 0, "patch": 99, "answer": True, "response_ms": 1, "shown_ms": 1}
    for answers, message in (
        ([], "not answers"),
        ({"study": "other", "trials": []}, "another study"),
        ({"study": human.identity(results), "trials": [trial]}, "trials[0]"),
    ):
        (tmp_path / "results.json").write_text(json.dumps(answers))
        assert message in aog("redraw", folder, tmp_path / "results.json")[2]
    assert "not the results" in aog("redraw", tmp_path)[2]


def test_pages_stand_alone_and_names_stay_text(results, tmp_path):
    name = "</script><b>$_{x"
    first = attrs.evolve(results.measurements[0], setting=attrs.evolve(results.measurements[0].setting, node=name))
    pages.draw(attrs.evolve(results, grammar=name, data=(name,), measurements=(first,), curves=()), tmp_path)
    for page in ("report.html", "human.html"):
        text = (tmp_path / page).read_text()
        assert "&lt;b&gt;" in text and name not in text
        assert not re.search(r'(src|href)="(?!data:|#)', text)


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("no Chromium is installed")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=program).new_page()
        errors = []
        page.on("pageerror", errors.append)
        yield page
        assert not errors


def test_scripted_keys_take_the_human_study(aog, page, folder, results, tmp_path):
    def wait(state):
        page.wait_for_selector(f"body[data-state={state}]")

    is_blank = "!document.getElementById('screen').getContext('2d').getImageData(220, 160, 1, 1).data[3]"
    shown = (each for each in (*results.of("alpha"), *results.of("beta")[:1]) if each.setting.size > 4)
    results = attrs.evolve(results, measurements=tuple(shown), curves=())
    pages.save(results, tmp_path)
    pages.draw(results, tmp_path)
    page.add_init_script("const later = setTimeout; setTimeout = (act) => later(act);")  # No wait at the cross.
    page.goto((tmp_path / "human.html").as_uri())
    for label in page.locator("#sections label").all():
        label.locator("input").set_checked(label.inner_text().strip().startswith(("alpha of Head:", "beta of Head:")))
    page.click("#start")
    wait("briefing")
    page.keyboard.press("Enter")
    keys = ["Enter", "Space"] * (int(page.inner_text("#count").split()[-1]) // 2)
    for key in keys:
        wait("trial")
        page.wait_for_function(is_blank)  # An alpha patch goes by itself.
        page.keyboard.press("x")
        page.keyboard.press(key)
    wait("briefing")
    page.keyboard.press("Enter")
    wait("trial")
    page.wait_for_timeout(400)
    assert not page.evaluate(is_blank)
    page.keyboard.press("Space")
    wait("trial")
    with page.expect_download() as download:
        page.keyboard.press("Escape")
    download.value.save_as(tmp_path / "answers.json")

    *glimpsed, untimed = human.read_answers(tmp_path / "answers.json", results).trials
    assert [trial.answer for trial in (*glimpsed, untimed)] == [key == "Enter" for key in (*keys, "Space")]
    assert len({(trial.block, trial.patch) for trial in glimpsed}) == len(keys)
    assert 130 < min(trial.shown_ms for trial in glimpsed) < 200 <= 400 <= untimed.response_ms
    assert all(trial.response_ms >= trial.shown_ms - 1 for trial in glimpsed)

    assert aog("redraw", tmp_path, tmp_path / "answers.json", tmp_path / "answers.json", "--charts")[0] == 0
    assert "people: Head" in (tmp_path / "charts/alpha.svg").read_text()
    page.goto((tmp_path / "report.html").as_uri())
    assert "From 1 file of answers" in page.inner_text("body") and "alpha of Head" in page.inner_text("#answers")
    page.goto((folder / "report.html").as_uri())
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 7
