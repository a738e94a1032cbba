"""Reading a grammar, with those that it uses, into the IR."""

import os
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from aogdsl import ir, shipped
from aogdsl.diagnostics import GrammarError, Problem, Source, Span, did_you_mean
from aogdsl.ir.nodes import build_node
from aogdsl.syntax import tree
from aogdsl.syntax.parser import parse_leniently
from aogruntime.errors import AogError

MAX_BYTES = 1_000_000
MAX_USES = 100


def load(path: str | os.PathLike[str]) -> ir.Grammar:
    """Read a grammar from a file, or a shipped one by name.

    Syntax errors raise `GrammarError`. Other faults do not: `lint` lists them.
    """
    file = shipped.locate(path, ".aog")
    return loads(read_text(file), file)


def loads(text: str, path: str | os.PathLike[str] = "grammar.aog") -> ir.Grammar:
    """Like `load`, from text. Messages name `path`, and `use` looks beside it."""
    grammar = loads_leniently(text, path)
    if errors := [problem for problem in grammar.problems if problem.code == "syntax-error"]:
        raise GrammarError(errors)
    return grammar


def read_text(path: Path) -> str:
    """The file's text, with its byte order mark and its line ends."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise AogError(f"{path}: a grammar may have at most {MAX_BYTES:,} bytes")
        return content.decode()
    except OSError as error:
        raise AogError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        source = Source.of(os.fspath(path), error.object.decode(errors="replace"))
        before = Source.of("", error.object[: error.start].decode()).lines
        span = Span(source, len(before), len(before[-1]) + 1, len(before), len(before[-1]) + 2)
        raise GrammarError([Problem("syntax-error", "this is not UTF-8 text", span, "save it as UTF-8")]) from None


def loads_leniently(text: str, path: str | os.PathLike[str], read: Callable[[Path], str] = read_text) -> ir.Grammar:
    """All that can be read of any text. `read` gives the text of a used file."""
    return _Loader(read).load(Source.of(os.fspath(path), text), Path(path))


class _Loader:
    def __init__(self, read: Callable[[Path], str]) -> None:
        self.read = read
        self.nodes: dict[str, ir.Node] = {}
        self.files: dict[str, tree.File] = {}
        self.problems: list[Problem] = []
        self.lost = defaultdict[str, set[str]](set)
        self.mentions: list[tuple[str, set[str]]] = []
        """The keyword of each thing that was left out, and the words in it, which may have named nodes."""

    def load(self, source: Source, path: Path) -> ir.Grammar:
        declarations = self._include(source, "", (path,)).declarations
        names = [each for each in declarations if isinstance(each, tree.GrammarName)]
        self.problems += [Problem("duplicate-statement", "the grammar already has a name", n.span) for n in names[1:]]
        found = (name for each in declarations if isinstance(each, tree.Find) for name in each.nodes)
        for keyword, words in self.mentions:
            named = [word for word in words if word in self.nodes]
            for name in named or [ir.WHOLE_GRAMMAR] * (keyword in ("part", "case")):
                self.lost[name].add("parent")
        return ir.Grammar(
            names[0].span if names else Span(source, 1, 1, 1, 1),
            names[0].name.text if names else path.stem,
            tuple(ir.Reference(name.span, name.text) for name in found),
            self.nodes,
            self.files,
            tuple(self.problems),
            {name: frozenset(lost) for name, lost in self.lost.items() if lost},
        )

    def _include(self, source: Source, prefix: str, chain: tuple[Path, ...]) -> tree.File:
        """`chain` holds the files through which this one was reached, itself last."""
        file = self.files[prefix] = parse_leniently(source)
        self.problems += file.problems
        self._note(file.broken, ir.WHOLE_GRAMMAR, prefix)
        aliases = set()
        for declaration in file.declarations:
            if isinstance(declaration, tree.Use):
                alias = declaration.name
                if alias.text in aliases:
                    self.problems.append(Problem("duplicate-name", f"`{alias.text}` is already in use", alias.span))
                    self.lost[ir.WHOLE_GRAMMAR].add("use")
                elif problems := self._use(declaration.target, f"{prefix}{alias.text}.", chain):
                    self.problems += problems
                    self.lost[ir.WHOLE_GRAMMAR].add("use")
                aliases.add(alias.text)
            elif isinstance(declaration, tree.Node):
                self._add(declaration, prefix)
        return file

    def _add(self, declaration: tree.Node, prefix: str) -> None:
        broken = list(declaration.broken)
        node = build_node(declaration, prefix, self.problems, broken)
        self._note(tuple(broken), node.name, prefix)
        if (first := self.nodes.setdefault(node.name, node)) is not node:
            message, hint = f"two nodes are named `{node.name}`", f"the first is on line {first.span.line}"
            self.problems.append(Problem("duplicate-name", message, node.span, hint))
            self.mentions.append(("node", {child.name for child in node.children}))

    def _note(self, broken: tuple[tree.Broken, ...], owner: str, prefix: str) -> None:
        for each in broken:
            self.lost[owner].add(each.keyword)
            self.mentions.append((each.keyword, {prefix + word for word in each.words}))

    def _use(self, target: tree.Name | tree.String, prefix: str, chain: tuple[Path, ...]) -> list[Problem]:
        """Include the grammar, or say why it cannot be."""
        if len(self.files) > MAX_USES:
            return [Problem("too-large", f"a grammar may use at most {MAX_USES} others", target.span)]
        folder, built_in = chain[-1].parent, shipped.by_name(".aog")
        if isinstance(target, tree.String):
            path = folder / target.text.replace("\\", "/")
        else:
            path = folder / f"{target.text}.aog"
            if not os.path.isfile(path) or path == chain[-1]:  # noqa: PTH113
                path = built_in.get(target.text, path)
        if not os.path.isfile(path):  # noqa: PTH113  Unlike `Path.is_file`, it takes any text.
            beside = list(folder.glob("*.aog"))
            by_path = [f'"{each.name}"' for each in beside]
            choices = by_path if isinstance(target, tree.String) else [*built_in, *(each.stem for each in beside)]
            hint = did_you_mean(target.span.text, choices)
            return [Problem("missing-use", f"there is no grammar `{target.text}`", target.span, hint)]
        if path.resolve() in (each.resolve() for each in chain):
            route = " -> ".join(each.name for each in (*chain, path))
            return [Problem("cyclic-use", f"a grammar cannot use itself: {route}", target.span)]
        try:
            text = self.read(path)
        except GrammarError as error:
            return error.problems
        except AogError as error:
            return [Problem("missing-use", str(error), target.span)]
        self._include(Source.of(os.fspath(path), text), prefix, (*chain, path))
        return []
