"""Labelling pairs as coherent or not (Higashinaka et al. 2014, section 3.3), and how far people agree."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rejoinder.conversation import Conversation, Exchange
from rejoinder.errors import InputError
from rejoinder.judge import DEFAULT_THRESHOLD
from rejoinder.lang import get_language
from rejoinder.lang.detect import detect_language
from rejoinder.runtime import progress
from rejoinder.study.entries import LabelDesign, Question
from rejoinder.study.statistics import cohen_kappa, mean, ratio
from rejoinder.study.store import refuse_to_replace
from rejoinder.study.study import MOST_LINKS, File, Study, check_range

if TYPE_CHECKING:
    from rejoinder.judge import Judge

Labels = dict[int, dict[str, bool]]  # question, then rater
Scores = Sequence[float | None]  # the judge's, for each question

_MOST_PAIRS = 100_000
_SCORE_BANDS = 5
_CONTEXT_TURNS = 8  # as many as the judge reads
_BATCH = 256


def create_labelling(
    path: File,
    conversations: Iterable[Conversation],
    *,
    raters: int = 2,
    items: int | None = None,
    with_context: bool = False,
    least_sure_first: bool = False,
    skip: Iterable[Exchange] = (),
    speakers: Sequence[str] = (),
    judge: "Judge | None" = None,
    lang: str | None = None,
    instructions: str | None = None,
) -> Study:
    """Each of `raters` will label the unique pairs: all, or a fixed sample of `items`, or the least sure.

    `judge`, or else the shipped one, scores each pair on just the turns that annotators will see.
    The pairs of `skip`, such as those of an earlier round, are not asked again.
    """
    refuse_to_replace(Path(path))
    check_range("raters", raters, 1, MOST_LINKS)
    if items is not None:
        check_range("items", items, 1, _MOST_PAIRS)
    questions = _unique_pairs(conversations, speakers, _CONTEXT_TURNS if with_context else 1, skip)
    if not questions:
        raise InputError(
            "The logs hold no new replies to label. `rejoinder logs` lists the speakers for --as."
        )
    if len(questions) > _MOST_PAIRS and not items:
        raise InputError(
            f"The logs hold {len(questions):,} pairs. Choose up to {_MOST_PAIRS:,} with --items."
        )
    random.Random(0).shuffle(questions)
    language = get_language(lang or detect_language(_texts(questions)) or "en").code
    questions = _scored(questions if least_sure_first else questions[:items], judge)
    if least_sure_first:
        if all(question.score is None for question in questions):
            raise InputError("The judge can score none of these pairs' language. Leave out --least-sure.")
        questions.sort(key=lambda each: 1 if each.score is None else abs(each.score - DEFAULT_THRESHOLD))
    design = LabelDesign(
        with_context=with_context,
        least_sure_first=least_sure_first,
        language=language,
        instructions=instructions,
    )
    return Study.create(path, design, questions[:items], [1] * raters)


def _unique_pairs(
    conversations: Iterable[Conversation], speakers: Sequence[str], turns: int, skip: Iterable[Exchange]
) -> list[Question]:
    """Each system's distinct pairs. Systems share a question where annotators would see the same turns."""
    skipped = {_plain((*exchange.context, exchange.reply)[-2:]) for exchange in skip}
    credited, by_shown = set(), dict[tuple[str, ...], Question]()
    for conversation in conversations:
        texts = tuple(turn.text for turn in conversation.turns)
        dialogue = f"{Path(conversation.file).name}/{conversation.id}".removeprefix("/")
        for position in conversation.reply_positions(speakers, doubtful=True):
            context, system = texts[max(position - turns, 0) : position], conversation.turns[position].speaker
            shown = _plain((*context, texts[position]))
            if not shown[-1] or shown[-2:] in skipped or (shown[-2:], system) in credited:
                continue
            credited.add((shown[-2:], system))
            if shown not in by_shown:
                by_shown[shown] = Question(context=context, replies=(texts[position],), dialogue=dialogue)
            by_shown[shown].authors[system] = 0
    return list(by_shown.values())


def _plain(turns: Sequence[str]) -> tuple[str, ...]:
    return tuple(" ".join(text.split()) for text in turns)


def _texts(questions: Iterable[Question]) -> Iterator[str]:
    return (text for question in questions for text in (question.context[-1], *question.replies))


def _scored(questions: Sequence[Question], judge: "Judge | None") -> list[Question]:
    from rejoinder.judge import judge_for

    judge = judge or judge_for(_texts(questions))
    scored, remaining = [], iter(questions)
    with progress.task("Judging the pairs", len(questions)) as advance:
        while batch := list(islice(remaining, _BATCH)):
            verdicts = judge.check_many([Exchange(each.context, each.replies[0]) for each in batch])
            for question, verdict in zip(batch, verdicts, strict=True):
                scored.append(question.model_copy(update={"score": verdict.score}))
            advance(len(batch))
    return scored


