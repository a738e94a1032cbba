import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from aogdsl.ir import signatures
from aogdsl.linter import lint_text
from aogdsl.lsp import vocabulary
from aogdsl.syntax.tokens import keywords
from editor import CURSOR, Editor, edited, text_in

MUG = """find Mug
# What one drinks from.
and Mug {
  label "😀\u2028mug"  alpha  part handle: Handle(keypoints = "handle")
  part rim: mirror Handle(keypoints = "rim")
  relate handle, rim
}
terminal Handle { alpha  gamma(from = Mug) }
"""
BENDS = """find Either
terminal Edge { alpha segments }
and Bend {
  beta  part a: Edge  part b: Edge
  let tip = crossing(a, b)
  let arm = line(tip, a.end)
  require distance(a.start, b.start) < 8px
}
and Kink { beta  part a: Edge  let tip = a.start }
or Either { case bend: Bend  case kink: Kink }
"""
PAIR = """use bends
find Pair
and Pair {
  beta  part p: bends.Either  part q: bends.Bend
  require distance(p.tip, q.a.end) in 1px..9px
}
"""


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    root = tmp_path_factory.mktemp("my grämmars")
    (root / "sub").mkdir()
    (root / "bends.aog").write_text(BENDS)
    (root / "sub/far.aog").write_text('use "../bends.aog" as b\r\nfind b.Bend\r\n', newline="")
    editor = Editor(root)
    yield editor
    editor.quit()


@pytest.fixture
def editor(session):
    yield session
    session.close_all()
    assert session.complaints == []


def at(text, word, nth=0, inside=1):
    """The text with the cursor in the nth such word."""
    start = len(word.join(text.split(word)[: nth + 1])) + inside
    return text[:start] + CURSOR + text[start:]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_diagnostics_follow_the_text_in_utf16(editor, saved):
    editor.type("a.aog", saved(MUG))
    editor.type(
        "a.aog", saved(MUG.replace(": Handle", ": Handel").replace("find Mug", "find Mug;").replace('= "rim"', "="))
    )
    while not (found := editor.problems("a.aog")):
        editor.diagnostics.clear()
    assert [(each.code, text_in(editor.text, each.range)) for each in found] == [
        ("syntax-error", ";"),
        ("unknown-node", "Handel"),
        ("syntax-error", ")"),
    ]
    editor.type("a.aog", MUG)
    assert editor.problems("a.aog") == []


def test_an_unsaved_fault_in_a_used_file_shows_at_its_use(editor):
    editor.type("pair.aog", PAIR)
    assert editor.problems("pair.aog") == []
    editor.type("bends.aog", BENDS.replace("8px", "8deg"))
    (found,) = editor.problems("pair.aog")
    assert (found.code, text_in(PAIR, found.range)) == ("wrong-unit", "use bends")
    assert found.related_information[0].location.uri == editor.uri("bends.aog")


def test_quick_fixes(editor):
    editor.type(
        "untitled:1", MUG.replace(": Handle", ": Handel").replace('"handle"', "'handle'").replace('"rim"', "rim")
    )
    line = types.Range(types.Position(3, 0), types.Position(3, 0))
    guess, sure, every = editor.ask(
        "code_action", types.CodeActionParams, range=line, context=types.CodeActionContext([])
    )
    assert [(each.title, each.is_preferred) for each in (guess, sure)] == [
        ("Change to `Handle`", False),
        ('Change to `"handle"`', True),
    ]
    assert ": Handle(keypoints = 'handle')" in edited(editor.text, guess.edit.changes["untitled:1"])
    assert edited(editor.text, every.edit.changes["untitled:1"]) == MUG.replace(": Handle", ": Handel")
    on_save = types.CodeActionContext([], [types.CodeActionKind.SourceFixAll])
    assert [*editor.ask("code_action", types.CodeActionParams, range=line, context=on_save)] == [every]


