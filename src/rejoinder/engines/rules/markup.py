"""Reads AIML files into categories whose patterns and templates are plain JSON values."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from rejoinder.errors import InputError

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

# Text alone, or a list of texts and tags. A tag is [name, {attribute: Content}, Content].
Content = str | list[Any]

MAX_NESTING = 60
_SPACES = re.compile(r"[ \t\r\n]+")
_LAST_EXACT_LINE = 65534

# AIML 2.0 lets an attribute be written as a child, whose content is then computed.
_VARIABLE = ("name", "var")
_DATE = ("format", "jformat", "locale", "timezone")
_TRIPLE = ("subj", "pred", "obj")
_ATTRIBUTES = {
    "get": (*_VARIABLE, "tuple"),
    "set": _VARIABLE,
    "condition": (*_VARIABLE, "value"),
    "li": (*_VARIABLE, "value"),
    "bot": ("name",),
    "map": ("name",),
    "date": _DATE,
    "interval": (*_DATE, "style", "from", "to"),
    "sraix": ("default", "host", "botid", "bot", "hint", "apikey", "service"),
    "select": ("vars",),
    "category": ("pattern", "that", "topic", "template"),
    **dict.fromkeys(("star", "thatstar", "topicstar", "that", "input", "request", "response"), ("index",)),
    **dict.fromkeys(("addtriple", "deletetriple", "uniq", "q", "notq"), _TRIPLE),
}


class Category(NamedTuple):
    line: int
    parts: dict[str, Content]  # by name: pattern, that, topic and template, as far as the file gives them


def read_xml(path: Path) -> "Element":
    """Parse in the declared encoding. No other file is opened, and libxml2 limits what entities expand to."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities="internal", remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(path.read_bytes(), parser)
    except OSError as error:
        raise unreadable(path, error) from None
    except etree.XMLSyntaxError as error:
        cause = re.sub(r"\s*, line \d+, column \d+$", "", error.msg).strip()
        raise InputError(
            f"{path}, line {error.lineno or 1}: this is not well-formed XML ({cause}). Mend it there, and "
            "check that the file is saved in the encoding that it declares (UTF-8 if it declares none)."
        ) from None


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.")


def name_of(element: "Element") -> str:
    """In lower case and without its namespace."""
    return str(element.tag).rpartition("}")[2].lower()


def read_categories(path: Path) -> Iterator[Category]:
    root = read_xml(path)
    if name_of(root) != "aiml":
        raise InputError(
            f"{path}, line {root.sourceline}: the outermost tag is <{name_of(root)}>. "
            "Wrap the categories in <aiml>."
        )
    return _categories(root, {}, path)


def _categories(parent: "Element", inherited: dict[str, Content], path: Path) -> Iterator[Category]:
    for element in parent:
        name = name_of(element)
        if name == "category":
            _, parts, rest = _tag(element, path, 0)
            yield Category(_line_of(element), inherited | parts)
            if not isinstance(rest, str):  # a misplaced </category> nests the next rule in this one
                yield from _categories(element, inherited, path)
        elif name == "topic" and "name" in (attributes := _attributes(element)):
            yield from _categories(element, {"topic": attributes["name"]}, path)
        elif name not in _ATTRIBUTES["category"]:
            yield from _categories(element, inherited, path)
        elif name == "topic" and name_of(parent) != "category":
            raise InputError(f'{path}, line {element.sourceline}: this <topic> has no name. Add name="...".')


def _line_of(element: "Element") -> int:
    """An element's first line. Far down a file, libxml2 gives the line where its first text ends."""
    line = element.sourceline or 1
    if line <= _LAST_EXACT_LINE:
        return line
    return line - next(element.itertext(), "").count("\n")


def _attributes(element: "Element") -> dict[str, Content]:
    return {str(name).lower(): value for name, value in element.items()}


def _tag(element: "Element", path: Path, depth: int) -> list[Any]:
    if depth > MAX_NESTING:
        raise InputError(
            f"{path}, line {element.sourceline}: tags are nested over {MAX_NESTING} deep. "
            "Move the inner ones to a rule of their own, and call it with <srai>."
        )
    name = name_of(element)
    attributes = _attributes(element)
    content: list[Any] = []
    text = element.text or ""
    for child in element:
        tag = _tag(child, path, depth + 1)
        if tag[0] in _ATTRIBUTES.get(name, ()):
            if tag[0] in attributes and name == "category":
                raise InputError(
                    f"{path}, line {child.sourceline}: this category has a second <{tag[0]}>. "
                    "Give each its own <category>."
                )
            attributes[tag[0]] = tag[2]
            text += child.tail or ""
        else:
            content += [_SPACES.sub(" ", text), tag] if text else [tag]
            text = child.tail or ""
    if name == "random":
        return [name, {}, [node for node in content if not isinstance(node, str) and node[0] == "li"]]
    text = _SPACES.sub(" ", text)
    return [name, attributes, [*content, text] if content and text else content or text]


def text_in(content: Content) -> str:
    """The content's own text, without its tags and theirs."""
    return (
        content if isinstance(content, str) else " ".join(node for node in content if isinstance(node, str))
    )


def tags_in(content: Content, opaque: Collection[str] = ()) -> Iterator[list[Any]]:
    """Every tag at any depth, those in attributes too, but none in the content of an `opaque` tag."""
    pending = [content]
    while pending:
        content = pending.pop()
        for node in () if isinstance(content, str) else content:
            if not isinstance(node, str):
                yield node
                pending += [*node[1].values(), "" if node[0] in opaque else node[2]]
