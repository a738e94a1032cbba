"""Finding every mention of a name, and renaming it without changing what any grammar says."""

import re
from collections.abc import Iterable
from pathlib import Path

from aogdsl.diagnostics import Edit, Span
from aogdsl.ir import Grammar
from aogdsl.lsp.symbols import Mention, Symbol, Symbols, real_path
from aogdsl.syntax import tree
from aogdsl.syntax.tokens import GREEK, keywords
from aogruntime.errors import AogError
from aogruntime.plan.measures import CENTRE, OUTLINE, WIDTH


def mentions_like(mention: Mention, grammars: Iterable[Grammar]) -> list[Mention]:
    """In the grammars' own files. A value that an Or-node's cases share is one name in all of them."""
    by_key: dict[object, list[Mention]] = {}
    for each in (each for grammar in grammars for each in Symbols(grammar).mentions()):
        for symbol in each.symbols:
            by_key.setdefault(symbol.key, []).append(each)
    found: dict[Span, Mention] = {}
    pending = list(mention.symbols)
    while pending:
        for each in by_key.pop(pending.pop().key, ()):
            found[each.span] = each
            pending += each.symbols
    return sorted(found.values(), key=lambda each: (each.span.source.path, each.span.start))


def rename(mention: Mention, new: str, grammars: list[Grammar]) -> list[Edit]:
    """`grammars` are those that may be changed. Raises `AogError` if the new name would not say the same."""
    mentions = mentions_like(mention, grammars)
    symbols = {symbol.key: symbol for each in (mention, *mentions) for symbol in each.symbols}
    own = {real_path(grammar.sources[0].path): grammar for grammar in grammars}
    for (path, _), symbol in symbols.items():
        if path not in own:
            raise AogError(f"`{symbol.name.text}` belongs to the built-in grammar `{Path(path).stem}`")
        if new != symbol.name.text:
            _check_name(symbol, new, own[path].files[""])
    defining = {path for path, _ in symbols}
    for grammar in grammars:
        file = grammar.files[""]
        if file.problems and any(real_path(source.path) in defining for source in grammar.sources):
            known = {each.span for each in mentions}
            if lost := next((t for t in _unread(file) if t.text == mention.span.text and t.span not in known), None):
                raise AogError(f"first mend the syntax error at {lost.span}, which may hide a use of this name")
    return [Edit(each.span, _new_text(each, new)) for each in mentions]


def _unread(file: tree.File) -> list[tree.Token]:
    nodes = (each for each in file.declarations if isinstance(each, tree.Node))
    broken = [*file.broken, *(each for node in nodes for each in node.broken)]
    return [token for token in file.tokens if any(each.span.holds(token.span.start) for each in broken)]


def _check_name(symbol: Symbol, new: str, file: tree.File) -> None:
    if not re.fullmatch(r"[^\W\d]\w*", new):
        raise AogError(f"`{new}` is not a name: it takes letters, digits and `_`, and no digit first")
    if symbol.owner is None:
        if new in (*keywords().values(), *GREEK):
            raise AogError(f"`{new}` is a keyword")
        declared = (each for each in file.declarations if isinstance(each, tree.Node | tree.Use))
        rivals = [Symbol(each, "") for each in declared if type(each) is type(symbol.definer)]
    else:
        special = (OUTLINE,) if isinstance(symbol.definer, tree.Part) else (OUTLINE, CENTRE, WIDTH)
        if not isinstance(symbol.definer, tree.Case) and (word := {new, symbol.name.text}.intersection(special)):
            raise AogError(f"`{word.pop()}` has a meaning of its own")
        members = (each for each in symbol.owner.statements if isinstance(each, tree.Part | tree.Case | tree.Let))
        rivals = [Symbol(each, "") for each in members]
    if any(rival.name.text == new for rival in rivals):
        raise AogError(f"`{new}` is already in use")


def _new_text(mention: Mention, new: str) -> str:
    """In `use face`, the name is also the file's, and so must stay."""
    use = mention.symbols[0].definer
    is_file_name = isinstance(use, tree.Use) and not use.alias and use.target.span == mention.span
    return f"{mention.span.text} as {new}" if is_file_name else new
