"""How an FAQ bot does on test questions, beside ten lines of nearest neighbour."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from rejoinder.bot import Bot
from rejoinder.bot.slots import slot_names
from rejoinder.conversation import Conversation
from rejoinder.engines.faq import Row
from rejoinder.errors import InputError
from rejoinder.evaluation.calibration import calibration_error
from rejoinder.lang import get_language
from rejoinder.logs.faq_intents import intent_key
from rejoinder.runtime import progress
from rejoinder.wording import plain_wording

BASELINE = "nearest neighbour"
_OUT_OF_SCOPE_ANSWERED = 0.1


class Question(NamedTuple):
    text: str
    answers: frozenset[str]  # in plain wording; none if it is out of scope


class Outcome(NamedTuple):
    is_in_scope: bool  # the question has an answer
    confidence: float  # in the best answer, given or not
    is_right: bool  # that answer
    is_answered: bool
    is_asked: bool = False
    is_right_offered: bool = False


@dataclass(frozen=True)
class QuestionScores:
    """The first six shares are of the questions in scope, and the first four add up to 1."""

    engine: str
    questions: int
    out_of_scope: int
    right: float
    asked: float
    wrong: float
    abstained: float
    right_offered: float  # asked, with the right question among those on offer
    accuracy: float  # of the best answer, if it always had to give one
    out_of_scope_answered: float | None
    right_at_10: float | None  # right, from the confidence that answers 10% of those out of scope
    calibration_error: float | None


def questions_of(rows: Sequence[Conversation], faq: Sequence[Row]) -> list[Question]:
    """A test row names its answer by the text or by an intent, and leaves both empty if there is none."""
    answers = {plain_wording(row.answer) for row in faq if row.answer or row.handover}
    by_intent: dict[str, set[str]] = defaultdict(set)
    for known in faq:
        by_intent[intent_key(known.intent)] |= {plain_wording(known.answer)} & answers
    questions = []
    for row in rows:
        text, *answer = (turn.text for turn in row.turns if turn.text)
        intent = intent_key(row.faq.intent) if row.faq else ""
        if intent and intent in by_intent:
            right = by_intent[intent]
        else:
            right = {plain_wording(each) for each in answer or ([""] if row.faq and row.faq.handover else [])}
            if right - answers:
                raise InputError(
                    f"{row.file}, row {row.id}: the bot has no answer or intent {''.join(answer)[:60]!r}. "
                    "Copy it from the FAQ, or leave the cell empty if the question is out of scope."
                )
        questions.append(Question(text, frozenset(right)))
    return questions


def evaluate_questions(
    bot: Bot, rows: Sequence[Conversation], min_confidence: float | None = None
) -> list[QuestionScores]:
    """The bot's scores, then the baseline's."""
    if bot.faq is None:
        raise InputError("This bot has no FAQ, so it cannot be scored on test questions.")
    faq = list(bot.faq.index)
    questions = questions_of(rows, faq)
    if not any(question.answers for question in questions):
        raise InputError("No test question has an answer or an intent. Give at least one.")
    outcomes = list(_ask_bot(questions, bot, faq, min_confidence))
    baseline = list(_ask_nearest_neighbour(questions, faq, bot.language))
    # A cosine has no natural threshold, so the baseline may answer as many out-of-scope questions as the bot.
    least = _threshold(baseline, sum(each.is_answered and not each.is_in_scope for each in outcomes))
    baseline = [outcome._replace(is_answered=outcome.confidence > least) for outcome in baseline]
    return [_scores("bot", outcomes), _scores(BASELINE, baseline)]


def _ask_bot(
    questions: Sequence[Question], bot: Bot, faq: Sequence[Row], min_confidence: float | None
) -> Iterator[Outcome]:
    # Each slot is filled with its own name, so that an answer reads as it was written.
    slots = {name: f"{{{{{name}}}}}" for row in faq for name in slot_names(row.answer)}
    wordless = {row.source for row in faq if row.handover and not row.answer}
    with progress.task("Asking the bot", len(questions)) as advance:
        for text, answers in questions:
            reply = bot.reply(text, min_confidence=min_confidence, slots=slots)
            right = [
                each
                for each in reply.candidates
                if each.text and plain_wording("" if each.source in wordless else each.text) in answers
            ]
            likeliest = max(reply.candidates, key=lambda each: each.confidence or 0, default=None)
            is_right = (likeliest if reply.abstained else reply.candidates[0]) in right
            asked, offered = (
                bool(reply.did_you_mean),
                any(each.question in reply.did_you_mean for each in right),
            )
            yield Outcome(bool(answers), reply.confidence or 0, is_right, not reply.abstained, asked, offered)
            advance(1)


def _ask_nearest_neighbour(
    questions: Sequence[Question], faq: Sequence[Row], language: str
) -> Iterator[Outcome]:
    embed, rows = get_language(language).embed, [row for row in faq if row.answer or row.handover]
    with progress.task("Building the baseline"):
        vectors = embed([row.question for row in rows])
    with progress.task("Asking the baseline", len(questions)) as advance:
        for text, answers in questions:
            cosines = vectors @ embed([text])[0]
            is_right = plain_wording(rows[cosines.argmax()].answer) in answers
            yield Outcome(bool(answers), float(cosines.max()), is_right, is_answered=True)
            advance(1)


def _threshold(outcomes: Sequence[Outcome], allowed: int) -> float:
    """The confidence that no more than `allowed` out-of-scope questions exceed."""
    ranked = sorted((each.confidence for each in outcomes if not each.is_in_scope), reverse=True)
    return ranked[allowed] if allowed < len(ranked) else -math.inf


def _scores(engine: str, outcomes: Sequence[Outcome]) -> QuestionScores:
    inner = [each for each in outcomes if each.is_in_scope]
    outer = [each for each in outcomes if not each.is_in_scope]
    least = _threshold(outcomes, int(_OUT_OF_SCOPE_ANSWERED * len(outer)))
    confidences, are_right = [each.confidence for each in outcomes], [each.is_right for each in outcomes]
    return QuestionScores(
        engine=engine,
        questions=len(inner),
        out_of_scope=len(outer),
        right=fmean(each.is_answered and each.is_right for each in inner),
        asked=fmean(each.is_asked for each in inner),
        wrong=fmean(each.is_answered and not each.is_right for each in inner),
        abstained=fmean(not (each.is_answered or each.is_asked) for each in inner),
        right_offered=fmean(each.is_right_offered for each in inner),
        accuracy=fmean(each.is_right for each in inner),
        out_of_scope_answered=fmean(each.is_answered for each in outer) if outer else None,
        right_at_10=fmean(each.is_right and each.confidence > least for each in inner) if outer else None,
        calibration_error=None if engine == BASELINE else calibration_error(confidences, are_right),
    )
