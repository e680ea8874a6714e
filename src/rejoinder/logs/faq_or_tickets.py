"""Whether a table of questions and answers is the owner's FAQ, or a dump of customers' tickets.

An FAQ's answers are said to anyone as they stand, so a wrong guess would leak. A linear model over words
(`recipes/faq_or_tickets.py`) says how much each row reads like one customer's case.
"""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain, pairwise
from pathlib import Path, PurePath
from typing import Any

import orjson

from rejoinder.logs.mail import quotes_mail

MODEL_FILE = Path(__file__).with_name("faq_or_tickets.json")
_LONGEST = 600  # characters read of a cell
# Words where the script has spaces, and elsewhere single characters.
_TOKEN = re.compile(r"[\w.+-]+@\w|[a-z']+|\d+|\S", re.ASCII)
_LONG_NUMBER, _ADDRESS = "00000", "a@b"
_FAQ_NAME = re.compile(r"faq|q&a|よくある", re.IGNORECASE)


def features(answer: str) -> set[str]:
    tokens = _tokens(answer)
    return {*tokens, *map(" ".join, pairwise(["^", *tokens, "$"]))}


def _tokens(text: str) -> list[str]:
    folded = unicodedata.normalize("NFKC", text[:_LONGEST]).lower().replace("’", "'")
    return [
        _LONG_NUMBER[: len(token)] if token.isdigit() else _ADDRESS if "@" in token[1:] else token
        for token in _TOKEN.findall(folded)
    ]


def personal_answers(pairs: Sequence[tuple[str, str]], model: dict[str, Any]) -> dict[str, float]:
    """For each different answer, the probability that it is part of one customer's case."""
    questions = defaultdict(set)
    for question, answer in pairs:
        questions[answer].add(question)

    def probability(answer: str) -> float:
        # A question with a long number or an address is private too, since "Did you mean ...?" shows it.
        if all({_LONG_NUMBER, _ADDRESS} & set(_tokens(question)) for question in questions[answer]):
            return 1
        found = sorted(features(answer))
        log_odds = model["bias"] + sum(model["weights"].get(name, 0) for name in found) / len(found) ** 0.5
        # An answer that serves several questions is a stock answer.
        return 1 / (1 + math.exp(-log_odds)) if len(questions[answer]) == 1 else 0

    return {answer: probability(answer) for answer in questions}


def judge_table(
    file: str, pairs: Sequence[tuple[str, str]], customer_columns: Sequence[str]
) -> tuple[bool, str]:
    """Whether a table is surely tickets, and if not, any reason to doubt that it is an FAQ."""
    model = _shipped()
    answers = personal_answers([pair for pair in pairs if all(pair)], model)
    personal = [
        answer for answer in sorted(answers, key=lambda each: -answers[each]) if answers[answer] > 0.5
    ]
    share = sum(answers.values()) / len(answers) if personal else 0
    if share >= model["tickets_from"] and len(personal) > 1 and not _FAQ_NAME.search(PurePath(file).name):
        return True, ""
    if share >= model["doubt_from"]:
        example = " ".join(personal[0].split())[:80]
        return (
            False,
            f"{len(personal):,} of {len(answers):,} answers seem meant for one customer, as {example!r}",
        )
    if any(map(quotes_mail, chain.from_iterable(pairs))):
        return False, "it has quoted mail"
    return False, f"it has the column {customer_columns[0]!r}" if customer_columns else ""


@cache
def _shipped() -> dict[str, Any]:
    return orjson.loads(MODEL_FILE.read_bytes())
