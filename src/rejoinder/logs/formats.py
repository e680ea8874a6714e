"""Tells a file's format from its content, and hands it to that format's reader."""

from collections.abc import Callable, Iterator
from functools import partial

from rejoinder.conversation import Conversation
from rejoinder.logs import (
    assistants,
    chat_exports,
    chatterbot,
    dbdc,
    helpdesks,
    line,
    mailboxes,
    message_lists,
    rasa,
    rasa_project,
    slack,
    transcript,
    whatsapp,
)
from rejoinder.logs.fields import mapping
from rejoinder.logs.flat_records import parquet_records, read_flat_records
from rejoinder.logs.grids import find_separator, is_workbook
from rejoinder.logs.json_records import Record, looks_like_json, message_list, read_records
from rejoinder.logs.logfile import EMPTY, LogFile
from rejoinder.logs.tables import is_heading, program_log, read_delimited, read_workbook
from rejoinder.logs.traces import read_traces

Conversations = Iterator[Conversation | None]  # None for one that was left out, and counted

_PARQUET = b"PAR1"
# A reader whose conversations may span files yields nothing, and adds its pieces to `log.pool` instead.
_FILE_READERS: dict[str, Callable[[LogFile], Conversations]] = {
    "csv": read_delimited,
    "tsv": read_delimited,
    "xlsx": read_workbook,
    "chatterbot": chatterbot.read_chatterbot,
    "rasa-project": rasa_project.read_rasa,
    "whatsapp": whatsapp.read_whatsapp,
    "transcript": transcript.read_transcript,
    "line": line.read_line,
    "mail": mailboxes.read_mail,
}
_RECORD_READERS: dict[str, Callable[[LogFile, Iterator[Record]], Conversations]] = {
    **dict.fromkeys(("conversations", "openai", "sharegpt"), message_lists.read_message_lists),
    **dict.fromkeys(("zendesk", "intercom", "freshdesk"), helpdesks.read_tickets),
    **dict.fromkeys(("telegram", "discord", "messenger"), chat_exports.read_chats),
    "dbdc": dbdc.read_dbdc,
    **dict.fromkeys(("langfuse", "langsmith", "otel"), read_traces),
    **dict.fromkeys(("chatgpt", "claude"), assistants.read_exported_chats),
    "rasa": rasa.read_rasa,
    "slack": slack.read_slack,
}
FORMATS = sorted({*_FILE_READERS, *_RECORD_READERS, "records", "parquet"})
# Other formats, by how their files open or by the keys of their records.
_UNREAD_OPENINGS = {
    **dict.fromkeys(("<!doctype html", "<html", "<?xml"), "HTML or XML"),
    **dict.fromkeys(("begin:vcalendar", "begin:vcard"), "a calendar or an address card"),
    "webvtt": "subtitles",
    "{\\rtf": "rich text",
}
_UNREAD_KEYS = {
    ("traceId", "localEndpoint"): "Zipkin's JSON",
    ("createdDateTime", "messageType"): "Microsoft Teams' JSON",
    ("traceId", "dataType"): "Langfuse's scores",
    ("trace_id", "data_type"): "Langfuse's scores",
    ("rating", "workspace_id"): "ChatGPT's feedback",
    ("MessageList",): "Skype's JSON",
}
_MAY_BE_TABLES = ("line", "langfuse", "langsmith", "otel", "rasa")  # these are also exported as tables
_MAY_BE_FAQ = ("csv", "tsv", "xlsx", "parquet", "json", "records", "rasa-project")
_NO_FAQ = "a log in the format {!r}, and an FAQ is a table or a Rasa project. Leave out --faq."


