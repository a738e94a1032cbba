"""`aog demo`"""

from pathlib import Path
from typing import Annotated

import typer

from aogdsl.cli.common import explain_first_run, say
from aogruntime.errors import AogError


def demo(output: Annotated[Path, typer.Option("--output", "-o", help="The drawing.")] = Path("aog-demo.png")) -> None:
    """Parse NASA's portrait of Eileen Collins, with copies that are partly covered and very small."""
    from aogdsl.models import load_model
    from aogruntime.batch.formats import describe
    from aogruntime.drawing.parses import draw
    from aogruntime.drawing.pen import save

    try:
        from aogdsl.demo_picture import demo_picture
    except ModuleNotFoundError as error:
        raise AogError(f'the demo needs {error.name}: run `pip install ".[demo]"` in the aogdsl folder') from None
    picture = demo_picture()
    with explain_first_run():
        faces = load_model("face").parse(picture)
    print("\n".join(map(describe, faces)))
    save(draw(picture, faces), output)
    say(f"Drew {output}")