def labelled_records(study: Study) -> Iterator[dict[str, Any]]:
    """Each pair that has a label, as `rejoinder judge train` reads it."""
    for number, votes in _labels(study).items():
        question = study.questions[number]
        yield {
            "id": number + 1,
            "dialogue": question.dialogue,
            "system": next(iter(question.authors)),
            "systems": list(question.authors),
            "context": list(question.context),
            "reply": question.replies[0],
            "label": mean(votes.values()),
            "votes": votes,
        }


def _labels(study: Study) -> Labels:
    labels: Labels = defaultdict(dict)
    for answer in sorted(study.answers(), key=lambda answer: (answer.question, answer.rater)):
        labels[answer.question][answer.rater] = bool(answer.value)
    return labels


def report(study: Study, judge: "Judge | None" = None) -> dict[str, Any]:
    """With `judge`, that one is measured, and not the one that the study was made with."""
    design, labels = study.design_as(LabelDesign), _labels(study)
    scores = [question.score for question in (_scored(study.questions, judge) if judge else study.questions)]
    pairs = _annotator_pairs(labels)
    match_rate = _weighted(pairs, "match_rate")
    # The ceiling holds for the pairs that two people labelled, so the judge is measured on those.
    compared = {number: votes for number, votes in labels.items() if len(votes) > 1} or labels
    return {
        "pairs": len(study.questions),
        "labelled": len(labels),
        "with_context": design.with_context,
        "least_sure_first": design.least_sure_first,
        "kappa": _weighted(pairs, "kappa"),
        "match_rate": match_rate,
        "judge": _accuracy(compared, scores, match_rate),
        "agreement": pairs,
        "systems": _by_system(study, labels),
        "score_bands": _score_bands(labels, scores),
        "raters": _by_rater(labels, compared, scores, match_rate),
    }


def _annotator_pairs(labels: Labels) -> list[dict[str, Any]]:
    shared = defaultdict(list)
    for votes in labels.values():
        for first, second in combinations(votes, 2):
            shared[first, second].append((votes[first], votes[second]))
    return [
        {
            "raters": list(raters),
            "pairs": len(both),
            "kappa": cohen_kappa(*zip(*both, strict=True)),
            "match_rate": mean(first == second for first, second in both),
        }
        for raters, both in sorted(shared.items())
    ]


def _weighted(pairs: Sequence[dict[str, Any]], figure: str) -> float | None:
    known = [pair for pair in pairs if pair[figure] is not None]
    return ratio(sum(pair[figure] * pair["pairs"] for pair in known), sum(pair["pairs"] for pair in known))


def _accuracy(labels: Labels, scores: Scores, ceiling: float | None) -> dict[str, Any]:
    """The judge stands in for a second annotator: how often does it match a person's label?"""
    judged = [
        (score >= DEFAULT_THRESHOLD, vote)
        for number, votes in labels.items()
        if (score := scores[number]) is not None
        for vote in votes.values()
    ]
    accuracy, coherent = mean(verdict == vote for verdict, vote in judged), mean(vote for _, vote in judged)
    baseline = None if coherent is None else max(coherent, 1 - coherent)
    return {
        "labels": len(judged),
        "accuracy": accuracy,
        "relative_accuracy": ratio(accuracy, ceiling),
        "majority_baseline": baseline,
        "relative_baseline": ratio(baseline, ceiling),
    }


def _by_rater(
    labels: Labels, compared: Labels, scores: Scores, ceiling: float | None
) -> list[dict[str, Any]]:
    given: defaultdict[str, dict[int, bool]] = defaultdict(dict)
    for number, votes in labels.items():
        for rater, vote in votes.items():
            given[rater][number] = vote
    return [
        {
            "rater": rater,
            "answers": len(own),
            "coherent": sum(own.values()),
            "incoherent": len(own) - sum(own.values()),
            "judge": _accuracy(
                {number: {rater: vote} for number, vote in own.items() if number in compared}, scores, ceiling
            ),
        }
        for rater, own in sorted(given.items())
    ]


def _by_system(study: Study, labels: Labels) -> list[dict[str, Any]]:
    grouped: dict[str, list[dict[str, bool]]] = {
        system: [] for question in study.questions for system in question.authors
    }
    for number, votes in labels.items():
        for system in study.questions[number].authors:
            grouped[system].append(votes)
    return [{"system": system} | _majorities(votes) for system, votes in sorted(grouped.items())]


def _score_bands(labels: Labels, scores: Scores) -> list[dict[str, Any]]:
    bands: list[list[dict[str, bool]]] = [[] for _ in range(_SCORE_BANDS)]
    for number, votes in labels.items():
        if (score := scores[number]) is not None:
            bands[min(int(score * _SCORE_BANDS), _SCORE_BANDS - 1)].append(votes)
    return [
        {"from": band / _SCORE_BANDS, "to": (band + 1) / _SCORE_BANDS} | _majorities(votes)
        for band, votes in enumerate(bands)
    ]


def _majorities(pairs: Sequence[dict[str, bool]]) -> dict[str, Any]:
    margins = [2 * sum(votes.values()) - len(votes) for votes in pairs]
    return {
        "coherent": sum(margin > 0 for margin in margins),
        "split": margins.count(0),
        "incoherent": sum(margin < 0 for margin in margins),
    }
