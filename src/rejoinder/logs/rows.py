"""Turns one row of a table into a message: who wrote it, on which side, and whether the customer saw it."""

import html
import re
from collections.abc import Sequence
from decimal import Decimal

from rejoinder.conversation import Role, Turn
from rejoinder.logs.chat_exports import DISCORD_NOTICE
from rejoinder.logs.column_names import heading_key
from rejoinder.logs.columns import Columns
from rejoinder.logs.fields import decoded
from rejoinder.logs.logfile import LogFile, Place, shown
from rejoinder.logs.mail import written_text
from rejoinder.logs.payloads import LOGGED_OBJECT, messages_in
from rejoinder.logs.turns import LEFT_OUT, UNNAMED, clean, left_out, message
from rejoinder.logs.words import (
    NOTES,
    PUBLIC,
    SYSTEM,
    plain,
    role_of,
    role_of_name,
    truth,
    why_not_a_turn,
)
from rejoinder.messages import read_messages, without_reasoning

# These mark a note in any column, and in brackets or before a colon at the start of its text.
_NOTE_MARKS = {
    *(
        "internal note",
        "internal comment",
        "private note",
        "private comment",
        "internal_note",
        "private_note",
    ),
    *("社内メモ", "内部メモ", "社内コメント", "非公開メモ", "プライベートメモ"),
}
_NOTE_OPENING = re.compile(r"[\[【(（]([^\]】)）]{2,20})[\]】)）]|([^:：]{2,20})[:：]")
_COMPLETION = re.compile(r"""chatcmpl-|["']choices["']:|^(ChatCompletion|AIMessage)""")
_NO_ID = {"", "nan", "null", "none", "n/a", "\\n"}
_NUMERIC_ID = re.compile(r"\d{1,30}\.0+|(?P<digits>\d(?:[.,]\d{1,30})?)E\+?(?P<power>\d\d?)")
_REDDIT_KIND = re.compile(r"^t[13]_")
_ADDRESSEES = re.compile(r"^(?:@\w+\s+)+")
_AGENT_INITIALS = re.compile(r"(?<=\s)(?:\^\w{1,12}|[-*/~][A-Z]{2,3})$")


