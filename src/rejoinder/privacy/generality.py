"""The rule: a sentence from customers' conversations may be said only if something shows that it is general.

Either agents wrote it to several different customers, or it is plainly about no one and holds nothing that
few customers have, or the owner approved it.
"""

import re
from collections.abc import Container, Iterator, Sequence

from rejoinder.lang.privacy_rules import CARD, DURATION, NAME, REDACTED, SECRET
from rejoinder.privacy.counts import Counts
from rejoinder.privacy.models import PLAIN, SURELY_PARTICULAR, odds, sentence_features
from rejoinder.privacy.one_off import (
    FIGURE,
    PERSONAL,
    RARE_WORD,
    OneOff,
    Verdict,
    ends_a_clause_with_a_name,
    naming_stems,
)
from rejoinder.privacy.passage import DOCTOR, LIST_MARKER, PLACE
from rejoinder.privacy.patterns import compiled, listed
from rejoinder.privacy.screen import AMONG_FRIENDS, FIGURES, LOOKED_UP, Mention, Sentence
from rejoinder.privacy.shortening import Tokenise
from rejoinder.privacy.templates import BLANK_SLOT, drafted, unfilled
from rejoinder.privacy.words import (
    COMMON,
    KIN,
    NAMES,
    ORDINARY,
    SENSITIVE,
    Word,
    counted_as,
    desk_words,
    everyday,
    is_latin,
    name_class,
    remembering,
    word_of,
)
from rejoinder.wording import plain_wording, wording_key

SEVERAL = 3  # customers
MANY = 5  # for a sentence that surely tells of one person, in case one customer went unrecognised
_USUAL = 0.8  # if this share of a frame's customers got one value, it is taken to be the same for everyone
_WORDS_A_BLANK = 2  # a draft with fewer says nothing
_LONGEST_PLAIN_FIGURE = 5  # characters

BLOCKED = "blocked by the owner"

_PEOPLE = listed("FIRST_PERSON") | listed("OTHER_PERSON")
_OWN, _QUESTION = listed("OWN"), compiled("QUESTION")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:(?<=([a-z]))\1)?(?:ed|ing)$")


def sentence_keys(sentence: Sentence, tokenise: Tokenise) -> Iterator[str]:
    """The keys under which the customers of a reply's sentence are counted.

    "=" marks its exact wording, "~" its wording with gaps for what may vary, and "#" one value in it.
    """
    yield _copy_key(sentence.literal)
    if sentence.asked == AMONG_FRIENDS:
        return
    if sentence.template:
        yield _copy_key(sentence.template)
    if sentence.mentions:
        yield _frame_key(sentence)
        yield from map(_mention_key, sentence.mentions)
    elif not sentence.is_question:
        yield from (key for key, _ in _endings(tokenise(sentence.frame)))


def _copy_key(template: str) -> str:
    return "=" + plain_wording(unfilled(template, " _ "))


def _frame_key(sentence: Sentence) -> str:
    return "~" + plain_wording(sentence.frame.replace(REDACTED, " _ "))


def _mention_key(mention: Mention) -> str:
    return f"#{mention.kind} {mention.key}"


def _endings(tokens: Sequence[str]) -> list[tuple[str, Word]]:
    """A key with a gap for each of the last two words, where looked-up facts stand: "It is in the east"."""
    words = [word for word in map(word_of, tokens) if word.lower[:1].isalnum()]
    stems = [word.lower for word in words]
    content = [at for at, word in enumerate(words) if not word.is_grammar]
    return [("~" + " ".join([*stems[:at], "_", *stems[at + 1 :]]), words[at]) for at in content[1:][-2:]]


