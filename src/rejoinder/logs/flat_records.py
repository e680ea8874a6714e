"""Records of JSON or Parquet that are really a table: ConvoKit's utterances, tweets, a bot's own log."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from rejoinder.conversation import Conversation
from rejoinder.logs import column_names
from rejoinder.logs.column_names import heading_key
from rejoinder.logs.faq_columns import QUESTION_LISTS
from rejoinder.logs.fields import required_objects, scalar, text_at
from rejoinder.logs.grids import Table
from rejoinder.logs.json_records import Record, message_list
from rejoinder.logs.logfile import LogFile, Place
from rejoinder.logs.message_lists import text_of
from rejoinder.logs.tables import is_heading, read_table
from rejoinder.logs.tweets import plain_records
from rejoinder.messages import read_messages
from rejoinder.runtime.extras import needing_extra

_OTHER_FIELDS_KEPT = 30
_TEXT_FIELDS = {name for tier in column_names.TEXT + column_names.ANSWER for name in tier}
_CONVERSATION_IDS = (
    "conversation_id",
    "dialogue_id",
    "ticket_id",
    "session_id",
    "thread_id",
    "chat_id",
    "id",
)


def read_flat_records(log: LogFile, records: Callable[[], Iterator[Record]]) -> Iterator[Conversation | None]:
    """Takes two passes, since a field such as "private" may first appear in the last record."""
    fields: dict[str, None] = {}
    for _, row in _rows(log, records()):
        if not row.keys() <= fields.keys():
            for name in row:
                if name not in fields and (
                    len(fields) < _OTHER_FIELDS_KEPT or is_heading(log, name) or name == "tool_calls"
                ):
                    fields[name] = None
    header = list(fields)
    rows = ((place, [row.get(name, "") for name in header]) for place, row in _rows(log, records()))
    return read_table(log, Table(header, rows))


def parquet_records(log: LogFile) -> Iterator[Record]:
    with needing_extra("parquet", f"{log.name}: reading Parquet"):
        import polars as pl

    try:
        batches = pl.scan_parquet(log.contents(), glob=False).collect_batches(chunk_size=10_000)
        rows = (row for batch in batches for row in _times_as_text(batch).iter_rows(named=True))
        for number, row in enumerate(rows, 1):
            yield f"row {number}", row
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise log.error(None, f"not a Parquet file that can be read ({cause}). Export it again.") from error


def _times_as_text(batch: Any) -> Any:
    import polars as pl
    import polars.selectors as selectors

    return batch.with_columns(
        (selectors.datetime() | selectors.date() | selectors.time() | selectors.decimal()).cast(pl.String),
        selectors.float().fill_nan(None),
    )


def _rows(log: LogFile, records: Iterator[Record]) -> Iterator[tuple[Place, dict[str, str]]]:
    nested = None
    for number, (place, record) in enumerate(records, 1):
        messages = message_list(record)
        if nested is None:
            nested = bool(messages and isinstance(messages[0], dict))
            if not nested and not isinstance(record, dict):
                raise log.not_a_log(
                    "JSON, but not conversations or messages. See the formats in docs/logs.md."
                )
        if nested:
            id_ = text_at(record, *_CONVERSATION_IDS) or str(number)
            for item in required_objects(log, place, messages, "messages"):
                yield place, {"conversation_id": id_} | _flattened(item)
        elif isinstance(record, dict):
            for plain in plain_records(record):
                yield place, _flattened(plain)
        else:
            raise log.error(place, "not an object, as the records before it are. Mend or remove it.")


def _flattened(record: dict[str, Any]) -> dict[str, str]:
    """Fields of an inner object are named as in "author.name"."""
    row: dict[str, str] = {}
    for name, value in record.items():
        if isinstance(value, dict) and heading_key(name) in _TEXT_FIELDS and read_messages(value):
            row[name] = json.dumps(value, default=str)  # a completion, which the row's reader opens
        elif isinstance(value, dict):
            row |= {f"{name}.{key}": scalar(inner).strip() for key, inner in value.items()}
        elif isinstance(value, list):
            if heading_key(name) in _TEXT_FIELDS:
                row[name] = text_of(value).strip()
            elif name == "tool_calls" and value:
                row[name] = str(len(value))
            elif heading_key(name) in QUESTION_LISTS:
                row[name] = "\n".join(" ".join(scalar(each).split()) for each in value)
        else:
            row[name] = scalar(value).strip()
    return row
