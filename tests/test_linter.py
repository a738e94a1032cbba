"""The linter's engine: going on after errors, allow comments, fixes and the command."""

import json
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

import lark
import pytest
import yaml

import invariants
from aogdsl.diagnostics import Edit, Source
from aogdsl.linter import all_rules, lint_text
from aogdsl.linter.fixing import apply_edits, fix_text
from aogdsl.syntax.builders import DEFINITION
from aogdsl.syntax.formatter import format_text
from aogdsl.syntax.parser import parse_leniently
from aogdsl.syntax.tokens import tokenize

ROOT = Path(__file__).parents[1]
TOYS = {path.stem: path.read_text(encoding="utf-8") for path in ROOT.glob("tests/grammars/toys/*.aog")}


def found(text):
    return [(problem.line, problem.code) for problem in lint_text(text)]


def damaged(text, count):
    """The text with one token left out, doubled, misspelt or followed by junk."""
    tokens = tokenize(Source("", text)).code[:-1]
    edits = [Edit(t.span, new) for t in tokens for new in ("", f"{t.text} {t.text}", f"{t.text[:-1]}q", f"{t.text} @")]
    return [apply_edits(text, [edit]) for edit in random.Random(0).sample(edits, min(count, len(edits)))]


def test_the_parser_takes_just_what_the_whole_lark_grammar_takes():
    whole = lark.Lark(DEFINITION.read_text(encoding="utf-8"), start="file", parser="lalr", strict=True)

    def is_valid(text):
        try:
            return bool(whole.parse(text))
        except lark.UnexpectedInput:
            return False

    texts = [each for name in ("robot", "triangle", "flags") for each in damaged(TOYS[name], 100)]
    verdicts = [not parse_leniently(Source("", text)).problems for text in texts]
    assert verdicts == list(map(is_valid, texts))
    assert 20 < sum(verdicts) < 280


@pytest.mark.parametrize("name", ["robot", "arrow", "deep"])
def test_one_slip_of_syntax_is_one_problem(name):
    results = [(text, found(text)) for text in damaged(TOYS[name], 150)]
    broken = [(text, problems) for text, problems in results if "syntax-error" in [code for _, code in problems]]
    assert len(broken) > 80
    assert [(text, problems) for text, problems in broken if len(problems) > 1] == []


def test_what_must_hold_of_any_text_holds_of_damaged_ones():
    for rule in all_rules().values():
        for text in (rule.BAD, *damaged(rule.BAD, 3)):
            invariants.check(text)


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("require " + "(" * 2000 + "a.length" + ")" * 2000 + " > 1px", set()),
        ("require " + " + ".join(["a.length"] * 1500) + " > 1px", {"too-large"}),
        ("relate a" + ".b" * 2000 + ", b", {"non-sibling-relation", "mixed-halves"}),
        ("require distance(a.end, b.start) < 9px " * 301, {"too-large"}),
    ],
    ids=["brackets", "sum", "dots", "statements"],
)
def test_outsize_measures(statements, expected):
    text = all_rules()["cyclic-value"].GOOD.replace("  let", f"{statements} let")
    assert {code for _, code in found(format_text(text))} == expected


def test_every_kind_of_fault_is_reported_in_one_run():
    text = """use nowhere
        find Mug, Cup, Bend
        and Mug {
          label "mug"  alpha boosted(size = 24px trees = 9)
          part handle: Handel(keypoints = "handle")
          part rim Rim
          part foot: Rim(at = (3, 0))
          relate handle, rim
          gamma
        }
        terminal Handle { alpha  gamma  beta }
        terminal Rim { alpha  gamma
        or Cup { label "cup"  rotation 20px  case only: Loop(p = 0.5) }
        and Loop { alpha  part again: Loop(at = (0, 0)) }
        terminal Edge { alpha segments }
        and Bend { beta  part a: Edge  part b: Edge  let c = )
          require angle(a, b) > 200deg
          require a.length > 3 }
        terminal Spare { alpha }"""
    assert found(text) == [
        (1, "missing-use"),
        (4, "syntax-error"),
        (5, "unknown-node"),
        (6, "syntax-error"),
        (7, "part-outside-parent"),
        (9, "gamma-without-parent"),
        (11, "beta-on-leaf"),
        (13, "syntax-error"),
        (13, "probability-sum"),
        (13, "single-case"),
        (13, "wrong-unit"),
        (14, "cyclic-node"),
        (16, "syntax-error"),
        (17, "contradictory-require"),
        (18, "wrong-unit"),
        (19, "unused-node"),
    ]


def test_a_flood_of_syntax_errors_is_cut_short():
    assert len(lint_text("find A terminal A {" + "part : \n" * 5000)) == 101


CUP = 'find Cup\nterminal Cup { label "cup"  alpha }\n'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("terminal A {}  # aog: allow(unused-node)\nterminal B {}", [(4, "unused-node")]),
        ("# aog: allow(unused-node)\n# A spare.\n\nterminal A {}\nterminal B {}", [(7, "unused-node")]),
        ("terminal A {}\nterminal B {}\n#aog:allow-file( unused-node ) since they are spares", []),
        ("# aog: allow(unused-node, template-too-small)\nterminal A {\n alpha active_basis(size = 8px)\n}", []),
        ("find A terminal A { label 'a'\n alpha active_basis(\nsize = 8px)  # aog: allow(template-too-small)\n}", []),
        ("terminal A {\n  alpha  # aog: allow(unused-node)\n}", [(3, "unused-node"), (4, "unused-allow")]),
        ('terminal A { label "# aog: allow(unused-node)" }', [(3, "unused-node")]),
        ("find A  # aog: allow(unknown-node)", [(3, "unknown-node"), (3, "bad-allow")]),
        ("# aog: allow(unused-node)", [(3, "unused-allow")]),
        ("# aog: allow(unused-node, unused-allow)", []),
        ("# aog: alow(unused-node)", [(3, "bad-allow")]),
    ],
)
def test_allow(text, expected):
    text = CUP + text.replace("'", '"')
    assert found(text) == expected
    assert [code for _, code in found(format_text(text))] == [code for _, code in expected]