class RowReader:
    def __init__(
        self, log: LogFile, header: Sequence[str], columns: Columns, sample: Sequence[Sequence[str]]
    ) -> None:
        self.log, self.header, self.columns = log, header, columns
        self.agents = {plain(agent) for agent in log.options.agents}
        self.bots = self.agents.union(map(plain, log.options.bots))
        author = columns.speaker if columns.role is None else columns.role
        authors = [cell(row, author) for row in sample]
        sides = set(map(role_of, authors)) - {None}
        # Dialogue corpora call the bot "system", and help desks their notices.
        system_rows = sum(plain(name) in SYSTEM for name in authors)
        self.system_is_bot = "assistant" not in sides and not self.agents and 4 * system_rows >= len(authors)
        # Where only one side is ever marked, a blank means the other.
        self.blank_role: Role | None = None
        if len(sides) == 1:
            self.blank_role = "user" if "assistant" in sides else "assistant"
        link = "" if columns.reply_to is None else heading_key(header[columns.reply_to])
        self.are_tweets = "tweet" in link or "status" in link
        self.kinds = [at for at in (*columns.kinds, author) if at is not None]
        keys = [heading_key(heading) for heading in header]
        self.tool_calls = [at for at, key in enumerate(keys) if key in ("toolcalls", "functioncall")]
        self.is_discord = keys[:4] == ["authorid", "author", "date", "content"]
        # One customer may paste JSON, but a column that is mostly JSON was written by a program.
        self.object_columns = {
            at
            for at in (columns.text, columns.question, columns.answer)
            if 2 * sum(bool(LOGGED_OBJECT.match(cell(row, at))) for row in sample)
            > sum(bool(cell(row, at)) for row in sample)
        }

    def message(self, place: Place, row: Sequence[str]) -> Turn:
        """A row that is no part of the dialogue is counted, and comes back as LEFT_OUT."""
        text = cell(row, self.columns.text)
        if reason := self._kind_left_out(row):
            return left_out(self.log, reason)
        if not text and not self._is_assistants(row):  # a blank reply is a turn, and a failure
            return left_out(self.log, "rows without text")
        role = self._role(place, row)
        if self._is_private(place, row, role):
            return left_out(self.log, "internal notes")
        if reason := self._placeholder(text):
            return left_out(self.log, reason)
        words = self._words(place, row, self.columns.text, role)
        return LEFT_OUT if words is None else message(self._speaker(place, row, role), words, role)

    def pair(self, place: Place, row: Sequence[str]) -> list[Turn]:
        # Only notes are left out, since an FAQ's type may well be "System" or "Notification".
        if any(plain(row[at]) in NOTES for at in self.kinds) or self._is_private(place, row, None):
            self.log.skip("internal notes")
            return []
        columns = self.columns
        question = "\n".join(
            self._words(place, row, at, "user") or "" for at in (columns.question, columns.details)
        )
        answer = self._words(place, row, columns.answer, "assistant")
        if not question.strip() and (columns.conversation is None or not answer):
            self.log.skip("rows without a question")
            return []
        turns = [message("user", question, "user")]
        return turns if answer is None else [*turns, message("assistant", answer, "assistant")]

    def _words(self, place: Place, row: Sequence[str], at: int | None, role: Role | None) -> str | None:
        """A cell's text, or that of the message logged in it. None for a tool call."""
        text = cell(row, at)
        if not text and role != "user" and any(row[at] not in ("", "[]", "null") for at in self.tool_calls):
            self.log.skip("tool calls and results")
            return None
        if not LOGGED_OBJECT.match(text):
            text = text if role == "user" else without_reasoning(text)  # before its tags pass for HTML
            return self._tweet(text, role) if self.are_tweets else written_text(self.log, text)
        side = "user" if role == "user" else "assistant"
        value = decoded(text)
        is_logged = at in self.object_columns or (role != "user" and _COMPLETION.search(text[:300]))
        found = (
            [] if isinstance(value, str) else messages_in(value, side) if is_logged else read_messages(value)
        )
        found = [each for each in found if each.role == side or role is None]
        if found and found[-1].calls_tool and not found[-1].text.strip():
            self.log.skip("tool calls and results")
            return None
        if not found and is_logged:
            raise self.log.error(
                place,
                f"column {self.header[at or 0]!r} holds {shown(text)}, in which no message was found. "
                "Export each message's text, or the whole of the API's JSON.",
            )
        return found[-1].text if found else text

    def _is_assistants(self, row: Sequence[str]) -> bool:
        """Whether a row is surely the assistant's. Unlike `_role`, this lets a footer's odd cells pass."""
        author, speaker = cell(row, self.columns.role), cell(row, self.columns.speaker)
        return (
            "assistant" in (role_of(author), role_of_name(speaker))
            or truth(cell(row, self.columns.from_assistant)) is True
            or truth(cell(row, self.columns.from_user)) is False
            or not self.bots.isdisjoint((plain(author), plain(speaker)))
        )

    def id(self, place: Place, row: Sequence[str], at: int | None) -> str:
        """An id as it was before a spreadsheet or a data frame took it for a number."""
        value = cell(row, at)
        if value.isascii() and value.isdigit():
            return value
        if value.lower() in _NO_ID:
            return ""
        if number := _NUMERIC_ID.fullmatch(value):
            if number["power"] and int(number["power"]) >= max(11, len(number["digits"]) - 1):
                problem = f"a spreadsheet has rounded the id {shown(value)}. Export again, with ids as text."
                raise self.log.error(place, problem)
            return str(int(Decimal(value.replace(",", "."))))
        return _REDDIT_KIND.sub("", clean(value))

    def _speaker(self, place: Place, row: Sequence[str], role: Role | None) -> str:
        name = cell(row, self.columns.speaker) or cell(row, self.columns.role) or role
        if not name:
            self.log.note(f"messages with no speaker are given to {UNNAMED}")
            return UNNAMED
        # A data frame writes the author's id 7 as 7.0.
        return self.id(place, row, self.columns.speaker) if name.endswith(".0") else name

    def _kind_left_out(self, row: Sequence[str]) -> str | None:
        if _is_marked_as_note(row, self.columns.text):
            return "internal notes"
        for at in self.kinds:
            reason = why_not_a_turn(row[at])
            if reason and not (self.system_is_bot and plain(row[at]) in SYSTEM and at == self.kinds[-1]):
                return reason
        return None

    def _is_private(self, place: Place, row: Sequence[str], role: Role | None) -> bool:
        def hides(at: int, hiding_value: bool) -> bool:
            word = plain(row[at])
            return word in NOTES or (word not in PUBLIC and self._truth(place, row, at) == hiding_value)

        public = self.columns.public
        if any(row[at] and hides(at, True) for at in self.columns.private):
            return True
        # A blank under "public" is an unticked box, except that customers write no internal notes.
        return public is not None and (hides(public, False) if row[public] else role != "user")

    def _truth(self, place: Place, row: Sequence[str], at: int) -> bool:
        value = truth(row[at]) if row[at] else False
        if value is None:
            raise self.log.error(
                place, f"column {self.header[at]!r} holds {shown(row[at])}. Make it true or false."
            )
        return value

    def _role(self, place: Place, row: Sequence[str]) -> Role | None:
        columns = self.columns
        if columns.from_user is not None:
            return "user" if self._truth(place, row, columns.from_user) else "assistant"
        if columns.from_assistant is not None:
            return "assistant" if self._truth(place, row, columns.from_assistant) else "user"
        if columns.role is None:
            return None
        value = row[columns.role]
        if not value:
            return self.blank_role
        if plain(value) in self.agents or plain(value) in SYSTEM:
            return "assistant"
        role = role_of(value) or ("user" if self.agents else None)
        if role is None:
            raise self.log.error(
                place,
                f"is the role {shown(value)} an agent's or a customer's? Give --agent for each role "
                "that answers customers, and other unknown roles will count as customers. "
                'To use no roles, give --role-column "".',
            )
        return role

    def _placeholder(self, text: str) -> str | None:
        if text in ("[deleted]", "[removed]"):
            return "deleted messages"
        if self.is_discord and DISCORD_NOTICE.fullmatch(text):
            return "system messages"
        return "retweets" if self.are_tweets and text.startswith("RT @") else None

    def _tweet(self, text: str, role: Role | None) -> str:
        """Twitter escapes HTML and starts a reply with the handles that it goes to."""
        text = _ADDRESSEES.sub("", html.unescape(text) + " ").strip()
        if role == "assistant" and not self.log.options.keep_quotes:
            text, signatures = _AGENT_INITIALS.subn("", text)
            self.log.skip("signatures", signatures)
        return text


def _is_marked_as_note(row: Sequence[str], text_at: int | None) -> bool:
    if opening := _NOTE_OPENING.match(cell(row, text_at)):
        mark = (opening[1] or opening[2]).lower()
        if mark in _NOTE_MARKS or (opening[1] and mark in ("internal", "private", "社内", "非公開")):
            return True
    return any(
        len(value) < 20 and value.lower() in _NOTE_MARKS for at, value in enumerate(row) if at != text_at
    )


def cell(row: Sequence[str], at: int | None) -> str:
    return "" if at is None else row[at]
