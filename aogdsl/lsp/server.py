"""The protocol's requests, each answered from the text as it then is."""

import asyncio
from importlib.metadata import version

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from aogdsl.diagnostics import GrammarError, Place
from aogdsl.ir import Grammar
from aogdsl.linter import lint
from aogdsl.lsp import renaming
from aogdsl.lsp.completion import complete
from aogdsl.lsp.documents import Documents, path_of
from aogdsl.lsp.hover import hover
from aogdsl.lsp.problems import FIX_ALL, actions_at, diagnostic
from aogdsl.lsp.symbols import Symbols, real_path
from aogdsl.syntax import tree
from aogdsl.syntax.formatter import format_text
from aogruntime.errors import AogError

_PAUSE = 0.05  # Seconds without typing before a lint, so that a large file does not fall behind the keys.

# Whole texts, since pygls also ends a line at characters such as U+2028, and editors do not.
server = LanguageServer("aog", version("aogdsl"), text_document_sync_kind=types.TextDocumentSyncKind.Full)


def _open(document: types.TextDocumentIdentifier) -> tuple[Documents, Grammar]:
    documents = Documents(server.workspace)
    return documents, documents.grammar(path_of(document.uri))


def _cursor(document: types.TextDocumentIdentifier, position: types.Position) -> tuple[Documents, Grammar, Place]:
    documents, grammar = _open(document)
    return documents, grammar, documents.place(grammar.sources[0], position)


def _markdown(text: str) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, text)


def _publish(changed: str) -> None:
    """For the file that changed, and for the open ones that use it or have a `use` that fails."""
    documents = Documents(server.workspace)
    for document in sorted(documents.open.values(), key=lambda each: each.uri != changed):
        if document.uri != changed and "use" not in document.source:
            continue
        grammar = documents.grammar(path_of(document.uri))
        used = {real_path(source.path) for source in grammar.sources}
        if real_path(path_of(changed)) in used or grammar.problems:
            found = [diagnostic(problem, grammar, documents) for problem in lint(grammar)]
            published = types.PublishDiagnosticsParams(uri=document.uri, version=document.version, diagnostics=found)
            server.text_document_publish_diagnostics(published)


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def did_open(params: types.DidOpenTextDocumentParams) -> None:
    _publish(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def did_save(params: types.DidSaveTextDocumentParams) -> None:
    _publish(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
async def did_change(params: types.DidChangeTextDocumentParams) -> None:
    await asyncio.sleep(_PAUSE)
    if server.workspace.get_text_document(params.text_document.uri).version == params.text_document.version:
        _publish(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def did_close(params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri=uri, diagnostics=[]))
    _publish(uri)


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def did_change_files(params: types.DidChangeWatchedFilesParams) -> None:
    for change in params.changes:
        _publish(change.uri)


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix, FIX_ALL]))
def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
    documents, grammar = _open(params.text_document)
    return actions_at(params, grammar, documents)


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    """Nothing, while the text has syntax errors."""
    documents, grammar = _open(params.text_document)
    text = documents.text(path_of(params.text_document.uri))
    try:
        formatted = format_text(text)
    except GrammarError:
        return None
    whole = documents.range(grammar.sources[0].whole)
    return [types.TextEdit(whole, formatted.removeprefix("\ufeff"))] * (formatted != text)


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[".", "("]))
def completion(params: types.CompletionParams) -> list[types.CompletionItem]:
    documents, grammar, place = _cursor(params.text_document, params.position)
    typed, offers = complete(grammar, place)
    return [
        types.CompletionItem(
            word,
            kind=types.CompletionItemKind[kind],
            documentation=_markdown(meaning) if meaning else None,
            sort_text=f"{rank:05}",
            text_edit=types.TextEdit(documents.range(typed), word + then),
        )
        for rank, (word, kind, meaning, then) in enumerate(offers)
    ]


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hovering(params: types.HoverParams) -> types.Hover | None:
    documents, grammar, place = _cursor(params.text_document, params.position)
    found = hover(grammar, place)
    return types.Hover(_markdown(found[1]), documents.range(found[0])) if found else None


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> list[types.Location]:
    documents, grammar, place = _cursor(params.text_document, params.position)
    return [documents.location(span) for span in Symbols(grammar).definitions(place)]


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
def references(params: types.ReferenceParams) -> list[types.Location]:
    documents, grammar, place = _cursor(params.text_document, params.position)
    if not (mention := Symbols(grammar).at(place)):
        return []
    found = renaming.mentions_like(mention, documents.editable_grammars(grammar))
    wanted = (each for each in found if params.context.include_declaration or each.span != each.symbols[0].name.span)
    return [documents.location(each.span) for each in wanted]


@server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(params: types.PrepareRenameParams) -> types.Range | None:
    documents, grammar, place = _cursor(params.text_document, params.position)
    mention = Symbols(grammar).at(place)
    return documents.range(mention.span) if mention else None


@server.feature(types.TEXT_DOCUMENT_RENAME)
def rename(params: types.RenameParams) -> types.WorkspaceEdit | None:
    documents, grammar, place = _cursor(params.text_document, params.position)
    if not (mention := Symbols(grammar).at(place)):
        return None
    try:
        return documents.change(renaming.rename(mention, params.new_name, documents.editable_grammars(grammar)))
    except AogError as error:
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def outline(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    documents, grammar = _open(params.text_document)
    nodes = (each for each in grammar.files[""].declarations if isinstance(each, tree.Node))
    return [
        types.DocumentSymbol(
            node.name.text,
            types.SymbolKind.Class,
            documents.range(node.span),
            documents.range(node.name.span),
            node.kind,
        )
        for node in nodes
    ]
