"""What holds for the text of any grammar."""

import contextlib
import copy
import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import aogdsl
from aogdsl.linter import all_rules
from aogdsl.syntax.tokens import comments
from properties import drafts, examples
from properties.mutations import MUTATIONS, SLIPS

both_halves = st.builds(drafts.together, drafts.rigid().filter(lambda d: d.nodes[-1].has("part")), drafts.geometric(10))


def errors_in(text):
    return [problem for problem in aogdsl.lint_text(text) if problem.severity == "error"]


@examples(40)
@given(drafts.grammars(), st.data())
def test_formatting_keeps_the_ir_and_the_comments_and_is_idempotent(draft, data):
    text, remarks = data.draw(drafts.untidy(draft))
    formatted = aogdsl.format_text(text)
    assert aogdsl.loads(formatted) == draft.load()
    assert comments(formatted) == remarks
    assert aogdsl.format_text(formatted) == formatted


@st.composite
def damaged(draw):
    """A valid grammar in which some tokens are dropped, moved or replaced."""
    words = drafts.tokens(str(draw(drafts.grammars())))
    strange = st.sampled_from(['"', "#", "\n", "\r", "\x00", "\u2028", "1e999", "9" * 400, "0", "-1px", "any", "N0.N1"])
    for _ in range(draw(st.integers(1, 4))):
        place = draw(st.integers(0, len(words) - 1))
        words[place : place + draw(st.integers(0, 2))] = draw(st.lists(st.sampled_from(words) | strange, max_size=2))
    return " ".join(words)


_ODD_NUMBERS = "0", "0px", "3cm", "50%", "7rad", "0.0001", "100000px", "9" * 400
_ODD_NAMES = "N0", "N1", "N11", "Nx", "s0", "s2", "centre", "outline", "any"


@st.composite
def garbled(draw):
    """It keeps its syntax, so that the fault gets past the parser: only names and numbers change."""
    words, random = drafts.tokens(str(draw(drafts.grammars()))), draw(st.randoms(use_true_random=True))
    for place in random.sample([k for k, word in enumerate(words) if re.match(r"[Ns]?\d", word)], random.randint(1, 2)):
        words[place] = random.choice(_ODD_NUMBERS if words[place][0].isdigit() else _ODD_NAMES)
    return " ".join(words)


cut_short = damaged().flatmap(lambda text: st.integers(0, len(text)).map(lambda end: text[:end]))


def check_text(text):
    problems, lines = aogdsl.lint_text(text), re.split(r"\r\n?|\n", text)
    for problem in problems:
        assert problem.code in all_rules()
        assert 1 <= problem.column <= len(lines[problem.line - 1]) + 1
        assert f"grammar.aog:{problem.line}:{problem.column}" in str(problem)
    has_errors = any(problem.severity == "error" for problem in problems)
    with pytest.raises(aogdsl.GrammarError) if has_errors else contextlib.nullcontext():
        aogdsl.compile(aogdsl.loads(text))
    if any(problem.fix for problem in problems):
        assert not any(problem.fix for problem in aogdsl.lint_text(aogdsl.fix_text(text)))
    with contextlib.suppress(aogdsl.GrammarError):
        aogdsl.format_text(text)
    with contextlib.suppress(aogdsl.GrammarError):
        aogdsl.show(aogdsl.loads(text))


@examples(50)
@given(st.text() | damaged() | cut_short)
def test_any_text_gives_a_plan_or_located_messages(text):
    check_text(text)


@examples(70)
@given(garbled())
def test_any_text_with_wrong_names_and_numbers_does_too(text):
    check_text(text)


@examples(40)
@given(drafts.grammars())
def test_a_valid_grammar_lints_clean_and_compiles(draft):
    assert errors_in(str(draft)) == []
    assert aogdsl.compile(draft.load()).inference


@examples(6)
@given(both_halves, st.randoms(use_true_random=True))
def test_each_mutation_is_caught_by_its_rule(draft, random):
    assert not {problem.code for problem in aogdsl.lint_text(str(draft))} & set(MUTATIONS)
    for rule, mutate in MUTATIONS.items():
        mutant = copy.deepcopy(draft)
        mutate(mutant, random.choice)
        assert rule in {problem.code for problem in aogdsl.lint_text(str(mutant))}, str(mutant)


@examples(25)
@given(drafts.grammars(), st.lists(st.tuples(st.sampled_from(SLIPS), st.integers(0, 9)), min_size=2, max_size=8))
def test_fixes_converge_on_the_grammar_that_was_meant(draft, slips):
    text = str(draft)
    for (pattern, new), number in slips:
        if matches := list(re.finditer(pattern, text)):
            match = matches[number % len(matches)]
            text = text[: match.start()] + match.expand(new) + text[match.end() :]
    assume(errors_in(text))
    text = text.replace("{\n", "{  # kept\n")
    fixed = aogdsl.fix_text(text)
    assert (errors_in(fixed), aogdsl.loads(fixed), comments(fixed)) == ([], draft.load(), comments(text))
