"""Where a statement or a declaration seems to start, judged by the words round it. The parser resumes there."""

from aogdsl.syntax.tokens import DECLARATIONS, END, GREEK, STATEMENTS
from aogdsl.syntax.tree import Token


class Cues:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.words = [GREEK.get(token.text, token.text) for token in tokens]
        """The tokens' texts, with Greek letters as their words."""

    def starts_line(self, at: int) -> bool:
        return at == 0 or self.tokens[at - 1].span.end_line < self.tokens[at].span.line

    def opens(self, at: int, openers: tuple[str, ...]) -> bool:
        """Whether this word is one of these keywords, and not a name that is spelt like one."""
        if self.words[at] not in openers:
            return False
        before, after = self.words[at - 1], self.words[at + 1]
        if after in ("=", ":"):
            return self.starts_line(at) and before not in ("(", ",", "part", "case", "let")
        if after in (",", ")", ".", "+", "*", "/"):
            return False
        takes_name = before in ("(", ",", ".", "=", ":", "part", "case", "let")
        return self.starts_line(at) or self.defines(at) or not takes_name

    def defines(self, at: int) -> bool:
        """Whether a part, a case or a value is surely being named here."""
        return self.words[at : at + 3 : 2] in (["part", ":"], ["case", ":"], ["let", "="])

    def declares(self, at: int) -> bool:
        if self.words[at] not in DECLARATIONS or self.tokens[at + 1].type not in ("NAME", "STRING"):
            return False
        if self.words[at] in ("and", "or") and self.words[at + 2] != "{":  # As in `require a < b and c < d`.
            return self.starts_line(at) and self.lacks_brace(at)
        return self.words[at + 1] not in STATEMENTS and self.opens(at, DECLARATIONS)

    def lacks_brace(self, at: int) -> bool:
        is_named = self.words[at] in ("and", "or", "terminal") and self.tokens[at + 1].type == "NAME"
        return is_named and self.opens(at + 2, STATEMENTS)

    def is_outside_node(self, at: int) -> bool:
        return self.tokens[at].type == END or self.declares(at)

    def resumes(self, at: int) -> bool:
        return self.words[at] == "}" or self.opens(at, STATEMENTS) or self.is_outside_node(at)