class Generality:
    """Applies the rule to one shard's sentences, given how many customers have each key."""

    def __init__(self, counts: Counts, tokenise: Tokenise, approved: Container[int]) -> None:
        self._counts, self._tokenise, self._approved = counts, tokenise, approved
        self.is_shared = is_shared = remembering(lambda counted: counts[counted] >= SEVERAL)
        # Several customers may be called Sarah, and it is still each one's name.
        self._is_common = remembering(lambda counted: is_shared(counted) and name_class(counted) != COMMON)
        self._copies = remembering(lambda template: counts[_copy_key(template)])

    def customers(self, sentence: Sentence) -> int:
        return max(self._copies(form) for form in (sentence.literal, sentence.template) if form)

    def is_approved(self, sentence: Sentence) -> bool:
        """An approval is of the wording without the name that it greets, so it covers every copy."""
        return bool(self._approved) and wording_key(unfilled(sentence.literal)) in self._approved

    def of_customers(self, sentence: Sentence) -> Verdict:
        if sentence.frame.strip(" .!?。\n") == REDACTED and not sentence.mentions:  # the owner allowed it all
            return Verdict(sentence.literal)
        if secrets := [each.kind for each in sentence.mentions if each.kind in (SECRET, CARD)]:
            return Verdict(sentence.literal, secrets[0])
        if not sentence.mentions and sentence.is_question and self.customers(sentence) >= MANY:
            return Verdict(sentence.literal)  # the usual case, which needs no model
        tokens = self._tokenise(unfilled(sentence.literal) if sentence.mentions else sentence.frame)
        if sentence.asked == AMONG_FRIENDS and (
            sentence.mentions or any(word_of(each).is_figure for each in tokens)
        ):
            return Verdict(sentence.literal, PERSONAL)  # it was read as chat, so its values were not counted
        log_odds = odds("particular", sentence_features(tokens, sentence.asked))
        is_a_policy = log_odds < PLAIN and all(each.kind in (*FIGURES, PLACE) for each in sentence.mentions)
        # "On Sunday we open at 10" is true of no other day.
        has_slots = sentence.template and (sentence.is_question or not is_a_policy)
        template = sentence.template if has_slots else sentence.literal
        fixed = [each for each in sentence.mentions if not (has_slots and each.slot)]
        copies = self._copies(template)
        if copies >= (MANY if log_odds > SURELY_PARTICULAR else SEVERAL):
            varying = self._varying(sentence, copies, fixed, log_odds)
            if varying is not None:
                return Verdict(template, LOOKED_UP if varying else None, varying)
            if not is_a_policy:
                return Verdict(template, LOOKED_UP)
        return self._one_off(sentence, template, fixed, log_odds)

    def draft(self, sentence: Sentence) -> str:
        """A held sentence with blanks for what was looked up, if several customers got that much of it."""
        pieces = sentence.frame.split(REDACTED)
        if not 0 < len(sentence.mentions) == len(pieces) - 1 or LIST_MARKER.match(sentence.text):
            return ""
        if (customers := self._counts[_frame_key(sentence)]) < SEVERAL:
            return ""
        words = [word for word in map(word_of, self._tokenise(sentence.frame)) if word.lower[:1].isalnum()]
        is_everyday = all(word.is_grammar or word.stem in everyday() for word in words)
        if len(words) < _WORDS_A_BLANK * len(sentence.mentions) or (customers < MANY and not is_everyday):
            return ""
        slots = [each.slot or BLANK_SLOT for each in sentence.mentions]
        slots = slots if BLANK_SLOT in slots else [BLANK_SLOT] * len(slots)
        return "".join(drafted(piece, ()) + slot for piece, slot in zip(pieces, [*slots, ""], strict=True))

    def _varying(
        self, sentence: Sentence, copies: int, fixed: list[Mention], log_odds: float
    ) -> tuple[str, ...] | None:
        """The stems that differ between a sentence's copies. None if figures or details do."""
        if fixed:
            if copies >= _USUAL * self._counts[_frame_key(sentence)]:
                return ()
            is_named = all(each.kind == PLACE for each in fixed) and log_odds >= PLAIN
            return tuple(naming_stems(fixed)) if is_named else None
        if sentence.mentions or sentence.is_question or log_odds < 0:
            return ()
        endings = _endings(self._tokenise(sentence.frame))
        return tuple(
            _ENDING.sub("", word.stem) for key, word in endings if copies < _USUAL * self._counts[key]
        )

    def _one_off(self, sentence: Sentence, template: str, fixed: list[Mention], log_odds: float) -> Verdict:
        if reason := self._forbidden_kind(fixed, sentence.is_question):
            return Verdict(template, reason)
        tokens = self._tokenise(sentence.frame)
        counted = zip(map(word_of, tokens), counted_as(tokens), strict=True)
        words = {word: self._is_common(stem) for word, stem in counted if not word.is_grammar}
        one_off = OneOff(
            sentence,
            [*words],
            [word for word, is_common in words.items() if not is_common],
            fixed,
            [each for each in fixed if not self.is_shared(_mention_key(each))],
            not _PEOPLE.isdisjoint(map(str.lower, tokens)),
        )
        if one_off.quotes_a_sum:
            return Verdict(template, FIGURE)
        if ends_a_clause_with_a_name(tokens, one_off.rare_words):
            return Verdict(template, NAME)
        if reason := one_off.reason(log_odds):
            return Verdict(template, reason)
        return one_off.by_its_words(template)

    def _forbidden_kind(self, mentions: list[Mention], is_question: bool) -> str | None:
        """The kind of the first mention that holds a one-off sentence. A shop's own number does not."""
        for each in mentions:
            if each.kind in (NAME, DOCTOR):
                return NAME
            if each.kind not in (*FIGURES, PLACE) and not self.is_shared(_mention_key(each)):
                return each.kind
            # A date is one occasion's, and a figure in a question is an offer.
            if each.is_date or (is_question and each.kind in FIGURES and each.kind != DURATION):
                return FIGURE
        return None

    def of_friends(self, sentence: Sentence) -> Verdict:
        """Chat is one-off by nature, so only what names a person or tells of their troubles is held."""
        for each in sentence.mentions:
            if each.kind not in (*FIGURES, PLACE):
                return Verdict(sentence.literal, NAME if each.kind == DOCTOR else each.kind)
        tokens = self._tokenise(unfilled(sentence.literal))
        words = list(map(word_of, tokens))
        if SENSITIVE in [word.tag for word in words] and any(map(_is_a_person, words)):
            return Verdict(sentence.literal, PERSONAL)
        return Verdict(sentence.literal, None if all(self.kept_among_friends(tokens)) else RARE_WORD)

    def kept_among_friends(self, tokens: Sequence[str]) -> list[bool]:
        """Which tokens of chat stay: all but names and codes, unless several people use them ("Paris")."""
        kept = list(map(_is_plain_in_chat, tokens))
        if all(kept):
            return kept
        for at, counted in enumerate(counted_as(tokens)):
            if kept[at]:
                continue
            word = word_of(tokens[at])
            kind = name_class(word.lower)
            if kind == COMMON and word.lower.isascii():  # alone, a given name is an acquaintance's
                kept[at] = self.is_shared(counted) and "".join(tokens[at + 1 : at + 2]).istitle()
            else:
                opens_a_clause = at == 0 or not tokens[at - 1][-1].isalnum()
                kept[at] = (opens_a_clause and kind not in NAMES and not word.is_figure) or self.is_shared(
                    counted
                )
        return kept

    def kept_as_context(self, tokens: Sequence[str], usual: Container[str]) -> list[bool]:
        """The words of a customer's sentence that may stay, to find replies by.

        Of those that few customers have, only the `usual` stems stay, and only in a harmless sentence.
        """
        kept = list(map(self._is_common, counted_as(tokens)))
        words = [] if all(kept) or not usual else list(map(word_of, tokens))
        if not words or any(word.tag in (KIN, SENSITIVE) for word in words):
            return kept
        is_a_question = _QUESTION.search("".join([word.lower for word in words[-3:]]))
        if not is_a_question or any(word.lower in _OWN for word in words):
            usual = desk_words()
        return [
            stays or word.is_grammar or word.stem in usual for stays, word in zip(kept, words, strict=True)
        ]


@remembering
def _is_plain_in_chat(token: str) -> bool:
    word = word_of(token)
    if word.is_figure:
        return len(token) <= _LONGEST_PLAIN_FIGURE
    kind = name_class(word.lower)
    is_name = kind in NAMES or (kind != ORDINARY and token.istitle())
    return word.is_grammar or word.stem in everyday() or not is_name


def _is_a_person(word: Word) -> bool:
    """Japanese leaves people out, so there any word stands for one."""
    return word.tag == KIN or word.lower.partition("'")[0] in _PEOPLE or not is_latin(word.lower)
