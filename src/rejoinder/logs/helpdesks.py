"""Tickets as the JSON exports and APIs of Zendesk, Intercom and Freshdesk give them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from rejoinder.conversation import Conversation, Role
from rejoinder.logs.fields import dig, listed, mapping, objects_at, required_objects, scalar, text_at
from rejoinder.logs.json_records import Record
from rejoinder.logs.logfile import LogFile, Place
from rejoinder.logs.mail import text_of_html, written_text
from rejoinder.logs.times import unambiguous_time
from rejoinder.logs.turns import assemble, message
from rejoinder.logs.words import role_of, truth

_SYSTEM, _NOTES = "system messages", "internal notes"

_FRESHDESK_SURVEY, _FRESHDESK_FORWARD = 6, 8  # values of a conversation's "source"
_FRESHDESK_OUTBOUND = 10  # a value of a ticket's "source"

_FRESHDESK_PAGES = (10, 30)  # conversations embedded in a ticket, and on a page of their own
_INTERCOM_MOST_PARTS = 500
_INTERCOM_INTERNAL = ("Back-office", "Tracker")  # tickets that the customer sees only if they are shared

_ZENDESK_SYSTEM_USER = "-1"
_ZENDESK_OUTSIDER, _ZENDESK_SIGNED_OUT, _ZENDESK_AUTOMATIC = "2", "3", "4"  # a comment's flags
_ZENDESK_PEOPLE = ("requester", "submitter", "assignee", "collaborator", "collaborators", "users")
_MERGE_NOTICE = re.compile(r"(This request|Requests? #\d.{0,1000}?) (was|were) closed and merged into ")
# A whole chat is one comment, of lines such as "(09:15:02 PM) Ann: Hello".
_CHAT_STAMP = re.compile(r"^\(\d\d?:\d\d:\d\d(?: ?[AP]M)?\) ", re.MULTILINE)
_CHAT_MESSAGE = re.compile(r"([^*\n][^\n]{0,79}?): (.*)", re.DOTALL)
_CHAT_VISITOR = re.compile(r"Visitor \d+|Web User \w+")


class _Entry(NamedTuple):
    time: Any
    author: str
    role: Role
    text: str


def helpdesk_of(record: Any) -> str | None:
    keys = _ticket(record).keys()
    if keys & {"conversation_parts", "ticket_parts", "ticket_attributes"}:
        return "intercom"
    if "requester_id" in keys and keys & {"conversations", "description_text", "helpdesk_ticket"}:
        return "freshdesk"
    return "zendesk" if "comments" in keys and keys & {"requester_id", "requester"} else None


def read_tickets(log: LogFile, records: Iterable[Record]) -> Iterator[Conversation | None]:
    entries_of = {"zendesk": _zendesk, "intercom": _intercom, "freshdesk": _freshdesk}[log.account.format]
    for number, (place, record) in enumerate(records, 1):
        ticket = _ticket(record)
        if ticket.get("spam") is True or ticket.get("deleted") is True or ticket.get("status") == "deleted":
            log.skip("deleted tickets and spam")
            continue
        messages = []
        for entry in _in_order(list(entries_of(log, place, ticket))):
            turn = message(entry.author or entry.role, written_text(log, entry.text), entry.role)
            if turn.text:
                messages.append(turn)
            else:
                log.skip("empty messages")
        id_ = text_at(ticket, "display_id", "id") or str(number)
        customer = text_at(ticket, "requester_id", "requester.id") or text_at(_intercom_contact(ticket), "id")
        yield assemble(log, id_, messages, place=place, customer=customer)


def _ticket(record: Any) -> dict[str, Any]:
    """A ticket's fields, taken out of the wrapper that Freshdesk's export or Zendesk's API adds."""
    fields = mapping(record)
    return fields | mapping(fields.get("helpdesk_ticket") or fields.get("ticket"))


def _in_order(entries: list[_Entry]) -> list[_Entry]:
    times = [time for entry in entries if (time := unambiguous_time(scalar(entry.time))) is not None]
    if len(times) < len(entries):
        return entries
    return [entries[position] for position in sorted(range(len(entries)), key=times.__getitem__)]


def _zendesk(log: LogFile, place: Place, ticket: dict[str, Any]) -> Iterator[_Entry]:
    customers = _zendesk_customers(ticket)
    for comment in required_objects(log, place, ticket.get("comments", []), "comments"):
        time, author = comment.get("created_at"), text_at(comment, "author_id")
        text = text_at(comment, "body", "plain_body", "html_body")
        flags = _ids(comment, "metadata.flags")
        is_customer = author in customers or bool(flags & {_ZENDESK_OUTSIDER, _ZENDESK_SIGNED_OUT})
        if truth(text_at(comment, "public")) is False:
            log.skip(_NOTES)
        elif "error" in comment:
            log.skip("tickets too large for the export to give their comments")
        elif not customers:
            log.skip("comments on a ticket with no requester")
        # A customer's own comment is not split: they could type such lines to put words in an agent's mouth.
        elif (not is_customer or text_at(comment, "via.channel").startswith("chat")) and _is_chat(text):
            yield from _zendesk_chat(log, time, text, text_at(ticket, "requester.name"))
        elif comment.get("type") == "VoiceComment":
            log.skip("records of calls")
        elif author == _ZENDESK_SYSTEM_USER or _ZENDESK_AUTOMATIC in flags or _is_merge(comment, text):
            log.skip(_SYSTEM)
        else:
            yield _Entry(time, author, "user" if is_customer else "assistant", text)


