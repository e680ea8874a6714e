"""Ranking replies blind (Shin et al. 2015, sections 4.2 and 4.3), and that paper's Tables 1 and 2."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from pathlib import Path
from typing import Any

from rejoinder.conversation import Conversation, Exchange
from rejoinder.errors import InputError
from rejoinder.lang import get_language
from rejoinder.lang.detect import detect_language
from rejoinder.plurals import counted
from rejoinder.runtime import progress
from rejoinder.study.blinding import BlindSet
from rejoinder.study.check_questions import fit_for_checks, given_checks, made_checks
from rejoinder.study.entries import ACTUAL, MOST_REPLIES, MOST_SETS, Answer, Question, RankDesign
from rejoinder.study.statistics import bennett_s, mean, ratio, sign_test
from rejoinder.study.store import refuse_to_replace
from rejoinder.study.study import MOST_LINKS, File, Study, check_range
from rejoinder.study.systems import Responder, check_names

Ranking = dict[str, range]  # the places, from 1, that each system holds or shares

PASS_MARK = Fraction(7, 10)
_CONTEXT_TURNS = 7  # the paper's conversations have at most 8 utterances
_MOST_QUESTIONS = 10_000
_SPARES_A_CHECK = 5


def create_ranking(
    path: File,
    conversations: Iterable[Conversation],
    systems: Mapping[str, Responder],
    *,
    sets: int = 4,
    questions: int = 100,
    raters: int = 10,
    checks: int | Iterable[Exchange] = 10,
    speakers: Sequence[str] = (),
    lang: str | None = None,
    instructions: str | None = None,
) -> Study:
    """Each set has its own `questions` and `raters`, and all the checks. The defaults are the paper's.

    `checks` is how many check questions to make, or the labelled replies of one's own.
    """
    refuse_to_replace(Path(path))
    check_names([*systems, ACTUAL])
    if not 1 <= len(systems) < MOST_REPLIES:
        raise InputError(f"There are {len(systems)} systems. Give 1 to {MOST_REPLIES - 1}.")
    check_range("sets", sets, 1, MOST_SETS)
    check_range("questions", questions, 1, _MOST_QUESTIONS)
    check_range("raters", raters, 1, MOST_LINKS // sets)
    to_make, given = (checks, []) if isinstance(checks, int) else (0, given_checks(checks))
    check_range("checks", to_make, 0, _MOST_QUESTIONS)

    candidates, spare = _sample(conversations, speakers, sets * questions, to_make)
    texts = (text for exchange in candidates for text in (exchange.context[-1], exchange.reply))
    language = get_language(lang or detect_language(texts) or "en").code
    for_checks = fit_for_checks(spare, to_make, language)
    histories = [*(check.context for check in given), *(exchange.context for exchange in for_checks)]
    asked = _ask(systems, candidates, [BlindSet(histories) for _ in range(sets)], questions)
    design = RankDesign(
        systems=(*systems, ACTUAL),
        sets=sets,
        in_blind_order=True,
        language=language,
        instructions=instructions,
    )
    everything = [*asked, *given, *made_checks(for_checks, asked, language)]
    return Study.create(
        path, design, everything, [each for each in range(1, sets + 1) for _ in range(raters)]
    )


def _sample(
    conversations: Iterable[Conversation], speakers: Sequence[str], wanted: int, checks: int
) -> tuple[list[Exchange], list[Exchange]]:
    """Candidates for the questions, and others for the checks, each with a context of its own."""
    from rejoinder.evaluation import held_out_exchanges

    sample = held_out_exchanges(conversations, speakers, limit=10 * (wanted + checks))
    replies = {exchange.context[-_CONTEXT_TURNS:]: exchange.reply for exchange in sample}
    exchanges = [Exchange(context, reply) for context, reply in replies.items()]
    if len(exchanges) < wanted + checks:
        raise InputError(
            f"The logs give {counted(len(exchanges), 'different question')}, and the sets and checks need "
            f"{wanted + checks:,}. Give more logs, or lower --sets, --questions or --checks."
        )
    random.Random(0).shuffle(exchanges)
    spares = min(checks * _SPARES_A_CHECK, max(checks, (len(exchanges) - wanted) // 2))
    return exchanges[spares:], exchanges[:spares]


def _ask(
    systems: Mapping[str, Responder], candidates: Sequence[Exchange], sets: Sequence[BlindSet], size: int
) -> list[Question]:
    asked: list[Question] = []
    unanimous = 0
    with progress.task("Asking the systems", len(sets) * size) as advance:
        for exchange, place in _placed(candidates, sets, size):
            said = {name: respond(exchange.context) for name, respond in systems.items()}
            said = {name: text.strip() or "…" for name, text in (said | {ACTUAL: exchange.reply}).items()}
            replies = tuple(dict.fromkeys(said.values()))
            if len(replies) == 1:
                unanimous += 1
                continue
            authors = {name: replies.index(text) for name, text in said.items()}
            asked.append(Question(context=exchange.context, replies=replies, authors=authors, set=place + 1))
            sets[place].add(exchange)
            advance(1)
    if len(asked) < len(sets) * size:
        given_away = len(candidates) - len(asked) - unanimous
        raise InputError(
            f"Only {counted(len(asked), 'question')} could be ranked, of the {len(sets) * size:,} needed. "
            f"In {unanimous:,} every system gave the actual reply, and in {given_away:,} a history would "
            "give it away. Give more logs that the systems were not trained on, or lower --questions."
        )
    if unanimous:
        progress.announce(f"Passed over {unanimous:,} where every system gave the actual reply.")
    return sorted(asked, key=lambda question: question.set)


def _placed(
    candidates: Sequence[Exchange], sets: Sequence[BlindSet], size: int
) -> Iterator[tuple[Exchange, int]]:
    """Candidates, each with a set that has room and stays blind. Those that overlap are a last resort."""
    for may_overlap in (False, True):
        passed_over = []
        for exchange in candidates:
            fitting = (
                place
                for place, each in enumerate(sets)
                if each.size < size
                and (may_overlap or not each.overlaps(exchange))
                and each.can_order(exchange)
            )
            if (place := next(fitting, None)) is None:
                passed_over.append(exchange)
            else:
                yield exchange, place
        candidates = passed_over


@dataclass
class Standing:
    """How a rater has done so far."""

    answers: int = 0
    checks: int = 0
    checks_right: int = 0

    @property
    def counts(self) -> bool:
        return self.checks_right >= PASS_MARK * self.checks


def standings(study: Study, answers: Iterable[Answer]) -> dict[str, Standing]:
    found: defaultdict[str, Standing] = defaultdict(Standing)
    for answer in answers:
        standing = found[answer.rater]
        standing.answers += 1
        if study.questions[answer.question].is_check:
            standing.checks += 1
            standing.checks_right += _order(answer)[0] == 0
    return dict(sorted(found.items()))


def neediest_sets(study: Study, count: int) -> list[int]:
    """The sets for `count` more raters: those with the fewest links whose answers count, or still may."""
    answers = study.answers()
    raters = standings(study, answers)
    failed = {answer.link for answer in answers if not raters[answer.rater].counts}
    sizes = Counter(link.set for link in study.links() if link.rater not in failed)
    chosen = []
    for _ in range(count):
        chosen.append(min(study.sets, key=lambda each: sizes[each]))
        sizes[chosen[-1]] += 1
    return chosen


def _order(answer: Answer) -> tuple[int, ...]:
    assert isinstance(answer.value, tuple)  # Study takes no other answer into a ranking
    return answer.value


def _ranking(question: Question, answer: Answer) -> Ranking:
    """Systems that gave the same reply were shown as one, and share the places that they fill."""
    ranking: Ranking = {}
    for reply in _order(answer):
        authors = [name for name, place in question.authors.items() if place == reply]
        ranking |= dict.fromkeys(authors, range(len(ranking) + 1, len(ranking) + 1 + len(authors)))
    return ranking


def ranking_records(study: Study) -> Iterator[dict[str, Any]]:
    """Every ranking of a real question, those of raters who are left out too."""
    answers = study.answers()
    raters = standings(study, answers)
    for answer in sorted(answers, key=lambda answer: (answer.question, answer.rater)):
        if not (question := study.questions[answer.question]).is_check:
            yield {
                "question": answer.question + 1,
                "set": question.set,
                "rater": answer.rater,
                "counted": raters[answer.rater].counts,
                "context": list(question.context),
                "replies": {name: question.replies[place] for name, place in question.authors.items()},
                "ranks": {name: mean(places) for name, places in _ranking(question, answer).items()},
            }


def report(study: Study) -> dict[str, Any]:
    systems, answers = study.design_as(RankDesign).systems, study.answers()
    raters = standings(study, answers)
    by_question = defaultdict(list)
    for answer in answers:
        if raters[answer.rater].counts and not (question := study.questions[answer.question]).is_check:
            by_question[answer.question].append(_ranking(question, answer))
    rankings = [ranking for each in by_question.values() for ranking in each]
    return {
        "questions": sum(not question.is_check for question in study.questions),
        "checks": sum(question.is_check for question in study.questions),
        "ranked": len(by_question),
        "rankings": len(rankings),
        "comparisons": [_compare(a, b, list(by_question.values())) for a, b in combinations(systems, 2)],
        "ranks": [_rank_shares(name, rankings, len(systems)) for name in systems],
        "raters": [{"rater": name} | vars(each) | {"counted": each.counts} for name, each in raters.items()],
    }


def _compare(a: str, b: str, questions: Sequence[Sequence[Ranking]]) -> dict[str, Any]:
    """A row of Table 1. Each question goes to the system that most of its raters put higher."""
    votes = [
        (sum(each[a][0] < each[b][0] for each in rankings), sum(each[a][0] > each[b][0] for each in rankings))
        for rankings in questions
    ]
    wins, losses = sum(pro > con for pro, con in votes), sum(pro < con for pro, con in votes)
    return {
        "a": a,
        "b": b,
        "wins": wins,
        "ties": len(votes) - wins - losses,
        "losses": losses,
        "identical": votes.count((0, 0)),
        "p_value": sign_test(wins, losses),
        "agreement": bennett_s(votes),
    }


def _rank_shares(name: str, rankings: Sequence[Ranking], places: int) -> dict[str, Any]:
    """A row of Table 2."""
    held = [ranking[name] for ranking in rankings]
    return {
        "system": name,
        "shares": [mean((place in each) / len(each) for each in held) for place in range(1, places + 1)],
        "mean_rank": ratio(sum(sum(each) / len(each) for each in held), len(held)),
    }
