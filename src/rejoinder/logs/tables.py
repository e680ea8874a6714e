"""Tables with one message a row, or one question and its answer a row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from rejoinder.conversation import Conversation
from rejoinder.logs import line, rasa
from rejoinder.logs.column_names import KNOWN, heading_key
from rejoinder.logs.columns import choose_columns
from rejoinder.logs.faq_columns import FAQ_HEADINGS
from rejoinder.logs.faq_tables import read_faq
from rejoinder.logs.grids import Row, Table, delimited_table, workbook_tables
from rejoinder.logs.logfile import EMPTY, LogFile, NotALogError, Place, shown
from rejoinder.logs.message_lists import is_request, read_message_lists
from rejoinder.logs.rows import RowReader, cell
from rejoinder.logs.spans import trace_format
from rejoinder.logs.store import Entry, stored
from rejoinder.logs.threads import read_threads
from rejoinder.logs.times import Calendar, Timestamps, with_clock
from rejoinder.logs.traces import read_traces
from rejoinder.logs.turns import assemble, split_at_silences

_SAMPLE_ROWS = 1000
_NO_TIME = (None, None, None)


def is_heading(log: LogFile, cell: str) -> bool:
    """Whether a cell is a known heading, or one that the user named."""
    key = heading_key(cell)
    named = map(heading_key, log.options.columns.values())
    return key in KNOWN or key in FAQ_HEADINGS or (bool(key) and key in named)


def read_delimited(log: LogFile) -> Iterator[Conversation | None]:
    return read_table(log, delimited_table(log, partial(is_heading, log)))


def read_workbook(log: LogFile) -> Iterator[Conversation | None]:
    """Every sheet that holds a log. Ids carry the sheet's name from the second such sheet on."""
    refusals: list[NotALogError] = []
    sheets_read = 0
    for table in workbook_tables(log, partial(is_heading, log)):
        try:
            for found in read_table(log, table):
                yield replace(found, id=f"{table.sheet}/{found.id}") if found and sheets_read else found
            sheets_read += 1
        except NotALogError as refusal:
            refusals.append(refusal)
            log.note(f"sheet {table.sheet}: {refusal.reason}")
    if not sheets_read:
        raise refusals[0] if refusals else log.not_a_log(EMPTY)
    log.skip("sheets that are not logs", len(refusals))


def program_log(record: object) -> str | None:
    """The format of a record or a row, if it is a span, an event or a request rather than a message."""
    return trace_format(record) or (
        "rasa" if rasa.is_rasa(record) else "openai" if is_request(record) else None
    )


def read_table(log: LogFile, table: Table) -> Iterator[Conversation | None]:
    opening = list(islice(table.rows, _SAMPLE_ROWS))
    if (faq := read_faq(log, table.header, opening, table.rows)) is not None:
        yield from faq
        return
    sample = [cells for _, cells in opening]
    rows = chain(opening, table.rows)
    if set(table.header) >= set(line.ACCOUNT_COLUMNS) and not log.options.columns:
        yield from line.read_account_chat(log, table._replace(rows=rows))
        return
    first = dict(zip(table.header, sample[0], strict=True)) if sample else {}
    if not log.options.columns and log.account.format != "records" and (name := program_log(first)):
        log.account.format = name
        read = {"rasa": rasa.read_rasa, "openai": read_message_lists}.get(name, read_traces)
        yield from read(log, ((place, dict(zip(table.header, row, strict=True))) for place, row in rows))
        return
    columns = choose_columns(log, table.header, sample)
    reader = RowReader(log, table.header, columns, sample)
    log.note(columns.describe(table.header))
    if columns.text is None and columns.conversation is None:
        log.account.kind = "tickets"
        for number, (place, row) in enumerate(rows, 1):
            if pair := reader.pair(place, row):
                yield assemble(log, str(number), pair, place=place, customer=cell(row, columns.customer))
        return
    calendar = Calendar(log)
    with stored(log, _entries(reader, rows, calendar), calendar) as store:
        if columns.reply_to is not None:
            yield from read_threads(log, store)
        elif columns.conversation is not None:
            for id_, timed in store.conversations():
                turns = [turn for _, turn in timed]
                yield assemble(log, id_ or "(no id)", turns, customer=store.customer_of(id_))
        else:
            for channel, timed in store.conversations():
                customer = channel if columns.channel == columns.customer else ""
                for found in split_at_silences(log, channel, timed):
                    yield found and replace(found, customer=customer)


def _entries(reader: RowReader, rows: Iterable[Row], calendar: Calendar) -> Iterator[Entry]:
    log, columns = reader.log, reader.columns
    grouping = columns.channel if columns.conversation is None else columns.conversation
    group = ""
    for place, row in rows:
        turns = reader.pair(place, row) if columns.text is None else [reader.message(place, row)]
        has_text = any(turn.speaker for turn in turns)
        own_group = reader.id(place, row, grouping)
        if has_text and group and not own_group and columns.reply_to is None:
            log.note("rows without a conversation id belong to the row above, as merged cells do")
        group = own_group if own_group or columns.reply_to is not None else group
        id_, link = reader.id(place, row, columns.id), reader.id(place, row, columns.reply_to)
        # A message that was left out still links the replies below it to the thread above.
        if has_text or id_:
            position = _position(reader, place, row)
            dmy, mdy, ymd = _time(reader, place, row, calendar) or _NO_TIME
            for half, turn in enumerate(turns):
                # On an agent's row, a "user id" may be the agent's.
                customer = cell(row, columns.customer) if turn.role == "user" else ""
                said = turn.speaker, turn.text, turn.role
                yield Entry(place, group, id_, link, *said, half, position, dmy, mdy, ymd, customer)


def _time(reader: RowReader, place: Place, row: Sequence[str], calendar: Calendar) -> Timestamps | None:
    text = cell(row, reader.columns.time)
    if not text:
        return None
    timestamps = calendar.read(place, with_clock(text, cell(row, reader.columns.clock)))
    if timestamps is None:
        reader.log.note("a time without a date orders nothing: such rows keep the file's order")
    return timestamps


def _position(reader: RowReader, place: Place, row: Sequence[str]) -> float | None:
    at = reader.columns.position
    if at is None or reader.columns.conversation is None:
        return None
    try:
        return float(row[at])
    except ValueError:
        problem = f"column {reader.header[at]!r} holds {shown(row[at])}, not a turn's number. Mend it."
        raise reader.log.error(place, problem) from None
