"""Write an object's And-Or grammar, train it from labelled images, and parse pictures.

    model = aogdsl.train(aogdsl.compile(aogdsl.load("cat.aog")), ["train.json"])
    for head in model.parse("photo.jpg"):
        print(head.box, head.probability, head.parts["mouth"].state)

Names load on first use, so that linting never waits for numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aogdsl.compiler import compile as compile
    from aogdsl.diagnostics import GrammarError as GrammarError
    from aogdsl.diagnostics import Problem as Problem
    from aogdsl.drafting import draft as draft
    from aogdsl.evaluating import evaluate as evaluate
    from aogdsl.ir import Grammar as Grammar
    from aogdsl.ir.loading import load as load
    from aogdsl.ir.loading import loads as loads
    from aogdsl.linter import lint as lint
    from aogdsl.linter import lint_text as lint_text
    from aogdsl.linter.fixing import fix_text as fix_text
    from aogdsl.models import load_model as load_model
    from aogdsl.pictures import show as show
    from aogdsl.sampling import Samples as Samples
    from aogdsl.sampling import sample as sample
    from aogdsl.studying import study as study
    from aogdsl.syntax.formatter import format_text as format_text
    from aogdsl.training import train as train
    from aogdsl.tuning import tune as tune
    from aogruntime.drawing.figures import sketch as sketch
    from aogruntime.drawing.parses import draw as draw
    from aogruntime.drawing.svg import Drawing as Drawing
    from aogruntime.errors import AogError as AogError
    from aogruntime.evaluation.figures import Evaluation as Evaluation
    from aogruntime.graphs import Evidence as Evidence
    from aogruntime.graphs import Parse as Parse
    from aogruntime.graphs import State as State
    from aogruntime.labels import LabelSet as LabelSet
    from aogruntime.labels.reading import read_labels as read_labels
    from aogruntime.model import Model as Model
    from aogruntime.model import parse_with as parse_with
    from aogruntime.plan import Plan as Plan
    from aogruntime.profiling import Profile as Profile
    from aogruntime.sampling import Sample as Sample
    from aogruntime.study.design import Design as Design

_HOMES = {
    "aogdsl.compiler": ["compile"],
    "aogdsl.diagnostics": ["GrammarError", "Problem"],
    "aogdsl.drafting": ["draft"],
    "aogdsl.evaluating": ["evaluate"],
    "aogdsl.ir": ["Grammar"],
    "aogdsl.ir.loading": ["load", "loads"],
    "aogdsl.linter": ["lint", "lint_text"],
    "aogdsl.linter.fixing": ["fix_text"],
    "aogdsl.models": ["load_model"],
    "aogdsl.pictures": ["show"],
    "aogdsl.sampling": ["Samples", "sample"],
    "aogdsl.studying": ["study"],
    "aogdsl.syntax.formatter": ["format_text"],
    "aogdsl.training": ["train"],
    "aogdsl.tuning": ["tune"],
    "aogruntime.drawing.figures": ["sketch"],
    "aogruntime.drawing.parses": ["draw"],
    "aogruntime.drawing.svg": ["Drawing"],
    "aogruntime.errors": ["AogError"],
    "aogruntime.evaluation.figures": ["Evaluation"],
    "aogruntime.graphs": ["Evidence", "Parse", "State"],
    "aogruntime.labels": ["LabelSet"],
    "aogruntime.labels.reading": ["read_labels"],
    "aogruntime.model": ["Model", "parse_with"],
    "aogruntime.plan": ["Plan"],
    "aogruntime.profiling": ["Profile"],
    "aogruntime.sampling": ["Sample"],
    "aogruntime.study.design": ["Design"],
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names}


def __getattr__(name: str) -> object:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'aogdsl' has no attribute {name!r}")
    return getattr(import_module(_HOME_OF[name]), name)


def __dir__() -> list[str]:
    return sorted(_HOME_OF)
