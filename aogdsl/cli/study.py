"""`aog study`"""

from pathlib import Path
from typing import Annotated

import typer

from aogdsl.cli.common import GrammarArgument, ThreadsOption, explain_first_run, say
from aogruntime.errors import AogError

_SIZES = "8,16,24"


def study(
    grammar: GrammarArgument,
    test: Annotated[list[Path], typer.Option(metavar="LABELS", help="Test labels, with every object labelled.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the report.")],
    labels: Annotated[
        list[Path] | None, typer.Argument(metavar="LABELS", help="Training labels, as for `aog train`.")
    ] = None,
    partial: Annotated[list[Path] | None, typer.Option(metavar="LABELS", help="As for `aog train`.")] = None,
    partial_test: Annotated[
        list[Path] | None, typer.Option(metavar="LABELS", help="Test labels that give only positive patches.")
    ] = None,
    background: Annotated[Path | None, typer.Option(metavar="DIR", help="As for `aog train`.")] = None,
    model: Annotated[str | None, typer.Option(help="Study this model of the grammar, and train none.")] = None,
    kinds: Annotated[str | None, typer.Option(metavar="boosted,active_basis", help="Alpha's detectors.")] = None,
    alpha_sizes: Annotated[str | None, typer.Option(metavar=_SIZES, help="In px. Default: the papers'.")] = None,
    beta_sizes: Annotated[str | None, typer.Option(metavar=_SIZES, help="In px. Default: the papers'.")] = None,
    samples: Annotated[int, typer.Option(help="The most test examples in one measurement.")] = 500,
    overlap: Annotated[float, typer.Option(metavar="IOU", help="At which whole parses match labels.")] = 0.5,
    seed: Annotated[int, typer.Option(min=0, help="The same seed and data give the same figures.")] = 0,
    threads: ThreadsOption = None,
) -> None:
    """Measure what each process of each node contributes, at which scale, and what combining them gains."""
    from aogdsl import compiler
    from aogdsl.ir.loading import load
    from aogruntime.study.design import Design

    plan, usual = compiler.compile(load(grammar)), Design()
    design = Design(
        kinds=usual.kinds if kinds is None else tuple(dict.fromkeys(name.strip() for name in kinds.split(","))),
        alpha_sizes=_sizes(alpha_sizes) or usual.alpha_sizes,
        beta_sizes=_sizes(beta_sizes) or usual.beta_sizes,
        samples=samples,
        overlap=overlap,
    )

    from aogdsl import studying
    from aogdsl.models import load_model
    from aogruntime.study import pages
    from aogruntime.study.findings import as_text, findings

    with explain_first_run():
        results = studying.study(
            plan,
            labels or (),
            test=test,
            output=output,
            partial=partial or (),
            partial_test=partial_test or (),
            background=background,
            model=load_model(model) if model else None,
            design=design,
            seed=seed,
            threads=threads,
        )
    for note in results.notes:
        say(f"note: {note}")
    print(as_text(findings(results)))
    say(f"Wrote {output / pages.REPORT}")


def _sizes(text: str | None) -> tuple[int, ...]:
    try:
        return () if text is None else tuple(int(word.strip().removesuffix("px")) for word in text.split(","))
    except ValueError:
        raise AogError(f"sizes are whole pixels with commas between them, such as {_SIZES}, not {text}") from None
