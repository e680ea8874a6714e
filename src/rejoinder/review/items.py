"""The kinds of thing that a review lists, and their records."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from rejoinder.bot import Bot
from rejoinder.conversation import Turn
from rejoinder.engines.faq import Row
from rejoinder.privacy import Screen
from rejoinder.privacy.templates import BLANK
from rejoinder.review.drafts import draft_of
from rejoinder.review.findings import Finding, id_of
from rejoinder.review.held import HeldSentence

Record = dict[str, Any]

WORDINGS_DRAFTED = 5  # how many of a group's wordings are offered for teaching


@dataclass(kw_only=True)
class Item:
    kind: ClassVar[str]
    ignored: bool = False
    approved: bool = False

    @property
    def ids(self) -> list[str]:
        """The ids of everything that this item stands for."""
        raise NotImplementedError

    @property
    def id(self) -> str:
        return self.ids[0]

    def texts(self) -> list[str]:
        """The texts that a search looks through."""
        raise NotImplementedError

    def to_record(self, screen: Screen) -> Record:
        head = {"kind": self.kind, "id": self.id, "ids": self.ids}
        return head | self._details(screen) | {"approved": self.approved, "ignored": self.ignored}

    def _details(self, screen: Screen) -> Record:
        raise NotImplementedError


@dataclass
class Unanswered(Item):
    kind = "unanswered"
    members: list[Finding]  # the commonest first

    @property
    def ids(self) -> list[str]:
        return [each.id for each in self.members]

    @property
    def times(self) -> int:
        return sum(each.times for each in self.members)

    def texts(self) -> list[str]:
        return [each.question for each in self.members]

    def _details(self, screen: Screen) -> Record:
        questions = [
            {"id": each.id, "text": each.question, "times": each.times, "place": each.place.to_record()}
            | (_question(each.turns, screen, len(each.customers)) if place < WORDINGS_DRAFTED else {})
            for place, each in enumerate(self.members)
        ]
        return {"text": self.members[0].question, "times": self.times, "questions": questions}


@dataclass
class Flagged(Item):
    kind = "flagged"
    finding: Finding

    @property
    def ids(self) -> list[str]:
        return [self.finding.id]

    def texts(self) -> list[str]:
        return [self.finding.reply, self.finding.question]

    def _details(self, screen: Screen) -> Record:
        found = self.finding
        question = _question(found.turns, screen, len(found.customers)) | {"place": found.place.to_record()}
        return {"text": found.reply, "times": found.times, "verdict": found.verdict, "questions": [question]}


@dataclass
class Held(Item):
    kind = "held"
    sentence: HeldSentence
    asked: tuple[Turn, ...]

    @property
    def ids(self) -> list[str]:
        return [self.sentence.id]

    def texts(self) -> list[str]:
        return [self.sentence.text]

    def _details(self, screen: Screen) -> Record:
        return self.sentence.to_record() | {
            "questions": [_question(self.asked, screen)] if self.asked else []
        }


@dataclass
class Conflict(Item):
    kind = "conflict"
    rows: list[Row]

    @property
    def ids(self) -> list[str]:
        return [id_of(self.kind, self.rows[0].question, *(row.answer_key for row in self.rows))]

    def texts(self) -> list[str]:
        return [self.rows[0].question, *(row.answer for row in self.rows)]

    def _details(self, screen: Screen) -> Record:
        answers = [_answer(row) | {"file": row.file, "row": row.id} for row in self.rows]
        return {"text": self.rows[0].question, "answers": answers}


@dataclass
class Taught(Item):
    kind = "taught"
    rows: list[Row]  # with one answer

    @classmethod
    def all_of(cls, bot: Bot) -> Iterator["Taught"]:
        """The newest first."""
        by_answer = defaultdict(list)
        for row in reversed(bot.taught):
            by_answer[row.answer, row.handover].append(row)
        return map(cls, by_answer.values())

    @property
    def ids(self) -> list[str]:
        return [id_of(self.kind, self.rows[0].answer_key)]

    def texts(self) -> list[str]:
        return [self.rows[0].answer, *(row.question for row in self.rows)]

    def _details(self, screen: Screen) -> Record:
        return _answer(self.rows[0]) | {"questions": [{"text": row.question} for row in self.rows]}


def answers_for(question: str, bot: Bot, most: int) -> list[Record]:
    """What the bot has that may answer it: the FAQ's answers, and then replies from the logs."""
    found = {}
    for match in bot.faq.matches(question) if bot.faq else ():
        if (match.row.answer or match.row.handover) and match.row.answer not in bot.settings.blocked:
            found[match.row.answer] = _answer(match.row) | {"question": match.row.question}
    if question.strip() and bot.report.replies:
        suggestions = bot.reply(question, top=most).suggestions
        logged = [each for each in suggestions if each.engine != "faq" and BLANK not in each.text]
        found = dict(list(found.items())[: most - bool(logged)])
        for each in logged:
            found.setdefault(each.text, {"text": each.text, "handover": False, "question": None})
    return list(found.values())[:most]


def _answer(row: Row) -> Record:
    return {"text": row.answer, "handover": row.handover}


def _question(turns: Sequence[Turn], screen: Screen, customers: int = 1) -> Record:
    *before, asked = (turn.text for turn in turns)
    return {"text": asked, "context": before} | draft_of(turns, screen, customers)
