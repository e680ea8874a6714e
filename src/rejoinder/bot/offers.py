"""Asking "Did you mean ...?", and reading the pick. A bot keeps no state, so it rereads its offer."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rejoinder.lang.phrases import Phrases
from rejoinder.wording import plain_wording

if TYPE_CHECKING:
    from rejoinder.engines.faq import Match

MOST_OFFERED = 3
LEAST_SHARE = 0.2  # of the likeliest question's confidence, for another to be shown beside it
_LONGEST_PICK = 60  # characters


def worth_offering(matches: Sequence["Match"], least: float) -> list["Match"]:
    """The likeliest few, if together they reach the confidence `least`."""
    leading = matches[:MOST_OFFERED]
    if sum(match.confidence for match in leading) < least:
        return []
    return [match for match in leading if match.confidence >= LEAST_SHARE * leading[0].confidence]


def offer(questions: Sequence[str], phrases: Phrases) -> str:
    lines = [" ".join(question.split()) for question in questions]
    if len(lines) == 1:
        return phrases.offer_one.format(question=lines[0])
    return "\n".join([phrases.offer_several, *(f"{number}) {line}" for number, line in enumerate(lines, 1))])


def offered_in(turn: str, phrases: Phrases) -> list[str]:
    """The questions that a turn of the bot's put on offer, even if a client has joined its lines."""
    turn, opening = turn.strip(), phrases.offer_one.format(question="")
    if turn.startswith(opening):
        return [turn.removeprefix(opening)]
    if not turn.startswith(phrases.offer_several):
        return []
    rest, gap = turn, "\n" if "\n" in turn else " "
    questions: list[str] = []
    for number in range(MOST_OFFERED, 0, -1):
        before, found, question = rest.rpartition(f"{gap}{number}) ")
        if found:
            rest = before
            questions.insert(0, question.strip())
    return questions


def picked(turn: str, offered: Sequence[str], phrases: Phrases) -> Sequence[str] | None:
    """The questions that the turn picks: one, none, or all after a bare yes. None if it is not a pick."""
    if len(turn) > _LONGEST_PICK:
        return None
    wording = plain_wording(turn)
    bare = " ".join(re.sub(phrases.padding, " ", wording).split())
    if re.fullmatch(phrases.no, bare):
        return []
    if re.fullmatch(phrases.yes, bare) or (wording and not bare):
        return offered
    bare = re.sub(f"^(?:{phrases.yes}) ", "", bare)
    for place, pattern in zip((0, 1, 2, -1), phrases.places, strict=True):
        if re.fullmatch(pattern, bare):
            return [offered[place]] if place < len(offered) else offered
    # "The one about refunds" names a question by words that only it has. "Refunds" is a new question.
    naming = [
        question for question in offered if all(word in plain_wording(question) for word in bare.split())
    ]
    return naming if bare != wording and len(naming) == 1 else None
