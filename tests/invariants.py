"""What must hold of any text at all. `python tests/invariants.py CORPUS` fuzzes it, given the package atheris."""

import sys
from pathlib import Path

PATH = Path(__file__).parent / "grammar.aog"


def check(text):
    import aogdsl
    from aogdsl.ir.loading import loads_leniently
    from aogdsl.linter import all_rules
    from aogdsl.linter.fixing import fix_text
    from aogdsl.lsp.completion import complete
    from aogdsl.lsp.hover import hover
    from aogdsl.syntax.formatter import format_text
    from aogdsl.syntax.tokens import comments

    def read(path):
        return "terminal Edge { alpha segments }"

    grammar = loads_leniently(text, PATH, read)
    problems = aogdsl.lint(grammar)
    for problem in problems:
        assert problem.code in all_rules()
        assert str(problem.span) in str(problem)
    if grammar.find and not any(problem.severity == "error" for problem in problems):
        assert aogdsl.compile(grammar).inference
    for token in grammar.files[""].tokens[len(text) % 7 :: 7][-3:]:
        complete(grammar, token.span.end)
        hover(grammar, token.span.start)

    is_readable = not grammar.files[""].problems
    if any(problem.fix for problem in problems):
        fixed = loads_leniently(fix_text(text, PATH, read), PATH, read)
        assert not any(problem.fix for problem in aogdsl.lint(fixed))
        assert not is_readable or (not fixed.files[""].problems and comments(fixed.sources[0].text) == comments(text))
    if is_readable:
        formatted = format_text(text)
        assert loads_leniently(formatted, PATH, read).files[""] == grammar.files[""]
        assert comments(formatted) == comments(text)
        assert format_text(formatted) == formatted


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["aogdsl"]):
        check('find A terminal A { label "a" alpha }')
    atheris.Setup(sys.argv, lambda data: check(data.decode(errors="replace")))
    atheris.Fuzz()
