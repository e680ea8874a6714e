"""What each tag of a template does: AIML 2.0's section 6, and Program AB's lists and triples."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from importlib import metadata
from typing import Any

from rejoinder.engines.rules import dates
from rejoinder.engines.rules.graph import GrowingGraph
from rejoinder.engines.rules.interpreter import Attributes, Frame, Tag
from rejoinder.engines.rules.limits import MAX_LOOPS, LimitError
from rejoinder.engines.rules.markup import Content
from rejoinder.engines.rules.matcher import INPUT, THAT, TOPIC, search
from rejoinder.engines.rules.patterns import PatternReader
from rejoinder.engines.rules.rulebook import key_of
from rejoinder.engines.rules.text import HARD_SPACE, SENTENCE_ENDS, Sentence, clean, spellings_of
from rejoinder.engines.rules.triples import Binding, Triple

_UNKNOWN = "unknown"
_EMPTY_LIST = "NIL"
_WILDCARD = re.compile(r"(?:^| )[*_^#](?: |$)|\w[*^]|[*^]\w")


def _saying(text: Callable[[Frame], object]) -> Tag:
    return lambda frame, attributes, content: str(text(frame))


def _transforming(change: Callable[[str], str]) -> Tag:
    return lambda frame, attributes, content: change(frame.render(content))


def _name(frame: Frame, attributes: Attributes, attribute: str = "name") -> str:
    name = attributes.get(attribute, "")
    return (name.strip() if isinstance(name, str) else frame.compute(name)).lower()


def _children(content: Content, *names: str) -> list[Any]:
    return [node for node in content if not isinstance(node, str) and node[0] in names]


def _think(frame: Frame, attributes: Attributes, content: Content) -> str:
    frame.render(content)
    return ""


def _srai(frame: Frame, attributes: Attributes, content: Content) -> str:
    book = frame.turn.book
    if isinstance(content, str):
        return frame.call(book.fixed_sentence(content))
    return frame.call(book.sentence(frame.compute(content)))


def _sraix(frame: Frame, attributes: Attributes, content: Content) -> str:
    """Never calls out, and so does what AIML asks for when the call fails."""
    if "default" in attributes:
        return frame.render(attributes["default"])
    return frame.call(Sentence("SRAIXFAILED"), exact=True)


def _random(frame: Frame, attributes: Attributes, content: Content) -> str:
    """Its content is its `<li>` tags alone: the reader drops the rest."""
    return frame.render(content[frame.turn.draw(len(content))][2]).strip(" ") if content else ""


# Wildcards and history


def _indices(frame: Frame, attributes: Attributes) -> list[int]:
    """Both numbers of an index such as "2,1". One left out is 1, and a bad one is 0, which finds nothing."""
    if "index" not in attributes:
        return [1, 1]
    numbers = [number.strip() for number in f"{frame.compute(attributes['index'])},1".split(",")[:2]]
    return [int(number) if number.isdecimal() and len(number) < 9 else 0 for number in numbers]


def _nth(items: Sequence[str], index: int) -> str:
    return items[index - 1] if 0 < index <= len(items) else ""


def _wildcard(section: int) -> Tag:
    return lambda frame, attributes, content: frame.star(
        section, _indices(frame, attributes)[0] if attributes else 1
    )


def _that(frame: Frame, attributes: Attributes, content: Content) -> str:
    response, sentence = _indices(frame, attributes)
    said = _nth(frame.turn.memory.responses, response)
    frame.turn.check_length(said)
    return _nth(frame.turn.book.splitter.split(" ".join(said.split()))[::-1], sentence)


def _recalling(texts: Callable[[Frame], Sequence[str]]) -> Tag:
    def recall(frame: Frame, attributes: Attributes, content: Content) -> str:
        text = _nth(texts(frame), _indices(frame, attributes)[0])
        frame.turn.check_length(text)
        return " ".join(text.split())

    return recall


# Variables and tables


def _bound_value(frame: Frame, attributes: Attributes) -> str | None:
    if "var" in attributes:
        return frame.variables.get(_name(frame, attributes, "var"))
    name = _name(frame, attributes)
    value = frame.turn.memory.predicates.get(name)
    return frame.turn.book.predicates.get(name) if value is None else value


def _get(frame: Frame, attributes: Attributes, content: Content) -> str:
    value = _from_tuple(frame, attributes) if "tuple" in attributes else _bound_value(frame, attributes)
    return frame.turn.book.properties.get("default-get", "") if value is None else value


def _set(frame: Frame, attributes: Attributes, content: Content) -> str:
    value = frame.compute(content)
    if "var" in attributes:
        frame.variables[_name(frame, attributes, "var")] = value
        return value
    name = _name(frame, attributes)
    frame.turn.set_predicate(name, value)
    return name if name in frame.turn.book.pronouns else value


def _bot(frame: Frame, attributes: Attributes, content: Content) -> str:
    properties = frame.turn.book.properties
    value = properties.get(_name(frame, attributes), properties.get("default-property"))
    frame.turn.lacks_property |= value is None and not frame.turn.computing
    return value or ""


def _map(frame: Frame, attributes: Attributes, content: Content) -> str:
    book = frame.turn.book
    value = book.look_up(_name(frame, attributes), frame.compute(content))
    return book.properties.get("default-map", _UNKNOWN) if value is None else value


def _substituting(table: str) -> Tag:
    def substitute(frame: Frame, attributes: Attributes, content: Content) -> str:
        text = frame.render(content) if content else frame.star(INPUT, _indices(frame, attributes)[0])
        return frame.turn.book.table("substitutions", table).apply(" ".join(text.split()))

    return substitute


def _normalize(frame: Frame, attributes: Attributes, content: Content) -> str:
    return " ".join(spellings_of(frame.turn.book.normal.apply(clean(frame.render(content)))))


# Conditions


def _condition(frame: Frame, attributes: Attributes, content: Content) -> str:
    items = [["li", attributes, content]] if "value" in attributes else _children(content, "li")
    outer = frame.looping
    text = ""
    for _ in range(MAX_LOOPS):
        frame.looping = False
        text += frame.render(_chosen(frame, attributes, items))
        if not frame.looping:
            frame.looping = outer
            return text
        frame.turn.check_length(text)
    raise LimitError(f"its <loop/> ran {MAX_LOOPS:,} times")


def _loop(frame: Frame, attributes: Attributes, content: Content) -> str:
    frame.looping = True
    return ""


def _chosen(frame: Frame, shared: Attributes, items: list[Any]) -> Content:
    frame.turn.spend(len(items))
    for _, own, content in items:
        if "value" in own:
            value = _bound_value(frame, own if "name" in own or "var" in own else shared)
            if _fits(frame, value, own["value"]):
                return content
    return next((content for _, own, content in items if "value" not in own), "")


def _fits(frame: Frame, value: str | None, expected: Content) -> bool:
    book = frame.turn.book
    unbound = book.properties.get("default-get") or _UNKNOWN
    wanted = frame.compute(expected)
    if value:
        frame.turn.check_length(value)
    # A computed value may hold a user's text, in which "*" is no wildcard.
    if isinstance(expected, str) and _WILDCARD.search(wanted):
        words = [] if value in (None, unbound) else key_of(value or "", book.normal).split()
        return search(_graph_of(wanted, book.patterns), words, frame.turn) is not None
    if value is None:
        return _comparable(wanted) in ("", _comparable(unbound))
    return _comparable(value) == _comparable(wanted)


def _comparable(text: str) -> str:
    text = clean(text).casefold()
    return text.rstrip(SENTENCE_ENDS) or text


@lru_cache(maxsize=1024)
def _graph_of(pattern: str, reader: PatternReader) -> GrowingGraph:
    graph = GrowingGraph()
    graph.add(reader.pattern(pattern).edges)
    return graph


# Learning


def _learn(frame: Frame, attributes: Attributes, content: Content) -> str:
    """A `<learn>` that holds a path has no categories, and does nothing."""
    for _, parts, _ in _children(content, "category"):
        frame.turn.learn({name: _evaluated(frame, part) for name, part in parts.items()})
    return ""


def _evaluated(frame: Frame, content: Content) -> Content:
    """A copy in which each `<eval>` has become its text."""
    if isinstance(content, str):
        return content
    frame.turn.spend(len(content))
    nodes: list[Any] = []
    for node in content:
        if not isinstance(node, str) and node[0] != "eval":
            attributes = {name: _evaluated(frame, value) for name, value in node[1].items()}
            nodes.append([node[0], attributes, _evaluated(frame, node[2])])
            continue
        text = node if isinstance(node, str) else frame.compute(node[2])
        nodes.append(nodes.pop() + text if nodes and isinstance(nodes[-1], str) else text)
    return nodes[0] if len(nodes) == 1 and isinstance(nodes[0], str) else nodes


# Dates


def _date_format(frame: Frame, attributes: Attributes) -> str:
    if "jformat" in attributes:
        return dates.from_java(frame.compute(attributes["jformat"]))
    return frame.compute(attributes.get("format", "")) or frame.turn.book.properties.get("date-format", "%c")


def _date(frame: Frame, attributes: Attributes, content: Content) -> str:
    date_format = _date_format(frame, attributes)
    frame.turn.spend(len(date_format))
    return frame.turn.read_clock(dates.ClockQuery(date_format, frame.compute(attributes.get("timezone", ""))))


def _interval(frame: Frame, attributes: Attributes, content: Content) -> str:
    frame.turn.spend(200)
    start, end = (frame.compute(attributes.get(name, "")) for name in ("from", "to"))
    year = int(frame.turn.read_clock(dates.ClockQuery("%Y")))
    style = _name(frame, attributes, "style") or "days"
    length = dates.interval(start, end, style, _date_format(frame, attributes), year)
    return _UNKNOWN if length is None else str(length)


# Lists and triples


def _first(text: str) -> str:
    return text.split(maxsplit=1)[0] if text.strip() else _EMPTY_LIST


def _rest(text: str) -> str:
    return "".join(text.split(maxsplit=1)[1:]).strip() or _EMPTY_LIST


def _triple(frame: Frame, attributes: Attributes) -> Triple:
    return tuple(frame.compute(attributes.get(term, "")) for term in ("subj", "pred", "obj"))


def _changing_triple(present: bool) -> Tag:
    def change(frame: Frame, attributes: Attributes, content: Content) -> str:
        if all(triple := _triple(frame, attributes)):
            frame.turn.set_triple(triple, present)
        return ""

    return change


def _query(frame: Frame, clauses: list[tuple[bool, Triple]]) -> list[Binding]:
    return frame.turn.book.table("triples").select(clauses, frame.turn.memory.triples, frame.turn.spend)


def _uniq(frame: Frame, attributes: Attributes, content: Content) -> str:
    found = _query(frame, [(True, _triple(frame, attributes))])
    return next(iter(found[0].values()), _UNKNOWN) if found else _UNKNOWN


def _select(frame: Frame, attributes: Attributes, content: Content) -> str:
    """A list of names for the distinct results. They last until the turn ends."""
    variables = frame.compute(attributes.get("vars", "")).split()
    clauses = [(tag == "q", _triple(frame, terms)) for tag, terms, _ in _children(content, "q", "notq")]
    rows = dict.fromkeys(tuple(found.get(name, "") for name in variables) for found in _query(frame, clauses))
    tuples = frame.turn.tuples
    first = len(tuples)
    tuples += [dict(zip(variables, row, strict=True)) for row in rows]
    return " ".join(f"tuple{number}" for number in range(first, len(tuples))) or _EMPTY_LIST


def _from_tuple(frame: Frame, attributes: Attributes) -> str | None:
    named = re.fullmatch(r"tuple(\d{1,9})", frame.compute(attributes["tuple"]))
    if not named or int(named[1]) >= len(frame.turn.tuples):
        return None
    return frame.turn.tuples[int(named[1])].get(frame.compute(attributes.get("var", "")))


# Text. A reply is plain text, so HTML keeps only its words, line breaks and addresses.


def _capitalised(text: str) -> str:
    return re.sub(r"\w", lambda letter: letter[0].upper(), text, count=1)


def _link(frame: Frame, attributes: Attributes, content: Content) -> str:
    text, address = frame.render(content), frame.render(attributes.get("href", "")).strip()
    return text if address in text else f"{text.rstrip()} ({address})" if text.strip() else address


@cache
def _program() -> str:
    return f"Rejoinder {metadata.version('rejoinder')}"


# These would run code, call out, write a file or command a device.
INERT = frozenset(("system", "javascript", "script", "sraix", "gossip", "oob"))

TAGS: dict[str, Tag] = {
    **dict.fromkeys((*sorted(INERT), "img", "style"), _saying(lambda frame: "")),
    "srai": _srai,
    "sr": _saying(lambda frame: frame.call(frame.turn.book.sentence(frame.star(INPUT, 1)))),
    "sraix": _sraix,
    "think": _think,
    "random": _random,
    "condition": _condition,
    "loop": _loop,
    "star": _wildcard(INPUT),
    "thatstar": _wildcard(THAT),
    "topicstar": _wildcard(TOPIC),
    "that": _that,
    "input": _recalling(lambda frame: frame.turn.memory.inputs),
    "request": _recalling(lambda frame: frame.turn.memory.requests[1:]),
    "response": _recalling(lambda frame: frame.turn.memory.responses),
    "get": _get,
    "set": _set,
    "bot": _bot,
    "map": _map,
    "learn": _learn,
    "learnf": _learn,
    "date": _date,
    "interval": _interval,
    "person": _substituting("person"),
    "person2": _substituting("person2"),
    "gender": _substituting("gender"),
    "normalize": _normalize,
    "denormalize": _substituting("denormal"),
    "uppercase": _transforming(str.upper),
    "lowercase": _transforming(str.lower),
    "formal": _transforming(lambda text: " ".join(map(str.capitalize, text.split(" ")))),
    "sentence": _transforming(_capitalised),
    "explode": _transforming(lambda text: " ".join(filter(str.isalnum, text))),
    "first": _transforming(_first),
    "rest": _transforming(_rest),
    "addtriple": _changing_triple(True),
    "deletetriple": _changing_triple(False),
    "select": _select,
    "uniq": _uniq,
    "id": _saying(lambda frame: "user"),
    "size": _saying(lambda frame: frame.turn.book.size),
    "vocabulary": _saying(lambda frame: frame.turn.book.vocabulary),
    "program": _saying(lambda frame: _program()),
    "version": _saying(lambda frame: _program()),
    "space": _saying(lambda frame: HARD_SPACE),
    "br": _transforming(lambda text: f"\n{text}"),
    "a": _link,
    **dict.fromkeys(
        ("p", "li", "div", "pre", "tr", "h1", "h2", "h3"), _transforming(lambda text: f"\n{text}\n")
    ),
}
KNOWN = frozenset((*TAGS, "category", "eval", "q", "notq", "b", "i", "u", "em", "strong", "span", "ul", "ol"))
