"""Cuts one conversation into sentences, and finds in each what has a shape and what could be a slot."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from rejoinder.conversation import Conversation, Turn
from rejoinder.lang import get_language
from rejoinder.lang.detect import nearest_language
from rejoinder.lang.privacy_rules import COUNT, DAY, DURATION, MONEY, NAME, REDACTED, TIME, VAGUE
from rejoinder.privacy import templates
from rejoinder.privacy.allowed import Allowed
from rejoinder.privacy.models import (
    ASKED_GENERALLY,
    IN_A_CASE,
    PLAIN,
    SURELY_PARTICULAR,
    odds,
    sentence_features,
)
from rejoinder.privacy.names import name_parts, repeated_name, speaker_names
from rejoinder.privacy.passage import DOCTOR, LIST_MARKER, PLACE, Passage, Past, Value, read, sentence_edges
from rejoinder.privacy.patterns import LATIN_WORD, Cover, Line, Span, compiled, listed, merged, replaced
from rejoinder.privacy.words import desk_words, word_of

FIGURES = (MONEY, TIME, DAY, COUNT, DURATION)
AMONG_FRIENDS = "<among friends>"
LOOKED_UP = "looked up for one conversation"

_QUESTION = compiled("QUESTION")
_BEFORE_OWN_NAME = compiled("BEFORE_OWN_NAME")
_TIMELESS = listed("TIMELESS")
_GAP = "\ufdd2"  # another noncharacter, since REDACTED marks the names that are to be dropped
_SHORTEST_REPEAT = 4  # characters
_THING_LOOK_BACK = 3  # turns
_REMEMBERED = 1 << 14  # turns


class Mention(NamedTuple):
    """A detail, figure or capitalised phrase that a sentence holds."""

    kind: str
    key: str
    slot: str  # what stands for it in the sentence's template, if the customer gave it
    is_date: bool  # it names one particular day, as "3 May" does and "Sunday" does not


class Sentence(NamedTuple):
    """A sentence in the forms that privacy compares. Each keeps the space that follows it.

    "Thanks, Jo, see you at 7 pm." keeps "Jo" only in `text`. Its `literal` keeps "7 pm", its
    `template` has a slot there, and its `frame` a gap. A sentence that is not in a reply has only `redacted`.
    """

    redacted: str  # each name and detail has become the one character REDACTED
    text: str = ""  # as it was written
    literal: str = ""  # a template that lacks only signatures and vocatives; empty if that was all
    template: str = ""  # if it has any, with slots for what the customer gave
    frame: str = ""  # the literal, with REDACTED for every mention and allowed detail, and no list's marker
    mentions: tuple[Mention, ...] = ()
    asked: str = ""  # the kind of question that it answers: IN_A_CASE, ASKED_GENERALLY, AMONG_FRIENDS or ""
    is_near_secrets: bool = False  # its turn or the one before speaks of a password or an address
    customer_named_a_thing: bool = False  # and asked about it generally, just before
    is_question: bool = False


class ReadTurn(NamedTuple):
    passage: Passage
    sentences: tuple[Sentence, ...]
    kinds: tuple[str, ...]  # of what was redacted


class ScreenedTurn(NamedTuple):
    """What one conversation shows of a turn. Training also asks what other customers were told."""

    text: str  # each private detail has become the one character REDACTED
    redacted: tuple[str, ...] = ()  # the kinds of those details
    withheld: str | None = None  # a detail or figure that no other conversation could fill
    template: str | None = None  # the reply, for `fill` to complete from the present conversation


class Screen:
    """Finds the private details of one conversation at a time. It caches recent turns, details and all."""

    def __init__(self, language_code: str, allow: Sequence[str] = ()) -> None:
        self.language_code = language_code
        self._allowed = Allowed([allow] if isinstance(allow, str) else allow)
        # Support desks repeat themselves.
        self._passage = lru_cache(_REMEMBERED)(Passage)
        self._cut = lru_cache(_REMEMBERED)(_cut)

    def screen(self, conversation: Conversation, replies: Container[int] | None = None) -> list[ScreenedTurn]:
        """Given the positions of the `replies`, it saves time on the other turns: they are only redacted."""
        screened = []
        for _, sentences, kinds in self.read(conversation, replies):
            text = "".join(each.redacted for each in sentences)
            if not any(each.text for each in sentences):
                screened.append(ScreenedTurn(text, kinds, "not a reply" if text else None))
                continue
            forms = [self._template_and_obstacle(each) for each in sentences]
            template = "".join(form for form, _ in forms).strip()
            obstacle = next((kind for _, kind in forms if kind), None if template or not kinds else NAME)
            needs_filling = not obstacle and (kinds or templates.has_slots(template))
            screened.append(ScreenedTurn(text, kinds, obstacle, template if needs_filling else None))
        return screened

    def _template_and_obstacle(self, sentence: Sentence) -> tuple[str, str | None]:
        """A sentence's template, and what stands in the way of saying it."""
        fixed = [mention.kind for mention in sentence.mentions if not mention.slot]
        if details := [kind for kind in fixed if kind not in (*FIGURES, PLACE)]:
            return "", details[0]
        tokens = get_language(self.language_code).tokenise(templates.unfilled(sentence.literal))
        log_odds = odds("particular", sentence_features(tokens, sentence.asked))
        is_named = any(mention.kind not in (*FIGURES, PLACE) for mention in sentence.mentions)
        if sentence.template and (is_named or log_odds >= PLAIN):
            return sentence.template, LOOKED_UP if set(fixed) - {PLACE} else None
        return sentence.literal, LOOKED_UP if log_odds > (0 if fixed else SURELY_PARTICULAR) else None

    def read(
        self, conversation: Conversation, replies: Container[int] | None = None, is_chat: bool = False
    ) -> Iterator[ReadTurn]:
        """Each turn as sentences. With `is_chat` it skips figures and places, which friends may say."""
        utterances = read([(turn.speaker, turn.text) for turn in conversation.turns], self._passage)
        repeats = _Repeats(conversation.turns, [each.passage for each in utterances])
        in_a_case: set[str] = set()  # the speakers who have been told of someone's own affairs
        for position, utterance in enumerate(utterances):
            passage, question = utterance.passage, utterance.question
            hidden, allowed = self._allowed.split(passage.line, repeats.spans_in(passage))
            kinds = tuple(dict.fromkeys([span.kind for span in hidden])) if hidden else ()
            if replies is not None and position not in replies:
                yield ReadTurn(passage, self._cut(passage.line, tuple(hidden)), kinds)
                continue
            values = (
                [passage.as_value(*span) for span in hidden] if is_chat else _values(passage, hidden, allowed)
            )
            past = Past(utterances, position) if values else None
            slots = tuple([(value, _slot(passage, value, past)) for value in values]) if past else ()
            asked = AMONG_FRIENDS if is_chat else ""
            if question and not is_chat:
                if utterance.speaker not in in_a_case and question.is_about_oneself:
                    # Whoever opens is the customer, more often than not, and may go on about their case.
                    in_a_case.update((utterance.speaker, utterances[0].speaker))
                is_in_a_case = utterance.speaker in in_a_case
                asked = IN_A_CASE if is_in_a_case else ASKED_GENERALLY if question.asks_generally else ""
            is_near_secrets = passage.is_near_secrets or bool(question and question.is_near_secrets)
            customer_named_a_thing = asked == ASKED_GENERALLY and any(
                self._names_a_thing(each.passage.line.lower)
                for each in utterances[max(position - _THING_LOOK_BACK, 0) : position]
                if each.speaker != utterance.speaker
            )
            reply = _Reply(slots, tuple(allowed), asked, is_near_secrets, customer_named_a_thing)
            yield ReadTurn(passage, self._cut(passage.line, tuple(hidden), reply), kinds)

    def _names_a_thing(self, text: str) -> bool:
        """As "Do you sell kettles?" does, and "Do you deliver?" does not."""
        words = map(word_of, get_language(self.language_code).tokenise(text))
        return any(not (word.is_grammar or word.stem in desk_words()) for word in words)


