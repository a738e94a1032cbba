import inspect
import json
import re
from pathlib import Path

import attrs
import typer.main

import aogdsl
from aogdsl.cli.application import app
from aogdsl.linter.manual import rules_page
from aogruntime.parameters import Parameters
from aogruntime.plan.measures import FUNCTIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def with_table(page, header, rows):
    table = "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
    text = page.read_text(encoding="utf-8")
    start, end = text.index("<!-- generated -->"), text.index("<!-- /generated -->")
    return f"{text[:start]}<!-- generated -->\n{table}{text[end:]}"


def test_the_manual_lists_every_rule(golden):
    golden(ROOT / "docs/rules.md", rules_page())


def test_the_manual_lists_every_function(golden):
    def row(name, function):
        *arguments, _, result = (word.replace("|", " or ") for word in function.signatures[0].split())
        if len(function.signatures) > 1:
            arguments, result = ["x"] * len(arguments), "as x"
        return f"`{name}({', '.join(arguments)})`", result, function.meaning

    rows = [row(*item) for item in FUNCTIONS.items()]
    golden(ROOT / "docs/geometry.md", with_table(ROOT / "docs/geometry.md", ("Function", "Gives", "Meaning"), rows))


def test_the_grammars_in_the_docs_lint_clean():
    pages = (page.read_text(encoding="utf-8") for page in PAGES)
    grammars = [text for page in pages for text in re.findall(r"```aog\n(.*?)```", page, re.DOTALL)]
    assert grammars
    for text in grammars:
        assert aogdsl.lint(aogdsl.loads(text)) == []


def read(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def quoted_in(name):
    return set(re.findall(r"`([^`\n]+)`", read(name)))


def test_the_reference_has_each_command_with_just_its_options(aog):
    def options(text):
        return set(re.findall(r"--[a-z][a-z-]+", text.replace("-o ", "--output ")))

    def offered(command):
        return options(" ".join(re.findall(r"^  (?:-\w(?: \w+)?, )?(--\S+)", aog(command, "--help")[1], re.MULTILINE)))

    rows = dict(re.findall(r"^\| `aog (\w+)(.*?)` \|", read("usage.md"), re.MULTILINE))
    commands = typer.main.get_command(app).commands
    assert {name: options(row) for name, row in rows.items()} == {name: offered(name) - {"--help"} for name in commands}


def test_the_reference_has_each_public_name_with_just_its_arguments():
    quoted = quoted_in("api.md")
    calls = dict(match.groups() for text in quoted if (match := re.fullmatch(r"([\w.]+)\((.+)\)", text)))
    public = {name: getattr(aogdsl, name) for name in dir(aogdsl)}
    public |= {"Model.parse": aogdsl.Model.parse, "Model.save": aogdsl.Model.save}
    functions = {name: each for name, each in public.items() if inspect.isfunction(each)}
    assert {name: re.findall(r"(?:^|, )([a-z_]+)", text) for name, text in calls.items()} == {
        name: [each for each in inspect.signature(function).parameters if each != "self"]
        for name, function in functions.items()
    }
    assert public.keys() - functions.keys() - quoted == set()


def test_the_references_have_each_field_of_the_output_and_of_a_model(aog, tmp_path):
    stored = [ROOT / f"tests/stored/v1/geometric.{suffix}" for suffix in ("aogm", "png")]
    line = json.loads(aog("parse", *stored, "--format", "jsonl", "--draw", tmp_path)[1])
    items = json.loads(aog("parse", *stored, "--format", "coco")[1])
    assert {*attrs.fields_dict(aogdsl.Parse), *line}.union(*items) - quoted_in("output.md") == set()
    fields = {name for kind in (aogdsl.Model, aogdsl.Plan, Parameters) for name in attrs.fields_dict(kind)}
    assert fields - quoted_in("model-format.md") == set()


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    def links(page):
        found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
        return {((page.parent / path).resolve() if path else page, anchor) for path, anchor in found}

    for page in PAGES:
        for target, anchor in links(page):
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {target}#{anchor}"
    assert set(PAGES[1:]) - {target for target, _ in links(PAGES[0])} == set()
