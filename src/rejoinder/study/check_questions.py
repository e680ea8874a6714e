"""Questions with an obvious answer, which find the raters who do not read (Shin et al. 2015, section 4.2)."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence

from rejoinder.conversation import Exchange
from rejoinder.errors import InputError
from rejoinder.lang import get_language
from rejoinder.study.collect import words_of
from rejoinder.study.entries import MOST_REPLIES, Question

_FEWEST_WORDS = 5  # fewer random words may make sense by chance
_MOST_WORDS = 20
_CLOSING_MARKS = ".!?。！？"


def fit_for_checks(spare: Sequence[Exchange], count: int, language: str) -> list[Exchange]:
    """Exchanges for check questions, preferring replies of a length that a decoy can have."""
    fit = range(_FEWEST_WORDS, _MOST_WORDS + 1)
    return sorted(spare, key=lambda each: len(words_of(each.reply, language)) not in fit)[:count]


def made_checks(
    exchanges: Sequence[Exchange], questions: Sequence[Question], language: str
) -> list[Question]:
    """Each real reply among strings of random words, as many as a real question shows."""
    draws = random.Random(0)
    texts = (text for question in questions for text in (*question.context, *question.replies))
    words = sorted({word.lower() for text in texts for word in words_of(text, language)})
    if exchanges and len(words) < _FEWEST_WORDS:
        raise InputError(
            "The logs have too few words to make check questions. Give --checks 0 or --checks-from."
        )

    def decoy(exchange: Exchange) -> str:
        # Of the real reply's length and closing mark, so that only reading tells them apart.
        length = len(words_of(exchange.reply, language))
        tokens = draws.choices(words, k=min(max(length, _FEWEST_WORDS), _MOST_WORDS))
        mark = [exchange.reply[-1]] if exchange.reply.endswith(tuple(_CLOSING_MARKS)) else []
        return get_language(language).detokenise(tokens + mark)

    checks = []
    for exchange in exchanges:
        decoys = [decoy(exchange) for _ in draws.choice(questions).replies[1:]]
        checks.append(Question(context=exchange.context, replies=(exchange.reply, *decoys), set=0))
    return checks


def given_checks(labelled: Iterable[Exchange]) -> list[Question]:
    """A check for each context. Of its replies, the one with the highest label must be ranked first."""
    by_context = defaultdict(list)
    for exchange in labelled:
        by_context[exchange.context].append(exchange)
    checks = []
    for context, exchanges in by_context.items():
        exchanges.sort(key=lambda exchange: -(exchange.label or 0))
        if not (context and 2 <= len(exchanges) <= MOST_REPLIES and exchanges[0].label != exchanges[1].label):
            raise InputError(
                f"The check question with the reply {exchanges[0].reply[:40]!r} has no obvious answer. "
                f"Give 2 to {MOST_REPLIES} records with the same context, one with the highest label."
            )
        checks.append(Question(context=context, replies=tuple(each.reply for each in exchanges), set=0))
    return checks