def is_safe_generated(text: str) -> bool:
    """A generator can join harmless words into an address, a greeting by name or someone's balance."""
    screen = Screen(nearest_language(text))
    return screen.screen(Conversation("", (Turn("", text),))) == [ScreenedTurn(text)]


class _Repeats:
    """A name, number or secret that is private once is private wherever its conversation repeats it."""

    def __init__(self, turns: Sequence[Turn], passages: Sequence[Passage]) -> None:
        self._by_cue: dict[str, dict[str, str]] = {}  # each text's kind, by its first word or character
        for speaker in {(turn.speaker, turn.role == "assistant") for turn in turns}:
            self._add(speaker_names(*speaker), NAME)
        for passage in passages:
            for start, end, _ in passage.names:
                self._add(name_parts(passage.line.lower[start:end]), NAME)
            for start, end, kind in passage.details:
                if end - start >= _SHORTEST_REPEAT and kind != NAME:
                    self._add([passage.line.lower[start:end]], kind)

    def _add(self, texts: Iterable[str], kind: str) -> None:
        for text in texts:
            word = LATIN_WORD.search(text)
            self._by_cue.setdefault(word[0] if word else text[0], {}).setdefault(text, kind)

    def spans_in(self, passage: Passage) -> list[Span]:
        line, cues = passage.line, self._by_cue.keys() & passage.line.cues
        if not (cues or passage.names):
            return passage.details
        spans = passage.details + [Span(name.start, name.end, NAME) for name in passage.names]
        for cue in sorted(cues):
            for text, kind in self._by_cue[cue].items():
                if kind == NAME:
                    spans += repeated_name(line, text)
                elif text in line.lower:
                    repeats = re.finditer(rf"(?<![a-z0-9]){re.escape(text)}(?![a-z0-9])", line.lower)
                    spans += [Span(*match.span(), kind) for match in repeats]
        return merged(spans)


