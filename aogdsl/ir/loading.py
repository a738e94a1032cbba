"""Reading a grammar, with those that it uses, into the IR."""

import os
from pathlib import Path

from aogdsl import ir, shipped
from aogdsl.diagnostics import GrammarError, Problem, Source, Span, did_you_mean
from aogdsl.ir.nodes import build_node
from aogdsl.syntax import tree
from aogdsl.syntax.parser import parse
from aogruntime.errors import AogError

MAX_BYTES = 1_000_000
MAX_USES = 100


def load(path: str | os.PathLike[str]) -> ir.Grammar:
    """Read a grammar from a file, or a shipped one by name.

    A syntax error raises `GrammarError`. Other faults do not: `lint` lists them.
    """
    file = shipped.locate(path, ".aog")
    return _Loader().load(_read(file), file)


def loads(text: str, path: str | os.PathLike[str] = "grammar.aog") -> ir.Grammar:
    """Like `load`, from text. Messages name `path`, and `use` looks beside it."""
    return _Loader().load(_source(path, text), Path(path))


def _source(path: str | os.PathLike[str], text: str) -> Source:
    return Source(os.fspath(path), text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def _read(path: Path) -> Source:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise AogError(f"{path}: a grammar may have at most {MAX_BYTES:,} bytes")
        return _source(path, content.decode())
    except OSError as error:
        raise AogError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        span = Span(_source(path, error.object.decode(errors="replace")), line, 1, line + 1, 1)
        raise GrammarError([Problem("syntax-error", "this is not UTF-8 text", span, "save it as UTF-8")]) from None


class _Loader:
    def __init__(self) -> None:
        self.nodes: dict[str, ir.Node] = {}
        self.sources: list[Source] = []
        self.problems: list[Problem] = []

    def load(self, source: Source, path: Path) -> ir.Grammar:
        declarations = self._include(source, "", (path,)).declarations
        names = [each for each in declarations if isinstance(each, tree.GrammarName)]
        self.problems += [Problem("duplicate-statement", "the grammar already has a name", n.span) for n in names[1:]]
        found = (name for each in declarations if isinstance(each, tree.Find) for name in each.nodes)
        return ir.Grammar(
            names[0].span if names else Span(source, 1, 1, 1, 1),
            names[0].name.text if names else path.stem,
            tuple(ir.Reference(name.span, name.text) for name in found),
            self.nodes,
            tuple(self.sources),
            tuple(self.problems),
        )

    def _include(self, source: Source, prefix: str, chain: tuple[Path, ...]) -> tree.File:
        """`chain` holds the files through which this one was reached, itself last."""
        file, aliases = parse(source), set()
        self.sources.append(source)
        for declaration in file.declarations:
            if isinstance(declaration, tree.Use):
                alias = declaration.alias or declaration.target
                if alias.text in aliases:
                    self.problems.append(Problem("duplicate-name", f"`{alias.text}` is already in use", alias.span))
                else:
                    self._use(declaration.target, f"{prefix}{alias.text}.", chain)
                aliases.add(alias.text)
            elif isinstance(declaration, tree.Node):
                node = build_node(declaration, prefix, self.problems)
                if (first := self.nodes.setdefault(node.name, node)) is not node:
                    message, hint = f"two nodes are named `{node.name}`", f"the first is on line {first.span.line}"
                    self.problems.append(Problem("duplicate-name", message, node.span, hint))
        return file

    def _use(self, target: tree.Name | tree.String, prefix: str, chain: tuple[Path, ...]) -> None:
        folder, built_in = chain[-1].parent, shipped.by_name(".aog")
        if isinstance(target, tree.String):
            path = folder / target.text.replace("\\", "/")
        else:
            path = folder / f"{target.text}.aog"
            if not os.path.isfile(path) or path == chain[-1]:  # noqa: PTH113
                path = built_in.get(target.text, path)
        if not os.path.isfile(path):  # noqa: PTH113  Unlike `Path.is_file`, it takes any text.
            hint = did_you_mean(target.text, [*built_in, *(each.stem for each in folder.glob("*.aog"))])
            self.problems.append(Problem("missing-use", f"there is no grammar `{target.text}`", target.span, hint))
        elif path.resolve() in (each.resolve() for each in chain):
            route = " -> ".join(each.name for each in (*chain, path))
            self.problems.append(Problem("cyclic-use", f"a grammar cannot use itself: {route}", target.span))
        elif len(self.sources) > MAX_USES:
            raise GrammarError([Problem("too-large", f"a grammar may use at most {MAX_USES} others", target.span)])
        else:
            self._include(_read(path), prefix, (*chain, path))
