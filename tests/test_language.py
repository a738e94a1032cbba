import math
import subprocess
import sys
from pathlib import Path

import pytest

import aogdsl
from aogdsl.linter import lint_text

GRAMMARS = Path(__file__).parent / "grammars"
ROBOT = (GRAMMARS / "toys/robot.aog").read_text(encoding="utf-8")


def problems(text, path="grammar.aog"):
    return lint_text(text, path)


def test_the_ir_holds_what_was_written():
    head = aogdsl.loads(ROBOT).nodes["Head"]
    assert (head.kind, head.label.name, head.rotation, head.min_parts) == ("and", "head", (-15, 15), 2)
    assert (head.alpha.kind, head.alpha.size, head.alpha.options) == ("boosted", (24,), {"trees": 96})
    assert [(p.slot, p.node.name, p.mirror, p.size) for p in head.parts] == [
        ("left_eye", "Eye", False, (0.45,)),
        ("right_eye", "Eye", True, (0.45,)),
        ("mouth", "Mouth", False, (0.6, 0.35)),
    ]
    span = head.parts[1].node.span
    assert ROBOT.split("\n")[span.line - 1][span.column - 1 : span.end_column - 1] == "Eye"


@pytest.mark.parametrize(
    "change",
    [
        lambda text: " ".join(text.split()),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " # note\r"),
        lambda text: text.replace("  ", "\t").replace(": ", ":\u00a0"),
        lambda text: text.replace("alpha", "α").replace("beta", "β").replace("gamma", "γ"),
        lambda text: text.replace("gamma", "gamma()").replace("= 2)", "= 2,)"),
    ],
)
def test_layout_means_nothing(change, tmp_path):
    (tmp_path / "robot.aog").write_bytes(change(ROBOT).encode())
    assert aogdsl.load(tmp_path / "robot.aog") == aogdsl.loads(ROBOT)


def test_keywords_may_name_parts_and_begin_names():
    text = 'find A and A { label "a" alpha part label: mirrored(at = (0, 0)) part and: mirrored(at = (0.3, 0)) '
    text += "relate label, and } terminal mirrored { alpha gamma }"
    assert problems(text) == []
    assert [(part.slot, part.mirror) for part in aogdsl.loads(text).nodes["A"].parts] == [
        ("label", False),
        ("and", False),
    ]


def test_radians_become_degrees():
    assert aogdsl.loads("terminal A { rotation 0rad..1rad }").nodes["A"].rotation == (0, math.degrees(1))


@pytest.mark.parametrize(("required", "expected"), [(1, 1), (2, 2), (3, 2), (4, 2), (5, 3)])
def test_default_min_parts_ignores_optional_parts(required, expected):
    parts = "".join(f"part p{k}: B " for k in range(required))
    assert aogdsl.loads(f"and A {{ beta {parts} part extra: optional B }}").nodes["A"].min_parts == expected


def test_use_looks_beside_the_file_before_the_built_in_grammars(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/eye.aog").write_text("terminal Eye { alpha }")
    text = 'use face  use "lib\\eye.aog" as parts  find face.Face'
    assert {"face.Face", "face.Nose", "parts.Eye"} < set(aogdsl.loads(text, tmp_path / "a.aog").nodes)
    (tmp_path / "face.aog").write_text("and Face { part a: Own } terminal Own {}")
    grammar = aogdsl.loads(text, tmp_path / "a.aog")
    assert set(grammar.nodes) == {"face.Face", "face.Own", "parts.Eye"}
    assert grammar.nodes["face.Face"].parts[0].node.name == "face.Own"


def test_a_fault_in_a_used_grammar_is_placed_in_that_file(tmp_path):
    (tmp_path / "lib.aog").write_text('\nand A { label "a" alpha part b: Gone }')
    (problem,) = problems("use lib find lib.A", tmp_path / "main.aog")
    assert (Path(problem.path).name, problem.line, problem.code) == ("lib.aog", 2, "unknown-node")


def test_other_encodings_are_named(tmp_path):
    (tmp_path / "a.aog").write_bytes("find A\n# café".encode("cp1252"))
    with pytest.raises(aogdsl.GrammarError, match=r"not UTF-8 text\n --> .*a.aog:2:6"):
        aogdsl.load(tmp_path / "a.aog")


@pytest.mark.parametrize("path", sorted((GRAMMARS / "bad").glob("*.aog")), ids=lambda path: path.stem)
def test_messages(path, golden):
    found = problems(path.read_text(encoding="utf-8"), path.name)
    assert found
    golden(path.with_suffix(".txt"), "".join(f"{problem}\n\n" for problem in found))


def test_extreme_nesting_is_a_message():
    value = "(9px, " * 3000 + "1" + ")" * 3000
    assert "wrong-type" in [p.code for p in problems(f"find A terminal A {{ alpha boosted(size = {value}) }}")]
    chain = "".join(f"and N{k} {{ part a: N{k + 1} }} " for k in range(2000))
    assert [p.code for p in problems(f"find N0 {chain} terminal N2000 {{}}")] == ["too-large"]


def test_linting_and_compiling_import_no_numerics():
    script = "import sys, aogdsl, aogdsl.cli; aogdsl.compile(aogdsl.load('face')); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "lark" in loaded
    assert not {"numpy", "numba", "cv2"} & set(loaded)


def test_a_label_means_the_same_however_its_accents_are_stored():
    composed, apart = (aogdsl.loads(f'find A terminal A {{ label "caf{e}" alpha }}') for e in ("\xe9", "e\u0301"))
    assert composed == apart