@pytest.mark.parametrize(
    ("text", "offered", "not_offered"),
    [
        ("‸", "find and terminal", "part"),
        (MUG + "te‸", "terminal", "part"),
        (MUG + "and A { ‸", "part alpha", "case find"),
        (MUG + "or A {\n  alpha\n  c‸\n}", "case", "part boosted"),
        (MUG + "and A {\n  part a: ‸\n  alpha\n}", "Mug Handle mirror optional", "A alpha"),
        (MUG + 'and A { label "😀" part a: Ha‸ }', "Handle", "A"),
        (MUG + "and A { part a: Handle(at = (0, 0), ‸) }", "size keypoints", "at Mug"),
        (MUG + "and A { part a: Handle(rotation = ‸", "any", "size"),
        (MUG + "and A { part ‸", "", "Handle alpha"),
        (MUG + "terminal A { α ‸ }", "boosted segments gamma", "Mug"),
        (MUG + "terminal A { alpha boosted(‸) }", "size trees", "elements"),
        (MUG.replace("from = Mug", "from = ‸"), "Mug", "Handle"),
        (MUG.replace("handle, rim", "handle, ‸"), "rim", "distance"),
        (MUG.replace("one drinks", "one ‸drinks"), "", "find"),
        (MUG.replace('"rim"', '"‸rim"'), "", "rim size"),
        (MUG + "# aog: allow(unused-‸", "unused-node", "unknown-node"),
        ("use ‸", "bends face", "a"),
        (PAIR.replace("bends.Bend", "bends.‸"), "Bend Edge", "Pair bends.Bend"),
        (PAIR.replace("p.tip", "p.‸"), "tip centre", "a"),
        (PAIR.replace("q.a.end", "q.a.‸"), "start length", "tip width"),
        (PAIR.replace("q.a.end", "q.arm.‸"), "start", "tip"),
        (PAIR.replace("q.a.end", "q.tip.‸"), "", "start"),
        (PAIR.replace("distance(p.tip, q.a.end) in 1px..9px", "di‸"), "distance p q", "Pair"),
    ],
)
def test_completion(editor, text, offered, not_offered):
    editor.type("a.aog", text)
    items = editor.ask_here("completion", types.CompletionParams)
    words = {item.label for item in items}
    assert set(offered.split()) <= words
    assert not words & set(not_offered.split())
    for item in (item for item in items if item.label in offered.split()[:1]):
        assert item.label.startswith(text_in(editor.text, item.text_edit.range))


@pytest.mark.parametrize(
    ("text", "word", "said"),
    [
        (at(MUG, "Mug"), "Mug", "```aog\n# What one drinks from.\nand Mug {\n  label"),
        (at(MUG + "and {", "Handle"), "Handle", "Stands as `Mug.handle`, `Mug.rim`."),
        (at(MUG, "alpha"), "alpha", "detect the node directly"),
        (at(MUG, "keypoints"), "keypoints", "centred"),
        (at(PAIR, "distance"), "distance", "-> length`: The nearest approach."),
        (at(PAIR, "tip"), "tip", "let tip = crossing(a, b)\n```\n\nType: point."),
        (at(MUG + "# aog: allow(slow-plan)", "slow-plan"), "slow-plan", "150 scans"),
    ],
)
def test_hover(editor, text, word, said):
    editor.type("a.aog", text)
    found = editor.ask_here("hover", types.HoverParams)
    assert text_in(editor.text, found.range) == word
    assert said in found.contents.value


def test_every_word_of_the_language_is_explained():
    assert set(keywords().values()) == set(vocabulary.KEYWORDS)
    assert set(signatures.ALPHA_KINDS) <= set(vocabulary.KINDS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (at(PAIR, "Bend"), [("bends.aog", 2, 4)]),
        (at(PAIR, "bends", 1), [("bends.aog", 0, 0)]),
        (at(PAIR, "q.a", inside=2), [("bends.aog", 3, 13)]),
        (at(PAIR.replace("beta", "beta(("), "tip"), [("bends.aog", 4, 6), ("bends.aog", 8, 35)]),
        (at(MUG, "handle,"), [("a.aog", 3, 30)]),
        (at(MUG, "relate"), []),
    ],
)
def test_go_to_definition(editor, text, expected):
    editor.type("a.aog", text)
    found = editor.ask_here("definition", types.DefinitionParams)
    places = sorted((each.uri, each.range.start.line, each.range.start.character) for each in found)
    assert places == [(editor.uri(name), *place) for name, *place in expected]


