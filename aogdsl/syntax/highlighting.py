"""A Pygments lexer. `editors/vscode/syntaxes` has the same rules for TextMate, and a test holds both to the parser."""

from pygments.lexer import RegexLexer, bygroups, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

from aogdsl.syntax.tokens import DECLARATIONS, GREEK, STATEMENTS

_NAME = r"[^\W\d]\w*"


class AogLexer(RegexLexer):  # type: ignore[misc]
    name = "And-Or grammar"
    aliases = ["aog"]  # noqa: RUF012
    filenames = ["*.aog"]  # noqa: RUF012
    tokens = {  # noqa: RUF012
        "root": [
            (r"\s+", Whitespace),
            (r"#.*", Comment.Single),
            (r'"(?:[^"\n]|"")*"?', String.Double),
            (r"[0-9]+(?:\.[0-9]+)?[A-Za-z%°]*", Number),
            (rf"(and|or|terminal)(\s+)({_NAME})(?=\s*\{{)", bygroups(Keyword.Declaration, Whitespace, Name.Class)),
            (
                rf"(alpha|α)([ \t]+)(?!(?:{'|'.join((*STATEMENTS, *GREEK))})\b)({_NAME})",
                bygroups(Keyword, Whitespace, Name.Builtin),
            ),
            (r"(?:beta|gamma|β|γ|relate|require|let|else|outline)(?=\s*\()", Keyword),
            (rf"{_NAME}(?=\s*[=:])", Name.Attribute),
            (rf"(?<=[(.]){_NAME}(?!\w|\()|{_NAME}(?=[ \t]*(?:[,)]|\.(?!\.)))", Name),  # A keyword may name a part.
            (
                words((*DECLARATIONS, *STATEMENTS, *GREEK, "as", "optional", "mirror", "in", "else"), suffix=r"\b"),
                Keyword,
            ),
            (r"[a-z_]\w*(?=\()", Name.Function),
            (_NAME, Name),
            (r"\.\.|[<>]=?|[-+*/~=]", Operator),
            (r"[{}(),:.]", Punctuation),
        ]
    }