def _zendesk_customers(ticket: dict[str, Any]) -> set[str]:
    """The ids of a ticket's customers, since a comment gives only its author's id and no role."""
    requester = text_at(ticket, "requester_id", "requester.id")
    copied = _ids(ticket, "collaborator_ids") | _ids(ticket, "email_cc_ids")
    staff = _ids(ticket, "follower_ids") | {text_at(ticket, "assignee_id")}
    for key in _ZENDESK_PEOPLE:
        for person in objects_at(ticket, key):
            role = role_of(text_at(person, "role"))
            if role == "assistant" or key == "assignee":
                staff.add(text_at(person, "id"))
            elif role or key.startswith("collaborator"):
                copied.add(text_at(person, "id"))
    return {requester} | (copied - staff) if requester else set()


def _ids(record: dict[str, Any], path: str) -> set[str]:
    return set(map(scalar, listed(dig(record, path))))


def _is_merge(comment: dict[str, Any], text: str) -> bool:
    """Whether a comment is a merge notice, which bears the agent's name but quotes another customer."""
    return dig(comment, "via.source.rel") == "merge" or bool(_MERGE_NOTICE.match(text))


def _is_chat(text: str) -> bool:
    return bool(_CHAT_STAMP.match(text) or (text.startswith("Chat started") and _CHAT_STAMP.search(text)))


def _zendesk_chat(log: LogFile, time: Any, text: str, requester: str) -> Iterator[_Entry]:
    """The messages of a chat pasted into a ticket. It is skipped if no name in it is the customer's."""
    lines = [_CHAT_MESSAGE.match(line) for line in _CHAT_STAMP.split(text)[1:]]
    names = {line[1] for line in lines if line}
    customers = {name for name in names if name == requester or _CHAT_VISITOR.fullmatch(name)}
    if not customers:
        log.skip("chats that do not name their customer")
        return
    for line in lines:
        if line:
            yield _Entry(time, line[1], "user" if line[1] in customers else "assistant", line[2])
        else:
            log.skip(_SYSTEM)


def _intercom(log: LogFile, place: Place, conversation: dict[str, Any]) -> Iterator[_Entry]:
    opening = mapping(conversation.get("source") or conversation.get("conversation_message"))
    key = "conversation_parts" if "conversation_parts" in conversation else "ticket_parts"
    parts = conversation.get(key) or []
    total = dig(parts, "total_count")
    parts = parts.get(key, []) if isinstance(parts, dict) else parts
    given = len(listed(parts))
    if given == _INTERCOM_MOST_PARTS or (isinstance(total, int) and total > given):
        log.skip("the earlier parts of conversations that Intercom's API cut off")
    if description := dig(conversation, "ticket_attributes._default_description_"):
        opening = opening or {
            "body": description,
            "author": _intercom_contact(conversation) | {"type": "user"},
        }
    is_internal = conversation.get("category") in _INTERCOM_INTERNAL and not conversation.get("is_shared")
    first = [opening | {"created_at": conversation.get("created_at")}] if opening else []
    for part in [*first, *required_objects(log, place, parts, "conversation parts")]:
        body = text_at(part, "body")
        text = text_of_html(body) if body.startswith("<") else body
        if is_internal or text_at(part, "part_type").lower().startswith("note"):
            log.skip(_NOTES)
        elif part.get("redacted") is True:
            log.skip("deleted messages")
        elif not text:  # assignments, closings and the like
            log.skip(_SYSTEM)
        else:
            role = role_of(text_at(part, "author.type")) or "user"
            yield _Entry(part.get("created_at"), text_at(part, "author.name", "author.id"), role, text)


def _intercom_contact(conversation: dict[str, Any]) -> dict[str, Any]:
    return next(iter(objects_at(conversation, "contacts.contacts")), {})


def _freshdesk(log: LogFile, place: Place, ticket: dict[str, Any]) -> Iterator[_Entry]:
    """A ticket's messages, which the API calls conversations and the account export calls notes."""
    requester, responder = text_at(ticket, "requester_id"), text_at(ticket, "responder_id")
    description = _freshdesk_text(ticket, "description")
    if ticket.get("source") == _FRESHDESK_OUTBOUND:
        yield _Entry(ticket.get("created_at"), responder, "assistant", description)
    else:
        yield _Entry(ticket.get("created_at"), requester, "user", description)
    if len(listed(ticket.get("conversations"))) in _FRESHDESK_PAGES:
        log.skip("the later messages of tickets that fill a page of Freshdesk's API, if they have more")
    for item in required_objects(
        log, place, ticket.get("conversations", ticket.get("notes", [])), "conversations"
    ):
        item = mapping(item.get("note")) or item
        if truth(text_at(item, "private")) or item.get("source") == _FRESHDESK_FORWARD:
            log.skip(_NOTES)
        elif item.get("deleted") is True:
            log.skip("deleted messages")
        elif item.get("source") == _FRESHDESK_SURVEY:
            log.skip(_SYSTEM)
        else:
            # "incoming" means from outside the portal, which an agent's mail is too, so the ids come first.
            author = text_at(item, "user_id")
            is_known = author and author in (requester, responder)
            is_customer = author == requester if is_known else truth(text_at(item, "incoming"))
            role: Role = "user" if is_customer else "assistant"
            yield _Entry(item.get("created_at"), author, role, _freshdesk_text(item, "body"))


def _freshdesk_text(item: dict[str, Any], key: str) -> str:
    """A message's text, from its HTML if possible: the line breaks there mark quotes and signatures."""
    markup = scalar(item.get(key) if f"{key}_text" in item else item.get(f"{key}_html"))
    return text_of_html(markup) if markup else scalar(item.get(key) or item.get(f"{key}_text"))
