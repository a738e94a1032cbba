from pathlib import Path

import hypothesis
import pytest

import aogdsl
import toys
from aogdsl.cli import main

HERE = Path(__file__).parent

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="rewrite the expected outputs")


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