def renamed(editor, new):
    changes = editor.ask_here("rename", types.RenameParams, new_name=new).changes
    names = [name for name in ("a.aog", "bends.aog", "sub/far.aog") if editor.uri(name) in changes]
    assert len(names) == len(changes)
    texts = (editor.texts.get(editor.uri(name)) or (editor.root / name).read_bytes().decode() for name in names)
    return [edited(text, changes[editor.uri(name)]) for name, text in zip(names, texts, strict=True)]


def test_rename_leaves_strings_and_comments(editor):
    editor.type("a.aog", at(MUG, "handle"))
    assert renamed(editor, "grip") == [MUG.replace("handle:", "grip:").replace("handle,", "grip,")]
    editor.type("a.aog", at(MUG + "terminal {", "Mug", 2))
    assert renamed(editor, "Cup") == [MUG.replace("Mug", "Cup") + "terminal {"]


def test_rename_reaches_the_files_that_use_a_name(editor):
    editor.type("a.aog", at(PAIR, "Bend"))
    far = 'use "../bends.aog" as b\r\nfind b.Bend\r\n'
    assert renamed(editor, "Elbow") == [text.replace("Bend", "Elbow") for text in (PAIR, BENDS, far)]
    context = types.ReferenceContext(include_declaration=False)
    assert len(editor.ask_here("references", types.ReferenceParams, context=context)) == 3


def test_a_value_that_cases_share_is_renamed_in_all(editor):
    editor.type("a.aog", PAIR)
    editor.type("bends.aog", at(BENDS, "tip", 2))
    assert renamed(editor, "apex") == [PAIR.replace("tip", "apex"), BENDS.replace("tip", "apex")]


def test_a_used_grammar_gets_an_alias(editor):
    editor.type("a.aog", at(PAIR, "bends", 1))
    (text,) = renamed(editor, "lib")
    assert text.startswith("use bends as lib\n")
    assert lint_text(text, editor.root / "a.aog") == []


@pytest.mark.parametrize(
    ("text", "new", "reason"),
    [
        (at(MUG, "Mug"), "Handle", "already in use"),
        (at(MUG, "Mug"), "mirror", "keyword"),
        (at(MUG, "Mug"), "two words", "not a name"),
        (at(MUG, "handle"), "rim", "already in use"),
        (at(PAIR, "tip"), "centre", "meaning of its own"),
        (at(PAIR, "tip"), "arm", "already in use"),
        (at("use face find face.Face", "Face"), "Visage", "built-in"),
        (at(MUG.replace("rim: mirror", "rim mirror"), "Handle"), "Grip", "syntax error"),
    ],
)
def test_a_rename_that_would_change_the_meaning_is_refused(editor, text, new, reason):
    editor.type("a.aog", text)
    with pytest.raises(JsonRpcException, match=reason):
        renamed(editor, new)


def test_formatting_and_the_outline(editor):
    options = types.FormattingOptions(tab_size=8, insert_spaces=False)
    editor.type("a.aog", 'find   A\r\nterminal A{label "😀" alpha}  #😀')
    edits = editor.ask("formatting", types.DocumentFormattingParams, options=options)
    assert edited(editor.text, edits) == 'find A\r\nterminal A { label "😀"  alpha }  #😀\r\n'
    editor.type("a.aog", "find   A  terminal A {")
    assert editor.ask("formatting", types.DocumentFormattingParams, options=options) is None
    assert [each.name for each in editor.ask("document_symbol", types.DocumentSymbolParams)] == ["A"]
