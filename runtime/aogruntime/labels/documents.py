"""Parsing JSON and XML."""

import json
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from aogruntime.errors import LabelError
from aogruntime.labels.pages import quoted

_LINE = " line"  # No real attribute has a space in its name.
_KINDS = {".json": "JSON", ".xml": "XML"}
_MARKS_AND_SPACE = b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n"


def read_bytes(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise LabelError(f"{file}: {error.strerror}") from None


def parse(file: Path) -> Any:
    """A JSON value, the root of an XML tree, or None if the file is neither."""
    content = read_bytes(file)
    opening = content[:1000].lstrip(_MARKS_AND_SPACE)[:1]
    kind = {b"<": "XML", b"{": "JSON", b"[": "JSON"}.get(opening) or _KINDS.get(file.suffix.lower())
    if kind and not content.strip():
        raise LabelError(f"{file}: the file is empty")
    try:
        return kind and (_xml(content) if kind == "XML" else json.loads(content))
    except (ValueError, LookupError, RecursionError, expat.ExpatError) as error:
        raise LabelError(f"{file}: not valid {kind}: {error}") from None


def _xml(content: bytes) -> Element:
    builder, parser = TreeBuilder(), expat.ParserCreate()

    def start(tag: str, attributes: dict[str, str]) -> None:
        attributes[_LINE] = str(parser.CurrentLineNumber)
        builder.start(tag, attributes)

    def refuse_definitions(_name: str, _system: str | None, _public: str | None, has_definitions: bool) -> None:
        if has_definitions:  # Entities can expand without bound, or name other files. No labelling tool writes them.
            raise ValueError(f"line {parser.CurrentLineNumber}: labels may not have a DOCTYPE with definitions")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.data, refuse_definitions
    parser.Parse(content, True)
    return builder.close()


def is_xml(document: Any, root: str) -> bool:
    return isinstance(document, Element) and document.tag == root


def line_of(element: Element) -> str:
    return f"line {element.attrib[_LINE]}"


def as_written(element: Element, names: tuple[str, ...]) -> str:
    """The element's line, its tag and those of the named attributes that it has."""
    values = "".join(f' {name}="{quoted(value)}"' for name, value in element.items() if name in names)
    return f"{line_of(element)}, <{element.tag}{values}>"


def texts(element: Element | None) -> dict[str, str]:
    """The text of each child that has some."""
    return {child.tag: text for child in (() if element is None else element) if (text := (child.text or "").strip())}