def read_file(log: LogFile) -> Conversations:
    name = log.account.format = log.options.format or _format_of(log)
    if log.options.is_faq and name not in _MAY_BE_FAQ:
        raise log.not_a_log(_NO_FAQ.format(name))
    if log.options.format in _MAY_BE_TABLES and (container := _format_of(log)) in ("csv", "tsv", "xlsx"):
        return _FILE_READERS[container](log)
    if name in _FILE_READERS:
        return _FILE_READERS[name](log)
    if name == "discord" and chat_exports.is_discord_text(log.head):
        return chat_exports.read_discord_text(log)
    is_parquet = name == "parquet" or log.signature.startswith(_PARQUET)
    records = partial(parquet_records if is_parquet else read_records, log)
    _, first = next(records(), (0, None))
    layout = _layout_of(log, first) if name in ("json", "parquet") else name
    # A Parquet file is reported as Parquet, unless its reader needs the name of the layout.
    if name == "json" or layout not in ("records", "conversations", "sharegpt"):
        log.account.format = layout
    if layout not in _RECORD_READERS:
        return read_flat_records(log, records)
    if log.options.is_faq:
        raise log.not_a_log(_NO_FAQ.format(layout))
    if message_lists.is_bare_message(first):
        return message_lists.read_message_lists(log, [("all records", [item for _, item in records()])])
    return _RECORD_READERS[layout](log, records())


def _format_of(log: LogFile) -> str:
    """A format's name, or "json" where the records must tell which."""
    if is_workbook(log):
        return "xlsx"
    if log.signature.startswith(_PARQUET):
        return "parquet"
    if mailboxes.is_mail(log):
        return "mail"
    head = log.head
    if not head.strip():
        raise log.not_a_log(EMPTY)
    if head.count("\0") > len(head) // 10:
        raise log.not_a_log("not text. If it is UTF-16 with no byte-order mark, give --encoding utf-16-le.")
    if looks_like_json(head) or log.suffix in (".json", ".jsonl", ".ndjson"):
        return "json"
    for opening, name in _UNREAD_OPENINGS.items():
        if head.lstrip()[:20].lower().startswith(opening):
            raise log.not_a_log(f"{name}, which is not read. Export the chat as JSON or CSV.")
    if line.is_line(head):
        return "line"
    if chat_exports.is_discord_text(head):
        return "discord"
    separator, headings = find_separator(head, partial(is_heading, log))
    table = "tsv" if separator == "\t" else "csv"
    if whatsapp.is_whatsapp(head) and not (headings and log.suffix in (".csv", ".tsv")):
        return "whatsapp"
    if chatterbot.is_chatterbot(head):
        return "chatterbot"
    if log.suffix in (".csv", ".tsv"):
        return table
    if rasa_project.is_rasa(head):
        return "rasa-project"
    if log.suffix in (".yml", ".yaml"):
        return "chatterbot"
    if transcript.is_transcript(log):
        return "transcript"
    if headings:
        return table
    raise log.not_a_log("not in a log format that Rejoinder knows. If it is one, name it with --format.")


def _layout_of(log: LogFile, record: object) -> str:
    """The format of a JSON or Parquet file, by its first record. The most telling signs are tried first."""
    if record is None:
        raise log.not_a_log(EMPTY)
    messages = message_list(record)
    first = messages[0] if messages else None
    for keys, name in _UNREAD_KEYS.items():
        if mapping(record).keys() >= set(keys):
            raise log.not_a_log(f"Rejoinder does not read {name}. See the formats in docs/logs.md.")
    if exported := assistants.assistant_of(record) or chat_exports.app_of(mapping(record), messages):
        return exported
    if dbdc.is_dbdc(record, first):
        return "dbdc"
    if helpdesk := helpdesks.helpdesk_of(record):
        return helpdesk
    if log.options.columns:
        return "records"
    if slack.is_slack(record, first):
        return "slack"
    if message_lists.is_bare_message(record):
        return message_lists.format_of(record) or "records"
    if messages is None and (logged := program_log(record)):
        return logged
    if messages == [] and "text" not in mapping(record):
        return "conversations" if "turns" in mapping(record) else "openai"
    return message_lists.format_of(first) or "records"
