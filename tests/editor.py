"""An editor's side of the protocol: pygls's client, talking to `aog lsp` in another process."""

import asyncio
import re
import sys

from lsprotocol import types
from pygls.lsp.client import LanguageClient

CURSOR = "‸"


def units(text):
    return len(text.encode("utf-16-le")) // 2


def lines_of(text):
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n|$)", text)


def offset(text, position):
    lines = lines_of(text)
    before = lines[position.line].encode("utf-16-le")[: 2 * position.character].decode("utf-16-le")
    return sum(map(len, lines[: position.line])) + len(before)


def text_in(text, span):
    return text[offset(text, span.start) : offset(text, span.end)]


def edited(text, edits):
    for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
        text = text[: offset(text, edit.range.start)] + edit.new_text + text[offset(text, edit.range.end) :]
    return text


class Editor:
    def __init__(self, root):
        self.root, self.loop, self.client = root, asyncio.new_event_loop(), LanguageClient("editor", "1")
        self.texts, self.diagnostics, self.complaints, self.version = {}, {}, [], 0

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def _(params):
            self.diagnostics[params.uri] = params.diagnostics

        @self.client.feature(types.WINDOW_SHOW_MESSAGE)
        def _(params):
            self.complaints.append(params.message)

        self._wait(self.client.start_io(sys.executable, "-m", "aogdsl", "lsp"))
        self._wait(
            self.client.initialize_async(types.InitializeParams(types.ClientCapabilities(), root_uri=root.as_uri()))
        )
        self.client.initialized(types.InitializedParams())

    def _wait(self, job):
        return self.loop.run_until_complete(asyncio.wait_for(job, 60))

    def uri(self, name):
        return name if ":" in name else (self.root / name).as_uri()

    def type(self, name, text):
        """Open the file with this text, or change it. `CURSOR` in the text marks where the next request is made."""
        uri, before = self.uri(name), re.split(r"\r\n|\r|\n", text.partition(CURSOR)[0])
        self.document, self.position = (
            types.TextDocumentIdentifier(uri),
            types.Position(len(before) - 1, units(before[-1])),
        )
        text, self.version = text.replace(CURSOR, ""), self.version + 1
        self.diagnostics.clear()
        if uri in self.texts:
            changed, whole = (
                types.VersionedTextDocumentIdentifier(self.version, uri),
                types.TextDocumentContentChangeWholeDocument(text),
            )
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(changed, [whole]))
        else:
            item = types.TextDocumentItem(uri, "aog", self.version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[uri] = self.text = text

    def problems(self, name):
        async def published():
            while self.uri(name) not in self.diagnostics:
                await asyncio.sleep(0.005)

        self._wait(published())
        return list(self.diagnostics[self.uri(name)])

    def ask(self, request, parameters, **fields):
        send = getattr(self.client, f"text_document_{request}_async")
        return self._wait(send(parameters(text_document=self.document, **fields)))

    def ask_here(self, request, parameters, **fields):
        return self.ask(request, parameters, position=self.position, **fields)

    def close_all(self):
        for uri in self.texts:
            self.client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))
        self.texts.clear()

    def quit(self):
        self._wait(self.client.shutdown_async(None))
        self.client.exit(None)
        self._wait(self.client.stop())
        self.loop.close()
