"""Whether a sentence that few customers were told is plainly general."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rejoinder.lang.privacy_rules import DURATION, MONEY, REDACTED, Rule
from rejoinder.privacy.models import (
    ASKED_GENERALLY,
    IN_A_CASE,
    LIKELY_PLAIN,
    PLAIN,
    POLICY,
    SURELY_PARTICULAR,
    SURELY_PLAIN,
)
from rejoinder.privacy.passage import PLACE
from rejoinder.privacy.patterns import either, lazy, listed, narrowed, remembered
from rejoinder.privacy.screen import FIGURES, Mention, Sentence
from rejoinder.privacy.words import (
    EITHER,
    KIN,
    MATTER,
    Word,
    desk_words,
    everyday,
    is_latin,
    is_telling,
    name_class,
    word_of,
)

PERSONAL = "about one person or case"
RARE_WORD = "a word that few customers have"
FIGURE = "one customer's figures"
FEW_CUSTOMERS = "told to too few customers to be surely general"

_MOST_GUARDS = 2
_DIGITS_OF_A_PRICE = 3  # significant ones; a sum with more was worked out for someone
_WISH, _OF_ANY_WISH = lazy(either("WISH")), listed("OF_ANY_WISH")
_OF_A_PERSON, _DEFINITE, _ATTRIBUTE = (
    lazy(either(name)) for name in ("OF_A_PERSON", "DEFINITE", "ATTRIBUTE")
)


class Verdict(NamedTuple):
    """With a `reason` it is held, unless it has `guards` and the customer had said each of those stems."""

    template: str
    reason: str | None = None
    guards: tuple[str, ...] = ()
    own_words: tuple[str, ...] = ()  # guards that the customer need not have said
    confided: tuple[str, ...] = ()  # stems that hold it if the customer said one of their own affairs
    is_about_a_thing: bool = False  # it gives the price or size of something that anyone could ask about


@dataclass
class OneOff:
    sentence: Sentence
    words: list[Word]  # but for grammar words
    lone: list[Word]  # those that few customers have
    fixed: list[Mention]  # that no slot stands for
    rare: list[Mention]  # those that few customers were given
    is_to_someone: bool  # it has a "you", an "I" or the like

    @remembered
    def uncommon(self) -> list[Word]:
        return [word for word in self.lone if word.stem not in desk_words()]

    @remembered
    def has_figure(self) -> bool:
        return any(each.kind in FIGURES and each.kind != DURATION for each in self.rare)

    @property
    def is_a_fact(self) -> bool:
        """It answers a question that anyone could have asked."""
        is_quoted = self.has_figure and self.is_to_someone
        return self.sentence.asked == ASKED_GENERALLY and not (self.sentence.is_hiding or is_quoted)

    @property
    def describes_a_thing(self) -> bool:
        return self.is_a_fact and self.sentence.follows_a_thing and not self.describes_a_person

    @remembered
    def describes_a_person(self) -> bool:
        """As "since you're away" does, and "if you're away" does not."""
        return bool(_OF_A_PERSON.regex.search(narrowed(self.sentence.frame.replace(REDACTED, "")).lower()))

    @property
    def is_a_personal_wish(self) -> bool:
        """As in "Good luck with the trial", unlike a bare "Good luck!" or "Hope that helps"."""
        wishes = " ".join(_WISH.regex.findall(self.sentence.frame.lower()))
        return any(word.lower in wishes and word.stem not in _OF_ANY_WISH for word in self.lone)

    @property
    def quotes_a_sum(self) -> bool:
        """To one person, as a bill or an offer does and a list of prices does not."""
        sums = [re.sub(r"\D", "", each.key).strip("0") for each in self.rare if each.kind == MONEY]
        is_worked_out = max(map(len, sums), default=0) > _DIGITS_OF_A_PRICE
        if sums and (is_worked_out or self.sentence.asked == IN_A_CASE or self.describes_a_person):
            return True
        has_sum = MONEY in [each.kind for each in self.fixed]
        return has_sum and self.is_to_someone and self.sentence.asked != ASKED_GENERALLY

    @property
    def bar(self) -> float:
        """The log odds from which it is held. The more it could give away, the surer the model must be."""
        is_hiding = self.sentence.is_hiding
        if (self.uncommon or self.has_figure) and self.describes_a_person:
            return POLICY
        if self.uncommon:
            return PLAIN if self.describes_a_thing else SURELY_PLAIN
        if self.has_figure or (self.lone and is_hiding):
            return PLAIN if self.is_a_fact else SURELY_PLAIN
        if self.fixed or is_hiding:
            return PLAIN
        if self.sentence.is_question and not any(word.tag in (KIN, MATTER) for word in self.words):
            return LIKELY_PLAIN if self.lone else SURELY_PARTICULAR
        return PLAIN if self.lone or any(word.stem not in everyday() for word in self.words) else LIKELY_PLAIN

    def reason(self, log_odds: float) -> str | None:
        """Why the model holds it, if it does."""
        if self.lone and self.is_a_personal_wish:
            return PERSONAL
        if log_odds < self.bar:
            return None
        if self.has_figure:
            return FIGURE
        return PERSONAL if log_odds > SURELY_PARTICULAR or self.describes_a_person else FEW_CUSTOMERS

    def by_its_words(self, template: str) -> Verdict:
        """For one that the model passes. Its unusual words may still be that conversation's."""
        sentence, uncommon = self.sentence, self.uncommon
        alluded_to = self._words_after(_DEFINITE)  # "the flood" is known to this customer, and to no other
        unusual = [
            word
            for word in uncommon
            if sentence.is_hiding or word.stem not in everyday() or word.lower in alluded_to
        ]
        places = list(naming_stems([each for each in self.rare if each.kind == PLACE]))
        guards = tuple(dict.fromkeys([*places, *(word.stem for word in unusual)]))
        is_a_matter = any(word_of(stem).tag in (KIN, MATTER) for stem in places)  # "IVF" is no venue
        if len(guards) > _MOST_GUARDS or is_a_matter or any(map(is_telling, unusual)):
            return Verdict(template, RARE_WORD)
        is_personal = sentence.asked == IN_A_CASE or (self.is_to_someone and not sentence.is_question)
        confided = tuple(word.stem for word in uncommon if is_personal)
        confided += tuple(each.key for each in self.rare if is_personal and each.key.isdigit())
        if places or not self.describes_a_thing:
            return Verdict(template, RARE_WORD if guards else None, guards, (), confided)
        attributes = self._words_after(_ATTRIBUTE)  # "a steel one"
        own = tuple(word.stem for word in unusual if word.lower in attributes)[:1]
        return Verdict(
            template, RARE_WORD if guards else None, guards, own, confided, bool(sentence.mentions)
        )

    def _words_after(self, article: Rule) -> list[str]:
        return " ".join(article.regex.findall(self.sentence.frame.lower())).replace("-", " ").split()


def ends_a_clause_with_a_name(tokens: Sequence[str], lone: Container[Word]) -> bool:
    """One that is also a word, with no article or preposition to show it: "No worries summer, all done"."""
    words = [*map(word_of, tokens), word_of(".")]
    return any(
        word in lone
        and name_class(word.lower) == EITHER
        and is_latin(word.lower)
        and not after.lower.isalnum()
        and not (before.is_grammar and before.lower.isalpha())
        for before, word, after in zip(words, words[1:], words[2:], strict=False)
    )


def naming_stems(places: list[Mention]) -> Iterator[str]:
    """People say "the Hilton" for the Hilton Hotel."""
    for place in places:
        stems = [word_of(token).stem for token in place.key.split()]
        yield from [stem for stem in stems if stem not in everyday()] or stems
