"""Small pieces of messages."""


def printable(text: str, keeping: str = "") -> str:
    """Users' text, without the control characters that a terminal would obey and XML would refuse."""
    return text if text.isprintable() else "".join(c if c.isprintable() or c in keeping else "?" for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
