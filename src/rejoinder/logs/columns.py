"""Decides what each column of a table is for, from the user's options, the header and the first rows."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

from rejoinder.logs import column_names as names
from rejoinder.logs.column_names import Tiers, heading_key
from rejoinder.logs.logfile import LogFile
from rejoinder.logs.times import is_time_of_day
from rejoinder.logs.words import NOTES, PUBLIC, plain, role_of, role_of_name, truth

_SENTENCE = re.compile(r"[?!？！。]|(\S+ ){4}")
_LIKE_AN_ID = re.compile(
    r"(\b|_|(?<=[a-z])(?=[A-Z]))(?i:id|no|number|ref|reference|key|subject)\.?$|ID$|番号$|件名$|#"
)
_HEADINGS_SHOWN = 20


@dataclass
class Columns:
    """Positions in a row. A table has either `text`, or `question` and `answer`."""

    text: int | None = None
    question: int | None = None
    details: int | None = None  # the "input" that follows an "instruction"
    answer: int | None = None
    speaker: int | None = None
    role: int | None = None
    from_user: int | None = None
    from_assistant: int | None = None
    conversation: int | None = None
    channel: int | None = None
    time: int | None = None
    clock: int | None = None  # the time of day, where `time` holds only the date
    position: int | None = None
    id: int | None = None
    reply_to: int | None = None
    customer: int | None = None
    public: int | None = None
    private: list[int] = field(default_factory=list)
    kinds: list[int] = field(default_factory=list)

    def describe(self, header: Sequence[str]) -> str:
        used = [(purpose, at) for purpose, at in vars(self).items() if isinstance(at, int)]
        used += [("private", at) for at in self.private]
        used += [("kind", at) for at in self.kinds if at != self.role]
        return "columns: " + ", ".join(f"{purpose.replace('_', ' ')} = {header[at]}" for purpose, at in used)


class Header:
    """Finds columns by their headings. `given` has the headings that the user named, by purpose."""

    def __init__(
        self, log: LogFile, header: Sequence[str], sample: Sequence[Sequence[str]], given: dict[str, str]
    ) -> None:
        self.log, self.header, self.sample = log, header, sample
        self.keys = [heading_key(heading) for heading in header]
        self.given = {purpose: self._named(purpose, name) for purpose, name in given.items()}

    def _named(self, purpose: str, name: str) -> int | None:
        """The column that an option names. An empty name says that there is none."""
        if not name:
            return None
        if name in self.header:
            return self.header.index(name)
        if heading_key(name) and heading_key(name) in self.keys:
            return self.keys.index(heading_key(name))
        raise self.log.not_a_log(f"no column {name!r} for {_option(purpose)}. {self.listing()}")

    def pick(self, purpose: str, tiers: Iterable[Collection[str]]) -> int | None:
        """The column that the user named, or else the best known. A filled one wins over an empty one."""
        if purpose in self.given:
            return self.given[purpose]
        for tier in tiers:
            found = self.every(tier)
            found = [at for at in found if self.values(at)] or found
            if len(found) > 1 and purpose in ("text", "question", "answer", "conversation"):
                choices = " or ".join(repr(self.header[at]) for at in found)
                problem = f"the {purpose} could be in column {choices}. Choose with {_option(purpose)}."
                raise self.log.error(None, problem)
            if found:
                return found[0]
        return None

    def every(self, tier: Collection[str]) -> list[int]:
        """The columns with any of these headings, apart from those that the user gave a purpose."""
        return [at for at, key in enumerate(self.keys) if key in tier and at not in self.given.values()]

    def has(self, tiers: Tiers) -> bool:
        return any(self.every(tier) for tier in tiers)

    def values(self, at: int | None) -> set[str]:
        return set() if at is None else {row[at] for row in self.sample} - {""}

    def listing(self) -> str:
        headings = [heading[:40] for heading in self.header if heading]
        more = ", …" if len(headings) > _HEADINGS_SHOWN else ""
        return f"Its columns are: {', '.join(headings[:_HEADINGS_SHOWN])}{more}."


def choose_columns(log: LogFile, header: Sequence[str], sample: Sequence[Sequence[str]]) -> Columns:
    return _Chooser(log, header, sample, log.options.columns).choose()


class _Chooser(Header):
    def choose(self) -> Columns:
        columns = self._pairs() or self._messages()
        columns.conversation = self.pick("conversation", names.CONVERSATION)
        self._times(columns)
        self._notes(columns)
        if columns.text is not None:
            self._authors(columns)
            self._links(columns)
            if columns.conversation is None and columns.reply_to is None and "conversation" not in self.given:
                self._grouping(columns)
        customer_headings = (name for (name,) in names.CUSTOMER + names.CUSTOMER_ALSO)
        columns.customer = next((self.keys.index(key) for key in customer_headings if key in self.keys), None)
        return columns

    def _pairs(self) -> Columns | None:
        """One question and its answer a row."""
        asked_for = "question" in self.given or "answer" in self.given
        if "text" in self.given and not asked_for:
            return None
        has_authors = self.has(names.SPEAKER) or self.has(names.ROLE)
        is_messages = self.has(names.TEXT[:2]) and has_authors and not self.has(names.QUESTION[:1])
        if asked_for or (self.has(names.ANSWER) and not (is_messages and self._is_dialogue())):
            askers = (*names.QUESTION, *names.TEXT[:2], *names.ASKER, ["description"])
            question = self.pick("question", askers)
            answer = self.pick("answer", names.ANSWER + names.ANSWERER)
            if question is not None and answer is not None:
                details = self.pick("details", [["input"]]) if self.keys[question] == "instruction" else None
                return Columns(question=question, details=details, answer=answer)
            if asked_for:
                missing = _option("question" if question is None else "answer")
                raise self.log.not_a_log(
                    f"a row needs both of its halves. Give {missing} too. {self.listing()}"
                )
        # Columns such as "user" and "bot" are the two halves only if they hold sentences, and not names.
        question = self.pick("question", names.QUESTION[:1] + names.ASKER)
        answer = self.pick("answer", names.ANSWERER)
        if question is None or answer is None or self.has(names.TEXT + names.MAYBE_TEXT):
            return None
        are_words = any(
            _SENTENCE.search(value[:200]) for value in self.values(question) | self.values(answer)
        )
        return Columns(question=question, answer=answer) if are_words else None

    def _is_dialogue(self) -> bool:
        """Whether rows are single messages, although some column is called an answer."""
        if self.has(names.ROLE) or self.has(names.REPLY_TO):
            return True
        answers = [at for tier in names.ANSWER for at in self.every(tier)]
        return all(truth(value) is not None for at in answers for value in self.values(at))

    def _messages(self) -> Columns:
        is_dialogue = self.has(names.ROLE) or (self.has(names.CONVERSATION) and self.has(names.SPEAKER))
        text = self.pick("text", names.TEXT + names.MAYBE_TEXT if is_dialogue else names.TEXT)
        if text is None:
            raise self.log.not_a_log(
                "no column is known to hold the text. Name it with --text-column, or name --question-column "
                f"and --answer-column. {self.listing()}"
            )
        return Columns(text=text)

    def _times(self, columns: Columns) -> None:
        position = self.pick("position", names.POSITION)
        if "time" not in self.given and self._all_are(_is_number, position):
            columns.position = position
        time = self.pick("time", names.TIME + names.DAY + names.CLOCK)
        if time is None or ("time" not in self.given and self._all_are(_is_flag, time)):  # "sent": true
            return
        columns.time = time
        if not any(":" in value.removesuffix(" 00:00:00") for value in self.values(time)):
            clock = self.pick("clock", names.CLOCK)
            if clock != time and self._all_are(is_time_of_day, clock):
                columns.clock = clock

    def _notes(self, columns: Columns) -> None:
        columns.kinds = self.every(names.KINDS)
        # Columns of these names may instead hold a date, or the notes themselves beside each message.
        columns.public = next(
            (at for at in self.every(names.PUBLIC) if any(map(_is_flag, self.values(at)))), None
        )
        if {"input", "output"} <= set(self.keys):  # a trace is "public" if it has been shared by a link
            columns.public = None
        for at in self.every(names.PRIVATE):
            if not self.values(at) or any(map(_is_flag, self.values(at))):
                columns.private.append(at)

    def _authors(self, columns: Columns) -> None:
        columns.speaker = self.pick("speaker", names.SPEAKER)
        columns.role = self.pick("role", names.ROLE)
        if "role" not in self.given:
            self._sides(columns)
        if columns.speaker is columns.role is columns.from_user is columns.from_assistant is None:
            problem = f"no column says who wrote each message. Give --speaker-column. {self.listing()}"
            is_log = columns.conversation is not None or "text" in self.given
            raise self.log.error(None, problem) if is_log else self.log.not_a_log(problem)

    def _sides(self, columns: Columns) -> None:
        if columns.role is None:
            columns.from_user = self._flag(names.FROM_USER)
            columns.from_assistant = self._flag(names.FROM_ASSISTANT)
            if columns.from_user is columns.from_assistant is None:
                columns.role = next(filter(self._holds_both_sides, columns.kinds), None)
        elif columns.speaker is None and not any(map(role_of, self.values(columns.role))):
            columns.speaker, columns.role = columns.role, None  # parts such as "Romeo" are not sides

    def _holds_both_sides(self, at: int) -> bool:
        return set(map(role_of, self.values(at))) >= {"user", "assistant"}

    def _all_are(self, test: Callable[[str], bool], at: int | None) -> bool:
        values = self.values(at)
        return bool(values) and all(map(test, values))

    def _flag(self, tier: Sequence[str]) -> int | None:
        return next((at for at in self.every(tier) if self._all_are(_is_flag, at)), None)

    def _links(self, columns: Columns) -> None:
        reply_to, id_ = self.pick("reply_to", names.REPLY_TO), self.pick("id", names.ID)
        is_mail_header = self._all_are(_is_address, reply_to) and not self._all_are(_is_address, id_)
        if reply_to is None or is_mail_header:
            return
        if "reply_to" not in self.given and self._points_elsewhere(columns, reply_to, id_):
            return
        if id_ is not None:
            columns.id, columns.reply_to = id_, reply_to
        elif "reply_to" in self.given or columns.conversation is None:
            problem = (
                f"column {self.header[reply_to]!r} points to ids, but none holds them. Give --id-column."
            )
            raise self.log.error(None, f"{problem} {self.listing()}")

    def _points_elsewhere(self, columns: Columns, reply_to: int, id_: int | None) -> bool:
        """Whether a "parent" is a ticket's parent, which never varies within it, and not a message's."""
        if columns.conversation is None or not self.keys[reply_to].startswith("parent"):
            return False
        tickets, parents = self.values(columns.conversation), self.values(reply_to)
        pairs = {(row[columns.conversation], row[reply_to]) for row in self.sample}
        return (
            bool(parents) and len(pairs) == len(tickets) < len(self.sample) and not parents & self.values(id_)
        )

    def _grouping(self, columns: Columns) -> None:
        """Choose how to group rows when no column names a conversation, keeping customers apart."""
        columns.channel = self.pick("channel", names.CHANNEL)
        used = {at for at in vars(columns).values() if isinstance(at, int)}
        customer = self.pick("customer", names.CUSTOMER)
        has_sides = columns.role is not None or any(map(role_of_name, self.values(columns.speaker)))
        if customer is not None and has_sides and self._spans_sides(columns, customer):
            columns.channel = customer
            columns.speaker = None if columns.speaker == customer else columns.speaker
            return
        for at, heading in enumerate(self.header):
            if at in used or not _LIKE_AN_ID.search(heading) or not self._spans_sides(columns, at):
                continue
            if self.keys[at] in ("id", "no"):
                columns.conversation, columns.channel = at, None
                return
            if len(self.values(at)) > 1 and columns.channel is None:
                raise self.log.error(
                    None,
                    f"column {heading!r} may tell conversations apart. If so, give --conversation-column "
                    f'"{heading}"; if not, --conversation-column "".',
                )

    def _spans_sides(self, columns: Columns, at: int) -> bool:
        """Whether one value of a column comes with several authors, as a conversation's id does."""
        sides = (columns.role, columns.from_user, columns.from_assistant, columns.speaker)
        author = next(side for side in sides if side is not None)
        return len({(row[at], row[author]) for row in self.sample if row[at]}) > len(self.values(at))


def _option(purpose: str) -> str:
    return f"--{purpose.replace('_', '-')}-column"


def _is_number(value: str) -> bool:
    return value.replace(".", "", 1).isdecimal()


def _is_flag(value: str) -> bool:
    return truth(value) is not None or plain(value) in NOTES | PUBLIC


def _is_address(value: str) -> bool:
    return "@" in value