def test_a_library_may_find_nothing():
    assert found("# aog: allow-file(missing-find)\nterminal Eye { alpha }") == []


FAULTY = """// Mugs.
find mug;
and Mug {
  label mug  # The category.
  rotation -20°..20 deg
  alpha boosted(size = 24, trees = 50)
  gamma(from = "Tray")  gamma(from = "Tray")
  part handle: Handle(keypoints = “handle”, size = .5, at = (-.25, 0.))
  part rim: Handle(keypoints = 'rim');part foot: Handle(keypoints = foot)
  relate handle, rim
  relate rim, handle
  relate rim, handle  # Again.
}
and Tray { label "tray"  alpha  part mug: Mug }
terminal Handle { alpha  gamma }"""
FIXED = """# Mugs.
find Mug
and Mug {
  label "mug"  # The category.
  rotation -20deg..20deg
  alpha boosted(size = 24px, trees = 50)
  gamma(from = Tray)
  part handle: Handle(keypoints = "handle", size = 0.5, at = (-0.25, 0.0))
  part rim: Handle(keypoints = "rim") part foot: Handle(keypoints = "foot")
  relate handle, rim
  # Again.
}
and Tray { label "tray"  alpha  part mug: Mug }
terminal Handle { alpha  gamma }"""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n", 7)])
def test_fixes_change_nothing_else(saved):
    assert {p.code for p in lint_text(FAULTY) if p.fix} == {
        c for c, rule in all_rules().items() if hasattr(rule, "FIX")
    }
    assert fix_text(saved(FAULTY)) == saved(FIXED)
    assert lint_text(FIXED) == []


@pytest.mark.parametrize(
    "statements",
    [
        "rotation -20..20",
        "alpha boosted(size = 0.5)",
        "alpha boosted(size = 24deg)",
        "alpha boost",
        "alpha boosted  alpha template",
        "beta(  # One.\n)  beta(  # One.\n)",
        "part a: Cupp",
        "part a: CUP } terminal cup {",
    ],
)
def test_a_guess_is_no_fix(statements):
    text = f"{CUP}and A {{ {statements} }}"
    assert "error" in [problem.severity for problem in lint_text(text)]
    assert fix_text(text) == text


def test_the_command_fixes_only_the_files_that_it_is_given(aog, tmp_path):
    (tmp_path / "lib.aog").write_text("terminal A { label a  alpha }")
    (tmp_path / "main.aog").write_text("use lib;\nfind lib.A")
    (tmp_path / "old.aog").write_bytes(old := "find A; # café".encode("cp1252"))
    assert "`--fix` mends 2 of them" in aog("lint", tmp_path / "main.aog")[2]
    status, out, _ = aog("lint", tmp_path / "main.aog", "--fix", tmp_path / "old.aog", "--format", "json")
    places = [(Path(each["path"]).name, each["code"]) for each in json.loads(out)]
    assert (status, places) == (1, [("lib.aog", "wrong-type"), ("old.aog", "syntax-error")])
    assert ((tmp_path / "main.aog").read_text(), (tmp_path / "old.aog").read_bytes()) == ("use lib\nfind lib.A", old)
    assert aog("lint", tmp_path)[1].count("wrong-type") == 1


def test_the_command_checks_the_data(aog, robot_labels, tmp_path):
    (tmp_path / "a.aog").write_text(TOYS["deep"].replace('"mouth"', '"muoth"'))
    assert aog("lint", tmp_path)[0] == 0
    status, out, _ = aog("lint", tmp_path, "--data", robot_labels)
    assert status == 1
    assert '^^^^^^^ did you mean `"mouth"`?' in out
    assert aog("lint", tmp_path, "--data", tmp_path / "gone.json")[0] == 2


def test_warnings_fail_only_if_strict(aog, tmp_path):
    (tmp_path / "a.aog").write_text(all_rules()["unused-node"].BAD)
    assert (aog("lint", tmp_path)[0], aog("lint", tmp_path, "--strict")[0]) == (0, 1)


def test_explain(aog):
    status, out, _ = aog("lint", "--explain", "single-case")
    assert status == 0
    assert all(text.strip() in out for text in map(vars(all_rules()["single-case"]).get, ("__doc__", "BAD", "GOOD")))
    assert re.findall(r"^\S+", aog("lint", "--explain")[1], re.MULTILINE) == list(all_rules())
    assert "did you mean `single-case`?" in aog("lint", "--explain", "single-cases")[2]


def test_the_pre_commit_hooks_run(aog, tmp_path):
    (tmp_path / "a.aog").write_text("find  A")
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert [aog(*shlex.split(hook["entry"])[1:], tmp_path / "a.aog")[0] for hook in hooks] == [1, 0]
    assert all(re.search(hook["files"], "a.aog") and not re.search(hook["files"], "a.aogm") for hook in hooks)
    assert (tmp_path / "a.aog").read_text() == "find A\n"


def test_a_lint_loads_only_what_it_needs(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    command = [sys.executable, "-X", "importtime", "-m", "aogdsl", "lint", "face"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "lark" in loaded
    assert not {"typer", "numpy", "PIL"} & set(loaded)
    (tables,) = tmp_path.glob("aogdsl/*")
    tables.write_bytes(tables.read_bytes()[:500])
    assert subprocess.run(command, capture_output=True, check=False).returncode == 0
