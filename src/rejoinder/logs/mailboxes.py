"""Mail as mbox or .eml files, threaded by Message-ID, In-Reply-To and References."""

import codecs
import email
import email.policy
import io
import re
from collections.abc import Iterator
from email.message import EmailMessage
from email.utils import mktime_tz, parseaddr, parsedate_tz
from typing import cast

from rejoinder.conversation import Conversation, Turn
from rejoinder.logs.logfile import LogFile
from rejoinder.logs.mail import text_of_html, written_text
from rejoinder.logs.pool import Pieces
from rejoinder.logs.threads import Post, read_chat
from rejoinder.logs.turns import LEFT_OUT, MEDIA, left_out, message
from rejoinder.logs.words import role_of_name

_HEADERS = re.compile(rb"(?:From .*\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")
_TELLING_HEADER = re.compile(
    rb"^(message-id|mime-version|received|return-path):|^from:.*@", re.I | re.MULTILINE
)
_SEPARATOR = re.compile(rb"From \S+ .*\d\d:\d\d")
_ESCAPED_FROM = re.compile(rb"^>(>*From )")
_ID = re.compile(r"<([^<>\s]+)>")


def is_mail(log: LogFile) -> bool:
    """Whether a file starts with mail headers. Read as bytes, since each message has its own encoding."""
    with log.binary() as stream:
        opening = stream.read(1 << 16).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe\r\n")
    headers = _HEADERS.match(b"\n".join([*opening.splitlines(), b""]))
    return bool(headers and _TELLING_HEADER.search(headers[0]))


def read_mail(log: LogFile) -> Iterator[Conversation | None]:
    if log.signature.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise log.not_a_log("mail that an editor has saved as UTF-16. Give the file as it was exported.")
    for number, data in enumerate(_split(log), 1):
        # The older policy leaves headers as text, so that a malformed one stops nothing.
        headers = email.message_from_bytes(data.partition(b"\n\n")[0])
        own, *_ = *_ID.findall(str(headers["Message-ID"])), f"{log.name} {number}"
        earlier = _ID.findall(f"{headers['References']} {headers['In-Reply-To']}")
        date = parsedate_tz(str(headers["Date"]))
        time = mktime_tz(date) if date and 1970 <= date[0] < 10_000 else None
        own, *earlier = (ascii(id_)[1:-1] for id_ in (own, *earlier))  # escapes bytes that were not text
        log.pool.add(_mail_threads, log, "", (own, earlier, _turn(log, headers, data)), (time, 0))
    yield from ()


def _split(log: LogFile) -> Iterator[bytes]:
    """The messages of an mbox. The standard library's reader needs a path, so it cannot read archives."""
    lines: list[bytes] = []
    is_box = False
    with log.binary() as stream:
        for raw in io.TextIOWrapper(stream, "latin-1"):  # for its handling of line ends alone
            line = raw.encode("latin-1").removeprefix(codecs.BOM_UTF8)
            if _SEPARATOR.match(line) and (is_box or not lines):
                yield from [b"".join(lines)] * bool(lines)
                lines, is_box = [], True
            elif lines or line.strip():
                lines.append(_ESCAPED_FROM.sub(rb"\1", line) if is_box else line)
    yield from [b"".join(lines)] * bool(lines)


def _turn(log: LogFile, headers: email.message.Message, data: bytes) -> Turn:
    labels = {label.strip() for label in str(headers["X-Gmail-Labels"]).split(",")}
    if labels & {"Spam", "Draft", "Drafts"} or str(headers.get("Auto-Submitted", "no")).lower() != "no":
        return left_out(log, "automatic mail, drafts and spam")
    try:
        mail = cast(EmailMessage, email.message_from_bytes(data, policy=email.policy.default))
        body = mail.get_body(("plain", "html"))
        if body is None:
            return left_out(log, MEDIA)
        charset = body.get_content_charset("utf-8").replace("shift_jis", "cp932")
        text = cast(bytes, body.get_payload(decode=True)).decode(charset, "replace")
    except (LookupError, ValueError, AttributeError):
        return left_out(log, "mail that cannot be decoded")
    text = written_text(log, text_of_html(text) if body.get_content_subtype() == "html" else text)
    address = parseaddr(str(headers["From"]))[1].lower()
    is_ours = "Sent" in labels or role_of_name(address.partition("@")[0]) == "assistant"
    return message(address, text, "assistant" if is_ours else None) if text.strip() else LEFT_OUT


def _mail_threads(_: str, pieces: Pieces) -> Iterator[Conversation | None]:
    """Group mail into threads. It comes in order of date, so the mail that one answers is already seen."""
    threads: dict[str, str] = {}
    seen: set[str] = set()
    for log, (own, earlier, turn) in pieces:
        if own in seen:
            log.skip("repeated messages")
            continue
        thread = next(
            (threads[id_] for id_ in (own, *earlier) if id_ in threads), earlier[0] if earlier else own
        )
        threads |= dict.fromkeys((own, *earlier), thread)
        parent = next((id_ for id_ in reversed(earlier) if id_ in seen), "")
        seen.add(own)
        log.pool.add(_mail_thread, log, thread, Post(None, turn, own, parent))
    yield from ()


def _mail_thread(thread: str, pieces: Pieces) -> Iterator[Conversation | None]:
    found = list(pieces)
    return read_chat(found[0][0], thread, (post for _, post in found))