def _values(passage: Passage, hidden: list[Span], allowed: list[Span]) -> list[Value]:
    """A reply's details, figures and places, in order: all that may be true of one conversation only."""
    if not (hidden or passage.values or passage.places):
        return []
    values, taken = [passage.as_value(*span) for span in hidden], Cover(passage.line, hidden + allowed)
    is_question = passage.line.lower.rstrip().endswith("?")
    for value in (*passage.values, *passage.places):
        is_timeless = is_question and value.text.lower() in _TIMELESS
        if not (is_timeless or taken.touches(value.start, value.end)):
            taken.add(value.start, value.end)
            values.append(value)
    return sorted(values)


def _is_date(value: Value) -> bool:
    is_one_day = value.form not in ("", VAGUE) or any(map(str.isdigit, value.key))
    return value.kind == DAY and is_one_day and value.text.lower() not in _TIMELESS


def _slot(passage: Passage, value: Value, past: Past) -> str | None:
    """A name gets a slot only as in "booked under Jo": what else is said of Jo may be false of others."""
    before = passage.line.lower[max(value.start - 10, 0) : value.start]
    if value.kind == NAME and not _BEFORE_OWN_NAME.search(before):
        return None
    return templates.slot_for(value, past)


class _Reply(NamedTuple):
    """What the cutting of a reply needs to know of its conversation. It is part of a cache's key."""

    slots: tuple[tuple[Value, str | None], ...]
    allowed: tuple[Span, ...]
    asked: str
    is_near_secrets: bool
    customer_named_a_thing: bool


def _cut(line: Line, hidden: tuple[Span, ...], reply: _Reply | None = None) -> tuple[Sentence, ...]:
    """A turn's sentences. None ends within a detail."""
    edges = sentence_edges(line.plain)
    slots, allowed = (reply.slots, reply.allowed) if reply else ((), ())
    if len(edges) > 2 and (hidden or slots or allowed):
        spans: list[Span | Value] = [*hidden, *allowed, *(value for value, _ in slots)]
        within = Cover(line, [(each.start + 1, each.end) for each in spans])
        edges = [edge for edge in edges if not within.touches(edge, edge + 1)]
    sentences = []
    for start, end in pairwise(edges):
        text = redacted = line.text[start:end]
        if hidden and (inside := _between(hidden, start, end)):
            redacted = replaced(text, [(at - start, to - start, REDACTED) for at, to, _ in inside])
        sentences.append(_reply_sentence(redacted, text, start, reply) if reply else Sentence(redacted))
    return tuple(sentences)


def _unlisted(text: str) -> str:
    marker = LIST_MARKER.match(text)
    return text[marker.end() :] if marker else text


def _between(spans: Sequence[Span], start: int, end: int) -> Sequence[Span]:
    return spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]


def _reply_sentence(redacted: str, text: str, offset: int, reply: _Reply) -> Sentence:
    first, last = (bisect_left(reply.slots, ((edge,),)) for edge in (offset, offset + len(text)))
    slots, allowed = reply.slots[first:last], _between(reply.allowed, offset, offset + len(text))
    is_question = bool(_QUESTION.search(text.replace("？", "?")))
    setting = reply.asked, reply.is_near_secrets, reply.customer_named_a_thing, is_question
    if not (slots or allowed):
        return Sentence(redacted, text, templates.drafted(text, ()), "", _unlisted(text), (), *setting)

    def draft(names: list[Value], others: Sequence[tuple[Value | Span, str]] = ()) -> str | None:
        changes = [*((name, REDACTED) for name in names), *others]
        places = sorted((each.start - offset, each.end - offset, new) for each, new in changes)
        drafted = templates.drafted(text.rstrip(), places)
        bare = templates.without_names(drafted) if names else drafted
        return bare and bare + text[len(text.rstrip()) :]

    # Names are dropped where the sentence can spare them. The others are mentions like any other.
    people = [value for value, slot in slots if value.kind in (NAME, DOCTOR) and not slot]
    choices = [people, [value for value in people if value.kind == NAME], []]
    names, literal = next((names, form) for names in choices if (form := draft(names)) is not None)
    kept = [(value, slot) for value, slot in slots if value not in names]
    filled = [(value, slot) for value, slot in kept if slot]
    frame = draft(names, [*((value, _GAP) for value, _ in kept), *((span, _GAP) for span in allowed)]) or ""
    return Sentence(
        redacted,
        text,
        literal,
        (draft(names, filled) or "") if filled else "",
        _unlisted(templates.unfilled(frame).replace(_GAP, REDACTED)),
        tuple(Mention(value.kind, value.key, slot or "", _is_date(value)) for value, slot in kept),
        *setting,
    )
