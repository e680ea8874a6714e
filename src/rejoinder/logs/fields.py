"""Reads the fields of JSON that may have any shape. What is missing or of another type counts as empty.

A path is a key, or keys joined by dots, as in "author.name".
"""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from rejoinder.logs.logfile import LogFile, Place

_ENCODED = re.compile(r"""\s*(?:"|\{\s*["'}]|\[\s*[\[{"'\]])""")


def scalar(value: Any) -> str:
    """A string, number or truth value as text."""
    if isinstance(value, str):
        return value
    # A data frame writes the id 7 as 7.0 once its column has a gap.
    return str(value).removesuffix(".0") if isinstance(value, (int, float)) else ""


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def decoded(value: Any) -> Any:
    """The value in a string of JSON, which may be encoded twice, or of a data frame's Python literal."""
    while isinstance(value, str) and _ENCODED.match(value):
        try:
            value = orjson.loads(value)
        except orjson.JSONDecodeError:
            try:
                literal = json.dumps(ast.literal_eval(value.strip()), ensure_ascii=False)
                return orjson.loads(literal.encode(errors="replace")) if literal[0] in "[{" else value
            except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                break
    return value


def dig(value: Any, *paths: str) -> Any:
    """The first value that some paths lead to, or None. JSON text on the way is decoded."""
    fields = value if type(value) is dict else mapping(decoded(value))
    for path in paths:
        found = _below(fields, path) if "." in path else fields.get(path)
        if found is not None and found != "":
            return found
    return None


def text_at(value: Any, *paths: str) -> str:
    """The first string, number or truth value that some paths lead to, as text."""
    fields = value if type(value) is dict else mapping(decoded(value))
    for path in paths:
        found = _below(fields, path) if "." in path else fields.get(path)
        if found is not None and (text := scalar(found)):
            return text
    return ""


def _below(fields: dict[str, Any], path: str) -> Any:
    key, _, rest = path.partition(".")
    return dig(fields[key], rest) if key in fields else None


def objects_at(value: Any, *paths: str) -> list[dict[str, Any]]:
    """The objects in an array, or an object that stands alone."""
    found = dig(value, *paths)
    return [item for item in listed(found) or [found] if isinstance(item, dict)]


def required_objects(log: LogFile, place: Place, value: Any, what: str) -> Iterator[dict[str, Any]]:
    """The items of an array that holds a log's messages, where passing over another shape would lose text."""
    if not isinstance(value, list):
        raise log.error(place, f"no list of {what}. Check the export, and --format if you gave it.")
    for number, item in enumerate(value, 1):
        if not isinstance(item, dict):
            raise log.error(place, f"item {number} of the {what} is not an object. Mend or remove it.")
        yield item
