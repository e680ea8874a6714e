"""Tasks out to a crowd platform or a spreadsheet as CSV, and the answers back."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rejoinder.errors import InputError
from rejoinder.logs.logfile import Place, shown
from rejoinder.logs.words import plain, word_set
from rejoinder.spreadsheet import read_table, write_csv
from rejoinder.study.entries import Answer, Question
from rejoinder.study.questionnaire import Choice, Questionnaire
from rejoinder.study.rank import standings
from rejoinder.study.study import Study

ADDED = "added"
REPLACED = "replaced"
CONFLICTING = "unlike the rater's earlier answer, which stands"
_KNOWN, _BLANK, _REJECTED = "already there", "blank", "rejected on the platform"

# Mechanical Turk puts "Input." before the columns that it was given, and "Answer." before a form's fields.
_TASK_COLUMNS = ("task", "Input.task")
_WORKER_COLUMNS = ("WorkerId", "worker", "Answer.worker", "rater", "annotator", "PROLIFIC_PID")
_STATUS_COLUMN = "AssignmentStatus"
_COHERENT = word_set("yes y true coherent はい wahr vrai verdadero") | {"○", "〇", "◯"}
_INCOHERENT = word_set("no n false incoherent not_coherent いいえ falsch faux falso") | {"×"}
_WHOLE_NUMBER = re.compile(r"\+?0*(\d)(?:[.,]0*)?(?:e\+?0+|st|nd|rd|th|位)?")


class _Sheet:
    """A row is one link's view of one question, under a code that tells a worker nothing."""

    def __init__(self, study: Study) -> None:
        if study.kind == "collect":
            raise InputError(f"{study.path} is a collection, which has no tasks for CSV. Use `study serve`.")
        self.study = study
        self.questionnaires = {link.rater: Questionnaire(study, link) for link in study.links()}
        self.width = max((len(question.replies) for question in study.questions), default=1)
        self.reply_columns = self.numbered("reply")
        self.answer_columns = ["label"] if study.kind == "label" else self.numbered("rank")
        self.header = ["task", "batch", "context", *self.reply_columns, *self.answer_columns, "worker"]

    def numbered(self, name: str) -> list[str]:
        if self.study.kind == "label":
            return [name]
        return [f"{name}_{place}" for place in range(1, self.width + 1)]

    def code(self, link: str, question: int) -> str:
        return "t" + self.study.code("task", link, question)  # the letter keeps it from becoming a number

    def padded(self, cells: Sequence[object]) -> list[object]:
        return [*cells, *[None] * (self.width - len(cells))]

    def row(self, link: str, place: int, answer: Answer | None = None) -> list[object]:
        questionnaire, question = self.questionnaires[link], self.study.questions[place]
        replies = [question.replies[reply] for reply in questionnaire.reply_order(place)]
        cells = _cells(questionnaire.choice_of(answer)) if answer else []
        task = [self.code(link, place), link, _context(question), *self.padded(replies)]
        return [*task, *self.padded(cells), answer.rater if answer else None]


def write_tasks(study: Study, path: Path) -> int:
    """Write the questions that have no answer yet, and return how many."""
    sheet = _Sheet(study)
    rows = [
        sheet.row(link, questionnaire.questions[number])
        for link, questionnaire in sheet.questionnaires.items()
        for number in questionnaire.unanswered()
    ]
    write_csv(path, sheet.header, rows)
    return len(rows)


def write_answers(study: Study, path: Path) -> int:
    """The tasks' sheet filled in, and beside it what the raters were not told."""
    sheet, answers = _Sheet(study), study.answers()
    raters = standings(study, answers)

    def row(answer: Answer) -> list[object]:
        question = study.questions[answer.question]
        authors = [
            " = ".join(name for name, place in question.authors.items() if place == reply)
            for reply in sheet.questionnaires[answer.link].reply_order(answer.question)
        ]
        facts = [int(question.is_check), int(raters[answer.rater].counts)]
        return [
            *sheet.row(answer.link, answer.question, answer),
            answer.question + 1,
            *sheet.padded(authors),
            *facts,
        ]

    write_csv(
        path, [*sheet.header, "question", *sheet.numbered("system"), "check", "counted"], map(row, answers)
    )
    return len(answers)


def _context(question: Question) -> str:
    """A history as lines of A and B, ending with A because the reply is B's."""
    turns = len(question.context)
    return "\n".join(f"{'BA'[(turns - place) % 2]}: {text}" for place, text in enumerate(question.context))


