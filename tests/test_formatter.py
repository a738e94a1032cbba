from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import aogdsl
from aogdsl.diagnostics import Source
from aogdsl.syntax.formatter import format_text
from aogdsl.syntax.tokens import comments, tokenize

GRAMMARS = Path(__file__).parent / "grammars"
MESSY = (GRAMMARS / "format/messy.aog").read_text(encoding="utf-8")


def test_the_layout(golden):
    golden(GRAMMARS / "format/tidy.aog", format_text(MESSY))


@pytest.mark.parametrize("name", ["robot", "triangle", "arrow", "deep", "../format/tidy"])
def test_a_tidy_grammar_stays_as_it_is(name):
    text = (GRAMMARS / f"toys/{name}.aog").read_text(encoding="utf-8")
    assert format_text(text) == text


@given(st.randoms(use_true_random=True), st.floats(0, 1))
def test_any_layout_keeps_its_meaning_and_its_comments_and_settles_at_once(random, wildness):
    gaps = ["\n", "\n\n\n", " # a \n", "\n#b\n\n# c\n", "\t"]
    words = (token.text for token in tokenize(Source("", MESSY)).code)
    text = "".join(word + (random.choice(gaps) if random.random() < wildness**3 else " ") for word in words)
    formatted = format_text(text)
    assert aogdsl.loads(formatted) == aogdsl.loads(text)
    assert comments(formatted) == comments(text)
    assert format_text(formatted) == formatted


def test_the_byte_order_mark_and_line_ends_stay():
    assert format_text("\ufeff" + MESSY.replace("\n", "\r\n")) == "\ufeff" + format_text(MESSY).replace("\n", "\r\n")
    assert format_text("find  A\rfind B") == "find A\rfind B\r"
    assert format_text(" \n\n") == ""


def test_the_command(aog, tmp_path):
    texts = {"a.aog": "find  A", "b.aog": "find B\n", "c.aog": "find  , C"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    assert aog("fmt", tmp_path / "b.aog", "--check")[:2] == (0, "")
    assert aog("fmt", "--check", tmp_path / "a.aog")[:2] == (1, f"{tmp_path / 'a.aog'}\n")
    assert aog("fmt", tmp_path, tmp_path / "gone.aog")[0] == aog("fmt", "face")[0] == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == texts

    status, _, messages = aog("fmt", tmp_path)
    assert status == 1
    assert "c.aog:1:7" in messages
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == texts | {"a.aog": "find A\n"}
