"""Tables of the owner's own questions and answers, which are kept exactly as written."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from rejoinder.conversation import Conversation, FaqMark
from rejoinder.logs.column_names import heading_key
from rejoinder.logs.faq_columns import QUESTION_LISTS, FaqColumns, faq_columns
from rejoinder.logs.faq_intents import Answer, faq_row
from rejoinder.logs.faq_or_tickets import judge_table
from rejoinder.logs.grids import Row
from rejoinder.logs.logfile import LogFile, Place, shown
from rejoinder.logs.payloads import LOGGED_OBJECT
from rejoinder.logs.rows import cell
from rejoinder.logs.turns import check_length, clean
from rejoinder.logs.words import NOTES, PUBLIC, plain, truth, word_set
from rejoinder.messages import without_reasoning

_LIVE = PUBLIC | word_set(
    "published publish live active approved enabled visible final 公開中 公開済 公開済み 有効"
)
_NOT_LIVE = NOTES | word_set(
    "draft unpublished archived hidden inactive disabled deleted 下書き 下書 未公開 草稿 アーカイブ 無効"
)
_HANDOVER = word_set("handover handoff escalate human 有人対応 有人")


def read_faq(
    log: LogFile, header: Sequence[str], opening: Sequence[Row], rest: Iterable[Row]
) -> Iterator[Conversation] | None:
    """The table's rows as an FAQ's, or None if it is a log. That is decided once, from the opening rows."""
    sample, doubt = [cells for _, cells in opening], ""
    if log.options.is_faq is False or not (columns := faq_columns(log, header, sample)):
        if log.options.is_faq:
            raise log.not_a_log(
                "an FAQ needs questions with answers or intents. Give --question-column and --answer-column. "
                f"Its columns are: {', '.join(map(shown, header[:20]))}."
            )
        return None
    if not log.options.is_faq and columns.question is not None and columns.answer is not None:
        pairs = [(row[columns.question], row[columns.answer]) for row in sample]
        if any(LOGGED_OBJECT.match(answer) or without_reasoning(answer) != answer for _, answer in pairs):
            return None  # a model's output, as it was logged
        is_tickets, doubt = judge_table(log.name, pairs, [header[at] for at in columns.customer])
        if is_tickets:
            log.note("taken for customers' conversations, by its wording")
            return None
    log.account.kind = None if doubt else "faq"
    log.note(f"may be an FAQ or customers' conversations: {doubt}" if doubt else "taken for an FAQ")
    log.note(columns.describe(header))
    return _Reader(log, header, columns, sample, doubt).read(chain(opening, rest))


class _Reader:
    def __init__(
        self,
        log: LogFile,
        header: Sequence[str],
        columns: FaqColumns,
        sample: list[Sequence[str]],
        doubt: str,
    ) -> None:
        def known(at: int, words: frozenset[str] = frozenset()) -> bool:
            """Whether a column holds yes, no or one of `words`, and not just dates or remarks."""
            return any(truth(row[at]) is not None or plain(row[at]) in words for row in sample if row[at])

        self.log, self.header, self.doubt = log, header, doubt
        self.columns = replace(
            columns,
            hidden=[at for at in columns.hidden if known(at, _NOT_LIVE)],
            shown=[at for at in columns.shown if known(at, _LIVE | _NOT_LIVE)],
        )
        self.live_statuses = [at for at in columns.status if known(at, _LIVE)]

    def read(self, rows: Iterable[Row]) -> Iterator[Conversation]:
        log, columns = self.log, self.columns
        for number, (place, row) in enumerate(rows, 1):
            check_length(log, place, row)
            questions, intent = self._questions(row), clean(cell(row, columns.intent))
            answer = Answer(clean(cell(row, columns.answer)), self._hands_over(place, row))
            if status := self._unpublished(row):
                log.skip(f"rows marked {status}")
                if columns.question is None:
                    log.intents.add_answer(log.account, intent, Answer(""))
                continue
            has_answer = bool(answer.text or answer.handover)
            if intent and has_answer and (columns.question is None or not log.intents.has_answer(intent)):
                log.intents.add_answer(log.account, intent, answer)
            elif not questions:
                log.skip("rows without a question")
            is_meant_blank = not answer.text and (answer.handover or columns.intent is not None)
            text = None if is_meant_blank else answer.text
            mark = FaqMark(intent, answer.handover, self.doubt)
            for question in questions:
                if has_answer or not intent:
                    yield faq_row(log.account, str(number), question, text, mark)
                else:
                    log.intents.add_question(log.account, str(number), question, intent, self.doubt)

    def _questions(self, row: Sequence[str]) -> list[str]:
        at = self.columns.question
        is_list = at is not None and heading_key(self.header[at]) in QUESTION_LISTS
        first = cell(row, at).splitlines() if is_list else [cell(row, at)]
        others = (
            line for at in self.columns.alternatives for line in row[at].replace("|", "\n").splitlines()
        )
        return list(dict.fromkeys(filter(None, map(clean, chain(first, others)))))

    def _unpublished(self, row: Sequence[str]) -> str | None:
        """How the row is marked, if it is not for customers."""
        columns = self.columns
        for at in (*columns.status, *columns.action):
            status = plain(row[at])
            is_live = status in _LIVE or truth(row[at])
            if status in _NOT_LIVE or (row[at] and at in self.live_statuses and not is_live):
                return shown(row[at].lower())
        for at in columns.hidden:
            if truth(row[at]) or plain(row[at]) in _NOT_LIVE:
                return shown(self.header[at].lower())
        for at in columns.shown:
            if not (truth(row[at]) or plain(row[at]) in _LIVE):
                return f"not {shown(self.header[at].lower())}"
        return None

    def _hands_over(self, place: Place, row: Sequence[str]) -> bool:
        for at in self.columns.handover:
            if row[at] and truth(row[at]) is None and plain(row[at]) not in _HANDOVER:
                problem = f"column {self.header[at]!r} holds {shown(row[at])}. Make it yes or no."
                raise self.log.error(place, problem)
        return any(truth(row[at]) for at in self.columns.handover) or any(
            plain(row[at]) in _HANDOVER for at in (*self.columns.handover, *self.columns.action)
        )