def _cells(choice: Choice) -> list[int]:
    if isinstance(choice, bool):
        return [int(choice)]
    return [choice.index(place) + 1 for place in range(len(choice))]


def import_answers(
    study: Study, path: Path, *, replace: bool = False, encoding: str | None = None
) -> Counter[str]:
    """Add a sheet's answers, all or none, and count what became of its rows."""
    outcomes: Counter[str] = Counter()
    answers = list(_read(_Sheet(study), path, encoding, outcomes))
    if not answers:
        raise InputError(
            f"{path} holds no answers to import. Fill in its label or rank columns, and save it."
        )
    with study.adding() as entries:
        latest = {(answer.rater, answer.question): answer for answer in study.answers()}
        names = [*(link.rater for link in study.links()), *(rater for rater, _ in latest)]
        spellings = {name.casefold(): name for name in names}
        for answer in answers:
            rater = spellings.setdefault(answer.rater.casefold(), answer.rater)
            earlier = latest.get((rater, answer.question))
            if earlier and (earlier.value == answer.value or not replace):
                outcomes[_KNOWN if earlier.value == answer.value else CONFLICTING] += 1
                continue
            outcomes[REPLACED if earlier else ADDED] += 1
            latest[rater, answer.question] = answer.model_copy(update={"rater": rater})
            entries.append(latest[rater, answer.question])
    return outcomes


def _read(sheet: _Sheet, path: Path, encoding: str | None, outcomes: Counter[str]) -> Iterator[Answer]:
    tasks = {
        sheet.code(link, question): (questionnaire, question)
        for link, questionnaire in sheet.questionnaires.items()
        for question in questionnaire.questions
    }
    answer_columns = [(f"Answer.{name}", name) for name in sheet.answer_columns]
    known = [*_TASK_COLUMNS, *_WORKER_COLUMNS, _STATUS_COLUMN, *sheet.reply_columns, "batch", "context"]
    names_workers: dict[str, bool] = {}
    for place, row in read_table(
        path, [], [*known, *(name for pair in answer_columns for name in pair)], encoding
    ):
        for names in (_TASK_COLUMNS, answer_columns[0]):
            if not row.keys() & names:
                raise InputError(
                    f"{path}: no column {min(names, key=len)!r}. Keep the header row as it was written."
                )
        cells, worker = [_first(row, names) for names in answer_columns], _first(row, _WORKER_COLUMNS)
        if not any(cells) or plain(row.get(_STATUS_COLUMN, "")) == "rejected":
            outcomes[_REJECTED if any(cells) else _BLANK] += 1
            continue
        try:
            code = _first(row, _TASK_COLUMNS)
            if plain(code) not in tasks:
                raise InputError(
                    f"{shown(code)} is no task of {sheet.study.path}. Remove the row, or give its study."
                )
            questionnaire, question = tasks[plain(code)]
            link = questionnaire.link.rater
            if names_workers.setdefault(link, bool(worker)) != bool(worker):
                raise InputError(
                    f"only some rows of the batch {link} name a worker. Name one in all, or in none."
                )
            replies = len(sheet.study.questions[question].replies)
            choice = _label(cells[0]) if sheet.study.kind == "label" else _order(cells, replies)
        except InputError as error:
            raise InputError(f"{path}, {_where(place)}: {error} Nothing was imported.") from None
        yield questionnaire.answer_from(question, choice, unicodedata.normalize("NFC", worker) or link)


def _where(place: Place) -> str:
    return f"line {place}" if isinstance(place, int) else place


def _first(row: dict[str, str], names: Sequence[str]) -> str:
    return next(filter(None, map(row.get, names)), "")


def _number(cell: str) -> int | None:
    found = _WHOLE_NUMBER.fullmatch(unicodedata.normalize("NFKC", cell).casefold().lstrip("'"))
    return int(found[1]) if found else None


def _label(cell: str) -> bool:
    word = plain(cell) or cell
    if _number(cell) == 1 or word in _COHERENT:
        return True
    if _number(cell) == 0 or word in _INCOHERENT:
        return False
    raise InputError(f"the label is {shown(cell)}. Give 1 or yes for coherent, 0 or no for incoherent.")


def _order(cells: Sequence[str], replies: int) -> list[int]:
    ranks = [_number(cell) or 0 for cell in cells[:replies]]
    if sorted(ranks) != list(range(1, replies + 1)) or any(cells[replies:]):
        raise InputError(
            f"the ranks are {', '.join(map(shown, cells))}. Give the {replies} replies the ranks 1 (best) to "
            f"{replies}, each once."
        )
    return sorted(range(replies), key=ranks.__getitem__)
