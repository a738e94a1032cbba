"""Each rule's own examples, and the borders of the rules that calculate."""

import cmath
from pathlib import Path

import pytest

import aogdsl
from aogdsl.linter import all_rules, lint_text
from aogdsl.linter.rules import part_too_small, slow_plan
from aogruntime.inference.probing import SMALLEST_VISIBLE
from aogruntime.labels import Annotation, LabelledImage, LabelSet
from aogruntime.plan.inference import Scan

ROOT = Path(__file__).parents[1]


def mug(number):
    """As the manual describes the data of the examples."""
    way = cmath.rect(15, number)
    keypoints = {"handle": (50 - way.real, 50 - way.imag), "rim": (50 + way.real, 50 + way.imag)}
    return Annotation("mug", (30, 30, 40, 40), keypoints, {"tall": number % 2 == 0}, False)


JUGS = [Annotation("jug", (0, 0, 20, 20), {}, {}, False)] * 3
CROWDS = [Annotation("jug", (0, 0, 90, 90), {}, {}, True)] * 20
DATA = LabelSet(
    Path("a.json"), (LabelledImage(Path("a.png"), 1, None, (*map(mug, range(30)), *JUGS, *CROWDS)),), {}, {}
)


def codes(text, data=()):
    return [problem.code for problem in lint_text(text, data=data)]


@pytest.mark.parametrize("code", all_rules())
def test_a_bad_example_breaks_only_its_rule_and_a_good_one_none(code, tmp_path):
    rule, path = all_rules()[code], tmp_path / "grammar.aog"
    data = DATA if hasattr(rule, "check_data") and not hasattr(rule, "check") else ()
    path.write_text(rule.BAD, encoding="utf-8")
    assert {problem.code for problem in lint_text(rule.BAD, path, data)} == {code}
    assert lint_text(rule.GOOD, path, data) == []
    assert aogdsl.compile(aogdsl.loads(rule.GOOD)).inference


def test_the_shipped_grammars_and_the_toys_lint_clean():
    paths = [*ROOT.glob("grammars/*.aog"), *ROOT.glob("tests/grammars/toys/*.aog")]
    assert len(paths) > 5
    assert [str(problem) for path in paths for problem in aogdsl.lint(aogdsl.load(path))] == []


BEND = "find B terminal E { alpha segments } and B { beta part a: E part b: E require distance(a.end, b.end) < 8px %s }"


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("require a.length <= 9px require a.length >= 9px", []),
        ("require a.length < 9px require a.length >= 9px", ["contradictory-require"]),
        ("require a.length < 9px require b.length > 9px", []),
        ("require distance(b.end, a.end) > 8px", ["contradictory-require"]),
        ("require gap(a, b) < 5px require gap(b, a) > 9px", []),
        ("let n = a.length require n > 9px require a.length in 1px..5px", ["contradictory-require"]),
        ("require angle(a, b) in 90deg..20deg", ["contradictory-require"]),
        ("require angle(a, b) > 2rad require angle(a, b) < 100deg", ["contradictory-require"]),
        ("require angle(a, b) > 180deg", ["contradictory-require"]),
        ("require overlap(a, b) > 50", ["contradictory-require"]),
        ("require turn(a, b) < -10deg", []),
        ("require a.length < b.length require a.length >= b.length", ["contradictory-require"]),
        ("require a.length <= b.length require a.length >= b.length", []),
        ("require a.length > 20px require b.length < 30px require 2 * a.length < b.length", ["contradictory-require"]),
        ("require a.length - b.length < -5px", []),
        ("require overlap(a, b) > 0", []),
        ("require overlap(a, b) >= 0", ["redundant-require"]),
        ("require angle(a, b) in 0deg..20deg", []),
        ("relate overlap(a, b) ~ normal(1, 0.1)", []),
        ("relate distance(a.end, b.end) ~ normal(9px, 1px)", ["normal-outside-limits"]),
        ("relate angle(a, b) ~ normal(-5deg, 1deg)", ["normal-outside-limits"]),
    ],
)
def test_limits(statements, expected):
    assert codes(BEND % statements) == expected


