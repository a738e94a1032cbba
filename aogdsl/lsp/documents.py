"""The editor's view of the files: unsaved text, URIs, and positions in its own code units."""

import os
from contextlib import suppress
from pathlib import Path

from lsprotocol import types
from pygls import uris
from pygls.workspace import Workspace

from aogdsl import shipped
from aogdsl.diagnostics import Edit, Place, Source, Span
from aogdsl.ir import Grammar
from aogdsl.ir.loading import loads_leniently, read_text
from aogdsl.lsp.symbols import real_path
from aogruntime.errors import AogError

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def path_of(uri: str) -> Path:
    """A text that was never saved is taken to be in the current folder."""
    saved = uris.to_fs_path(uri) if uri.startswith("file:") else None
    return Path(saved) if saved else Path.cwd() / uri.replace("/", "_")


class Documents:
    """As they are at one moment."""

    def __init__(self, workspace: Workspace) -> None:
        real_path.cache_clear()
        self.workspace = workspace
        self.open = {real_path(path_of(each.uri)): each for each in workspace.text_documents.values()}
        self.codec, self.unit = _CODECS[workspace.position_encoding or "utf-16"]

    def text(self, path: Path) -> str:
        document = self.open.get(real_path(path))
        return document.source if document else read_text(path)

    def grammar(self, path: Path) -> Grammar:
        return loads_leniently(self.text(path), path, self.text)

    def editable_grammars(self, grammar: Grammar) -> list[Grammar]:
        """This one, those that it uses, and those that may use it: the open ones, its folder's and the workspace's."""
        paths = [Path(source.path) for source in grammar.sources]
        built_in = {real_path(path) for path in shipped.by_name(".aog").values()}
        found = [paths[0], *(path for path in paths if real_path(path) not in built_in), *paths[0].parent.glob("*.aog")]
        found += [path_of(each.uri) for each in self.open.values() if real_path(path_of(each.uri)) not in built_in]
        for root in {self.workspace.root_uri, *(folder.uri for folder in self.workspace.folders.values())}:
            for folder, folders, files in os.walk(path_of(root)) if root else ():
                folders[:] = [name for name in folders if name[0] != "." and name != "site-packages"]
                found += [Path(folder, name) for name in files if name.lower().endswith(".aog") and name[0] != "."]
        grammars = []
        for path in {real_path(path): path for path in reversed(found)}.values():
            with suppress(AogError):
                grammars.append(self.grammar(path))
        return grammars

    def uri(self, source: Source) -> str:
        document = self.open.get(real_path(source.path))
        return document.uri if document else uris.from_fs_path(os.path.abspath(source.path)) or ""  # noqa: PTH100

    def place(self, source: Source, position: types.Position) -> Place:
        if position.line >= len(source.lines):
            return source.whole.end
        mark = self._mark(source, position.line + 1)
        units = self._encoded(mark + source.lines[position.line])[: position.character * self.unit]
        return position.line + 1, max(len(units.decode(self.codec, "ignore")) - len(mark), 0) + 1

    def range(self, span: Span) -> types.Range:
        def position(line: int, column: int) -> types.Position:
            before = self._mark(span.source, line) + span.source.lines[line - 1][: column - 1]
            return types.Position(line - 1, len(self._encoded(before)) // self.unit)

        return types.Range(position(*span.start), position(*span.end))

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(span.source), self.range(span))

    def change(self, edits: list[Edit]) -> types.WorkspaceEdit:
        changes: dict[str, list[types.TextEdit]] = {}
        for span, text in edits:
            changes.setdefault(self.uri(span.source), []).append(types.TextEdit(self.range(span), text))
        return types.WorkspaceEdit(dict(changes))

    def _mark(self, source: Source, line: int) -> str:
        """Most editors keep a byte order mark to themselves. One that sends it also counts it."""
        document = self.open.get(real_path(source.path))
        return "\ufeff" if line == 1 and document and document.source.startswith("\ufeff") else ""

    def _encoded(self, text: str) -> bytes:
        return text.encode(self.codec, "replace")
