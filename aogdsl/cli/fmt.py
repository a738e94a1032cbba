"""`aog fmt`"""

import argparse
from pathlib import Path

from aogdsl.cli.plain import grammar_files, report, rewrite, say
from aogruntime.errors import AogError
from aogruntime.wording import counted


def fmt(arguments: list[str]) -> int:
    """Format grammars in place, keeping their comments."""
    from aogdsl.ir.loading import read_text
    from aogdsl.syntax.formatter import format_text

    parser = argparse.ArgumentParser("aog fmt", description=fmt.__doc__, allow_abbrev=False)
    parser.add_argument("paths", nargs="+", metavar="PATH", help="grammars, or folders of them")
    parser.add_argument("--check", action="store_true", help="change nothing; the exit status is 1 if any would change")
    options = parser.parse_intermixed_args(arguments)
    files = grammar_files(options.paths)
    if not options.check and (shipped := next((path for path in options.paths if not Path(path).exists()), None)):
        raise AogError(f"{shipped}: no such file; the shipped grammar of that name is not rewritten")

    changed = failed = 0
    for file in files:
        try:
            text = read_text(file)
            if (formatted := format_text(text, file)) != text:
                if not options.check:
                    rewrite(file, formatted)
                print(file)
                changed += 1
        except AogError as error:
            report(error)
            say("")
            failed += 1
    done = f"{changed} {'would be' if options.check else 'was' if changed == 1 else 'were'} reformatted"
    say(f"Checked {counted(len(files), 'grammar')}: {done}{f', {failed} could not be' * bool(failed)}.")
    return 1 if failed or (changed and options.check) else 0
