"""What a user can say about their logs. Every option left out is told from the content."""

import io
from collections.abc import Collection
from dataclasses import dataclass

from rejoinder.errors import InputError

DATE_ORDERS = ("dmy", "mdy", "ymd")
DEFAULT_SILENCE_HOURS = 6.0
_PURPOSES = ("text", "speaker", "role", "conversation", "time", "id", "reply_to", "question", "answer")


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    text_column: str | None = None
    speaker_column: str | None = None
    role_column: str | None = None
    conversation_column: str | None = None
    time_column: str | None = None
    id_column: str | None = None
    reply_to_column: str | None = None
    question_column: str | None = None
    answer_column: str | None = None
    agents: Collection[str] = ()  # roles or speakers, beyond the usual ones, that answer customers
    bots: Collection[str] = ()  # speakers whose blank messages are turns, though the log gives no roles
    date_order: str | None = None
    silence: float = DEFAULT_SILENCE_HOURS
    keep_quotes: bool = False
    two_party: bool = False
    is_faq: bool | None = None  # whether tables are the owner's own answers, or customers' conversations

    def __post_init__(self) -> None:
        for name in ("agents", "bots"):
            if isinstance(getattr(self, name), str):
                object.__setattr__(self, name, (getattr(self, name),))
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f"--date-order cannot be {self.date_order!r}. Choose dmy, mdy or ymd.")
        if not self.silence > 0:
            raise InputError(f"--silence cannot be {self.silence}. Give a number of hours above 0.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"There is no encoding {self.encoding!r}. Give one such as utf-8, cp932 or cp1252."
            ) from None

    @property
    def columns(self) -> dict[str, str]:
        """The columns that the user named, by purpose."""
        names = {purpose: getattr(self, f"{purpose}_column") for purpose in _PURPOSES}
        return {purpose: name for purpose, name in names.items() if name is not None}
