import gc
import pkgutil
from pathlib import Path

import hypothesis
import pytest

import aogdsl
import toys
from aogdsl.cli import main

HERE = Path(__file__).parent
# Workers take whole files. They start on different kernels, and end on short files, so that neither waits.
_FIRST = "test_study", "test_joins", "test_text_properties", "test_parse_properties", "test_guides", "test_parsing"
_LESS_EFFORT = {
    "aogruntime.terminals.boosted.growing._CANDIDATES": 160,
    "aogruntime.terminals.boosted.boosting._DRAWN": 700,
    "aogruntime.learning.detectors._PROBES": 400,
    "aogruntime.learning.folds._MINED_MEGAPIXELS": 1.5,
    "aogruntime.learning.samples._MINED_MEGAPIXELS": 2.5,
}

gc.set_threshold(200_000, 100)  # Searching numba's and Hypothesis's objects for garbage would be a tenth of the time.
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="rewrite the expected outputs")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: _FIRST.index(item.path.stem) if item.path.stem in _FIRST else len(_FIRST))


@pytest.fixture(scope="session", autouse=True)
def _less_effort():
    """Toys are told from their background by a far shorter search than photos are."""
    usual = {name: pkgutil.resolve_name(name) for name in _LESS_EFFORT}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in _LESS_EFFORT.items():
            patch.setattr(name, value)
        yield usual


@pytest.fixture
def usual_effort(_less_effort, monkeypatch):
    for name, value in _less_effort.items():
        monkeypatch.setattr(name, value)


@pytest.fixture
def golden(request):
    def compare(path, text):
        if request.config.getoption("--update-golden"):
            path.write_text(text, encoding="utf-8")
        assert text == path.read_text(encoding="utf-8")

    return compare


@pytest.fixture
def aog(capsys):
    """Run the command line. Gives the exit status, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return ending.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def toy_plan():
    return lambda name, **options: aogdsl.compile(aogdsl.load(HERE / f"grammars/toys/{name}.aog"), **options)


@pytest.fixture(scope="session")
def robot_labels(tmp_path_factory):
    return toys.write_coco(tmp_path_factory.mktemp("robots"), map(toys.robot_scene, range(60)))


@pytest.fixture(scope="session")
def robot(toy_plan, robot_labels):
    return aogdsl.train(toy_plan("robot"), [robot_labels], progress=False)


@pytest.fixture(scope="session")
def robot_file(robot, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "robot.aogm"
    robot.save(path)
    return path
