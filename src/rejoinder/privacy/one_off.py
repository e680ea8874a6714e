"""Whether a sentence that few customers were told is plainly general."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rejoinder.lang.privacy_rules import DURATION, MONEY, REDACTED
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
from rejoinder.privacy.patterns import compiled, listed, narrowed
from rejoinder.privacy.screen import FIGURES, Mention, Sentence
from rejoinder.privacy.words import (
    EITHER,
    KIN,
    SENSITIVE,
    Word,
    desk_words,
    everyday,
    is_latin,
    is_revealing,
    name_class,
    word_of,
)
from rejoinder.runtime.remembered import remembered

PERSONAL = "about one person or case"
RARE_WORD = "a word that few customers have"
FIGURE = "one customer's figures"
FEW_CUSTOMERS = "told to too few customers to be surely general"

_MOST_ECHOES = 2
_DIGITS_OF_A_PRICE = 3  # significant ones; a sum with more was worked out for someone
_WISH, _OF_ANY_WISH = compiled("WISH"), listed("OF_ANY_WISH")
_OF_A_PERSON, _DEFINITE, _ATTRIBUTE = compiled("OF_A_PERSON"), compiled("DEFINITE"), compiled("ATTRIBUTE")


class Verdict(NamedTuple):
    """What the rule makes of a sentence, before it looks at the conversation that the sentence stands in."""

    template: str
    reason: str | None = None  # why it is held, if it is
    # The rare stems that hold it. If the customer had said each, it is said with slots in their place.
    echoes: tuple[str, ...] = ()
    optional_echoes: tuple[str, ...] = ()  # those that the customer need not have said: "a steel one"
    confided: tuple[str, ...] = ()  # stems that hold it if the customer had said one, as their own affair
    is_about_a_thing: bool = False  # it gives the price or size of something that anyone could ask about


@dataclass
class OneOff:
    """A sentence with too few copies to be said for that reason, and what few customers have of it."""

    sentence: Sentence
    words: list[Word]  # all but its grammar words
    rare_words: list[Word]  # those of them that few customers have
    fixed: list[Mention]  # its mentions that no slot stands for
    rare_mentions: list[Mention]  # those of them that few customers were given
    is_to_someone: bool  # it has a "you", an "I" or the like

    @remembered
    def uncommon(self) -> list[Word]:
        """Its rare words, less those that any service desk uses."""
        return [word for word in self.rare_words if word.stem not in desk_words()]

    @remembered
    def has_figure(self) -> bool:
        return any(each.kind in FIGURES and each.kind != DURATION for each in self.rare_mentions)

    @property
    def answers_anyone(self) -> bool:
        """It answers a question that anyone could have asked."""
        is_quoted = self.has_figure and self.is_to_someone
        return self.sentence.asked == ASKED_GENERALLY and not (self.sentence.is_near_secrets or is_quoted)

    @property
    def describes_a_thing(self) -> bool:
        return self.answers_anyone and self.sentence.customer_named_a_thing and not self.describes_a_person

    @remembered
    def describes_a_person(self) -> bool:
        """As "since you're away" does, and "if you're away" does not."""
        return bool(_OF_A_PERSON.search(narrowed(self.sentence.frame.replace(REDACTED, "")).lower()))

    @property
    def is_a_personal_wish(self) -> bool:
        """As in "Good luck with the trial", unlike a bare "Good luck!" or "Hope that helps"."""
        wishes = " ".join(_WISH.findall(self.sentence.frame.lower()))
        return any(word.lower in wishes and word.stem not in _OF_ANY_WISH for word in self.rare_words)

    @property
    def quotes_a_sum(self) -> bool:
        """Whether it names a sum for one person, as a bill or an offer does. A list of prices does not."""
        sums = [re.sub(r"\D", "", each.key).strip("0") for each in self.rare_mentions if each.kind == MONEY]
        is_worked_out = max(map(len, sums), default=0) > _DIGITS_OF_A_PRICE
        if sums and (is_worked_out or self.sentence.asked == IN_A_CASE or self.describes_a_person):
            return True
        has_sum = MONEY in [each.kind for each in self.fixed]
        return has_sum and self.is_to_someone and self.sentence.asked != ASKED_GENERALLY

    @property
    def threshold(self) -> float:
        """The log odds from which it is held. The more it could give away, the surer the model must be."""
        is_near_secrets = self.sentence.is_near_secrets
        if (self.uncommon or self.has_figure) and self.describes_a_person:
            return POLICY
        if self.uncommon:
            return PLAIN if self.describes_a_thing else SURELY_PLAIN
        if self.has_figure or (self.rare_words and is_near_secrets):
            return PLAIN if self.answers_anyone else SURELY_PLAIN
        if self.fixed or is_near_secrets:
            return PLAIN
        if self.sentence.is_question and not any(word.tag in (KIN, SENSITIVE) for word in self.words):
            return LIKELY_PLAIN if self.rare_words else SURELY_PARTICULAR
        is_everyday = not self.rare_words and all(word.stem in everyday() for word in self.words)
        return LIKELY_PLAIN if is_everyday else PLAIN

    def reason(self, log_odds: float) -> str | None:
        """Why the model holds it, if it does."""
        if self.rare_words and self.is_a_personal_wish:
            return PERSONAL
        if log_odds < self.threshold:
            return None
        if self.has_figure:
            return FIGURE
        return PERSONAL if log_odds > SURELY_PARTICULAR or self.describes_a_person else FEW_CUSTOMERS

    def by_its_words(self, template: str) -> Verdict:
        """The verdict once the model has passed it: a rare word may still give its conversation away."""
        sentence, uncommon = self.sentence, self.uncommon
        alluded_to = self._words_after(_DEFINITE)  # "the flood" is known to this customer, and to no other
        unusual = [
            word
            for word in uncommon
            if sentence.is_near_secrets or word.stem not in everyday() or word.lower in alluded_to
        ]
        places = list(naming_stems([each for each in self.rare_mentions if each.kind == PLACE]))
        echoes = tuple(dict.fromkeys([*places, *(word.stem for word in unusual)]))
        is_sensitive = any(word_of(stem).tag in (KIN, SENSITIVE) for stem in places)  # "IVF" is no venue
        if len(echoes) > _MOST_ECHOES or is_sensitive or any(map(is_revealing, unusual)):
            return Verdict(template, RARE_WORD)
        is_personal = sentence.asked == IN_A_CASE or (self.is_to_someone and not sentence.is_question)
        confided = tuple(word.stem for word in uncommon if is_personal)
        confided += tuple(each.key for each in self.rare_mentions if is_personal and each.key.isdigit())
        if places or not self.describes_a_thing:
            return Verdict(template, RARE_WORD if echoes else None, echoes, (), confided)
        attributes = self._words_after(_ATTRIBUTE)  # "a steel one"
        own = tuple(word.stem for word in unusual if word.lower in attributes)[:1]
        return Verdict(
            template, RARE_WORD if echoes else None, echoes, own, confided, bool(sentence.mentions)
        )

    def _words_after(self, article: re.Pattern[str]) -> list[str]:
        return " ".join(article.findall(self.sentence.frame.lower())).replace("-", " ").split()


def ends_a_clause_with_a_name(tokens: Sequence[str], rare_words: Container[Word]) -> bool:
    """Finds a name that is also a word, by its lack of an article: "No worries summer, all done"."""
    words = [*map(word_of, tokens), word_of(".")]
    return any(
        word in rare_words
        and name_class(word.lower) == EITHER
        and is_latin(word.lower)
        and not after.lower.isalnum()
        and not (before.is_grammar and before.lower.isalpha())
        for before, word, after in zip(words, words[1:], words[2:], strict=False)
    )


def naming_stems(places: list[Mention]) -> Iterator[str]:
    """The stems that identify each place: "hilton" for the Hilton Hotel, since people drop the rest."""
    for place in places:
        stems = [word_of(token).stem for token in place.key.split()]
        yield from [stem for stem in stems if stem not in everyday()] or stems