MUG = 'find Mug and Mug { label "mug" %s } terminal Handle { %s gamma }'


@pytest.mark.parametrize(
    ("parent", "part", "expected"),
    [
        ("alpha part h: Handle(at = (0.6, 0), size = 0.3)", "alpha", []),
        ("alpha part h: Handle(at = (-0.7, 0), size = 0.3)", "alpha", ["part-outside-parent"]),
        ("alpha part h: Handle(at = (0, 1), size = 0.3)", "alpha", []),
        ("alpha boosted(size = (40px, 20px)) part h: Handle(at = (0, 0.5))", "alpha", ["part-outside-parent"]),
        ("alpha part h: Handle(at = (0, 0))", "alpha template(size = (24px, 8px))", ["template-too-small"]),
        ("alpha part h: Handle(at = (0, 0), size = 3)", "alpha", ["part-outside-parent"]),
        ("alpha part h: Handle(at = (0, 0), size = 0.1)", "alpha boosted(size = 24px)", []),
        ("alpha part h: Handle(at = (0, 0), size = 0.1)", "alpha boosted(size = 64px)", ["part-too-small"]),
        (
            "alpha part i: In(at = (0, 0), size = 0.1) } and In { alpha gamma part h: Handle(at = (0, 0), size = 0.1)",
            "alpha",
            ["part-too-small"],
        ),
    ],
)
def test_sizes_and_places(parent, part, expected):
    assert codes(MUG % (parent, part)) == expected


@pytest.mark.parametrize(
    ("parent", "part", "expected"),
    [
        ("alpha part h: Handle(at = (0.3, 0))", 'label "grip" alpha', []),
        ("alpha part h: Handle", 'label "grip" alpha', ["unknown-label"]),
        ('alpha part h: Handle(keypoints = "grip", at = (0.3, 0))', "alpha", []),
        ('alpha axis "rim", "foot" rotation any part h: Handle(at = (0, 0))', "alpha", ["unknown-keypoint"]),
        ("(tall = 3) alpha part h: Handle(at = (0, 0))", "alpha", ["unknown-label"]),
        ("(tall = 1) alpha part h: Handle(at = (0, 0))", "alpha", []),
        ("alpha part h: Handle(at = (0, 0), size = 0.1)", 'label "grip" alpha external(name = "grips")', []),
        ("alpha active_basis part h: Handle(at = (0, 0))", "alpha", ["objects-too-small"]),
        ("alpha boosted part h: Handle(at = (0, 0))", "alpha", ["too-few-examples"]),
        ("alpha part h: Handle(at = (0, 1), size = 0.4)", "alpha", ["part-outside-parent"]),
        ("alpha part h: Handle(at = (0, 0), size = 0.2)", "alpha boosted(size = 24px)", ["part-too-small"]),
        ("beta part h: Handle(at = (0, 0), size = 0.4)", "alpha boosted(size = 24px)", ["objects-too-small"]),
        (
            "alpha active_basis(size = 64px) gamma part h: Handle(at = (0, 0)) } "
            "and Tray { label around(part = m, scale = 3) alpha boosted(size = 24px) part m: Mug",
            "alpha",
            [],
        ),
    ],
)
def test_the_fit_to_data(parent, part, expected):
    assert codes(MUG % (parent, part), DATA) == expected


def test_a_wide_join_is_slow():
    assert codes((BEND % "").replace("8px", "900px")) == ["slow-plan"]


@pytest.mark.parametrize("turn", ["", "rotation any", "rotation -50deg..50deg"])
def test_the_linters_count_of_scans_is_the_compilers(turn):
    text = (ROOT / "tests/grammars/toys/robot.aog").read_text(encoding="utf-8")
    grammar = aogdsl.loads(text.replace("rotation -15deg..15deg", turn))
    scans = sum(isinstance(step, Scan) for step in aogdsl.compile(grammar).inference)
    assert sum(slow_plan.scanned_views(grammar).values()) == scans


def test_the_linter_and_the_runtime_agree_on_what_is_too_small_to_see():
    assert part_too_small.SMALLEST_VISIBLE == SMALLEST_VISIBLE
