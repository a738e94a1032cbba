"""The tutorial and the how-to, run as they are written."""

import json
import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest
from pytest import approx

ROOT = Path(__file__).parents[1]


@pytest.fixture
def follow(aog, capsys, monkeypatch, tmp_path, usual_effort):
    """Runs a page. Gives what each `aog` command printed, and the names that its Python left."""
    monkeypatch.chdir(tmp_path)

    def command(line):
        program, *arguments = shlex.split(line)
        if program == "python":
            monkeypatch.setattr(sys, "argv", arguments)
            runpy.run_path(str(ROOT / arguments[0]), run_name="__main__")
            return ""
        status, printed, messages = aog(*arguments)
        assert (program, status) == ("aog", 0) and "note:" not in messages, messages
        return printed

    def run(page):
        outputs, names, printed = {}, {}, None
        for kind, text in re.findall(r"```(\w*)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL):
            if kind == "sh":
                outputs |= {line.split()[1]: (printed := command(line)) for line in text.splitlines()}
            elif kind == "python":
                exec(text, names)
                printed = capsys.readouterr().out
            elif kind == "aog":
                file = Path(re.search(r"^grammar (\w+)", text, re.MULTILINE)[1] + ".aog")
                assert not file.exists() or file.read_text(encoding="utf-8") == text
                file.write_text(text, encoding="utf-8")
            else:
                assert (kind, printed if names else wording(printed)) == ("text", text if names else wording(text))
        return outputs, names

    return run


def wording(printed):
    """A command's figures differ a little between processors."""
    return re.sub(r"turned \S+deg|found by .*|[-+]?\d[\d.]*|,", "", printed).split()


def labels_of(picture):
    return json.loads(picture.with_suffix(".json").read_text())


def test_the_tutorial(follow):
    outputs, names = follow("docs/tutorial.md")
    assert outputs["lint"] == "" and re.search(r"padlock +12 +12 +0 ", outputs["eval"])
    assert Path("drawn/02.parse.jpg").is_file() and Path("padlock-eval/precision-recall.png").is_file()
    for number in range(1, 13):
        (padlock,) = names["model"].parse(picture := Path(f"padlocks/test/{number:02}.jpg"))
        assert [part.state for part in padlock.parts.values()] == ["missing" if number <= 3 else "seen"] + ["seen"] * 3
        points = {shape["label"]: shape["points"][0] for shape in labels_of(picture)["shapes"]}
        assert padlock.keypoints["keyhole"] == approx(points["keyhole"], abs=4)


def test_the_assembly_check(follow):
    outputs, names = follow("docs/assembly.md")
    assert outputs["lint"] == ""
    for picture in (Path(f"plates/test/{number:02}.jpg") for number in range(1, 13)):
        truth = labels_of(picture)
        assert names["faults"](picture) == ([f"{truth['lacks']} missing"] if truth["lacks"] else [])
        assert names["reading"](picture) == approx(truth["reading"], abs=0.5)
