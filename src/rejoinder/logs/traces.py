"""From a trace's spans to what its user asked and was told. All else is background, or is left out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from rejoinder.conversation import Conversation, Turn
from rejoinder.logs.fields import decoded
from rejoinder.logs.json_records import Record
from rejoinder.logs.logfile import LogFile
from rejoinder.logs.pool import Pieces
from rejoinder.logs.request_logs import Request, add_request
from rejoinder.logs.spans import Span, read_spans
from rejoinder.logs.turns import turns_of
from rejoinder.messages import Message

_TOOL_DEFINITION = '{"type": "function", "function"'  # Langfuse lists the tools on offer as tool messages


def read_traces(log: LogFile, records: Iterable[Record]) -> Iterator[Conversation | None]:
    has_words = False
    for place, record in records:
        for span in read_spans(log.account.format, record):
            has_words = has_words or any(each.text for each in [*span.asked, *(span.said or ())])
            log.pool.add(_trace, log, span.trace or f"{log.name} {place}", (place, span), (span.start, 0))
    # In a folder, another file may hold the rest of these traces.
    if not has_words and log.named:
        raise log.not_a_log(
            "traces, but no span holds a message. Export them with their inputs and outputs, and see that "
            "the tracer records those (in OpenTelemetry: OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT)."
        )
    yield from ()


def _trace(_: str, pieces: Pieces) -> Iterator[Conversation | None]:
    found = list(pieces)
    log, (place, first) = found[0]
    spans = _own_steps([span for _log, (_place, span) in found])
    session = next((span.session for span in spans if span.session), "")
    user = next((span.user for span in spans if span.user), "")
    shown = _shown_to_user(spans)
    if not shown:
        log.skip("traces with no question and reply in words")
    for span in shown:
        steps = [each for each in spans if len(shown) == 1 or span.start <= each.start <= span.end]
        turns = _turns(log, span, steps, user)
        chat = session or (first.trace if len(shown) > 1 else "")
        add_request(log, Request(first.trace or str(place), place, turns, chat, user, span.start or None))
    yield from ()


def _own_steps(found: Sequence[Span]) -> list[Span]:
    """Each span once, with its events, but none that ran inside a tool or a check. In order of ending."""
    spans: dict[str, Span] = {}
    for span in sorted(found, key=lambda span: span.kind == "event"):
        known = spans.get(span.id)
        if span.kind == "event":
            known = known or span._replace(kind="model", asked=[], said=None)
            spans[span.id] = known._replace(asked=known.asked + span.asked, said=known.said or span.said)
        elif not (known and known.said):
            spans[span.id] = span
    own = [span for span in spans.values() if not {"tool", "aside"} & {up.kind for up in _above(span, spans)}]
    own = [span if span.parent in spans else span._replace(parent="") for span in own]
    return sorted(own, key=lambda span: (span.end, not span.parent, -span.start))


def _above(span: Span, spans: dict[str, Span]) -> Iterator[Span]:
    seen = {""}
    while span.parent in spans and span.parent not in seen:
        seen.add(span.parent)
        yield (span := spans[span.parent])


def _shown_to_user(spans: Sequence[Span]) -> list[Span]:
    """The outermost step that was asked and answered in words, since inner ones route, draft and check."""
    tiers = [
        [span for span in spans if span.kind == "trace"],
        [span for span in spans if span.kind in ("", "agent") and not span.parent],
        [span for span in spans if span.kind == "agent"],
    ]
    for tier in tiers:
        if whole := [span for span in tier if _question(span) and _reply(span)]:
            return [span for span in whole if (span.name, span.parent) == (whole[-1].name, whole[-1].parent)]
    outer = next((span for tier in tiers for span in tier if _question(span)), None)
    models = [span for span in spans if span.kind == "model" and (outer or _question(span))]
    answering = [span for span in models if _reply(span)]
    answering = answering or [span for span in spans if not span.kind and _question(span) and _reply(span)]
    # Prefer the call with the longest history: a later call that writes the chat's title has a short one.
    last = max(reversed(answering), key=_claim, default=models[-1] if models else outer)
    if last is None or last.said == [] or (last.said and last.said[-1].text and not _reply(last)):
        return []
    # A prompt template rewords the question, so the outer step has the user's own words.
    is_templated = outer and _question(outer) != _question(last)
    return [last._replace(asked=outer.asked) if outer and is_templated else last]


def _claim(span: Span) -> tuple[bool, int]:
    """Ranks a model's calls by how likely each is to have written the reply."""
    is_final = not any(each.calls_tool for each in span.said or ())
    return is_final, sum(each.role == "user" for each in span.asked)


def _question(span: Span) -> str:
    return next((each.text.strip() for each in reversed(span.asked) if each.role == "user"), "")


def _reply(span: Span) -> str:
    """What a span said to the user. Empty for structured output, which is meant for a program."""
    text = next(
        (each.text for each in reversed(span.said or ()) if each.text.strip() and each.role != "tool"), ""
    )
    is_reply = text and span.said and span.said[-1].role == "assistant" and isinstance(decoded(text), str)
    return text.strip() if is_reply else ""


def _turns(log: LogFile, shown: Span, steps: Sequence[Span], user: str) -> list[Turn]:
    models = sorted((span for span in steps if span.kind == "model"), key=lambda span: span.start)
    writers = {_reply(span): span for span in models}
    writer = writers.get(_reply(shown))
    said = [each for each in shown.said or () if each.role != "system"] or [Message("assistant")]
    asked = shown.asked
    # An outer step often holds only the latest question, and the model's call the history before it.
    is_same_question = writer is not None and _question(writer) == _question(shown)
    if writer and is_same_question and _has_replies(writer.asked) and not _has_replies(asked):
        asked = writer.asked
    # A graph's output is its whole state, the question included.
    messages = list(said) if any(each.role == "user" for each in said) else asked + said
    start = max((at for at, each in enumerate(messages) if each.role == "user"), default=0)
    inner = (writer or models[-1]).asked if models else []
    if not any(each.background for each in messages[start:]):  # take the tool traffic from inner steps
        since = max((at for at, each in enumerate(inner) if each.role == "user"), default=0)
        traffic = [Message("tool", background=each.background) for each in inner[since:] if each.background]
        messages[start + 1 : start + 1] = [
            each for span in steps if span.kind == "tool" for each in span.said or ()
        ] or traffic
    if not any(each.role == "system" for each in messages):
        messages[:0] = prompts = [each for each in inner if each.role == "system"]
        start += len(prompts)
    own = shown.id or next((span.id for span in reversed(steps) if span.id and not span.parent), "")
    turns = []
    for at, each in enumerate(messages):
        if any(item.text.startswith(_TOOL_DEFINITION) for item in each.background):
            continue
        source = writers.get(each.text.strip()) if each.text.strip() else None
        for turn in turns_of(log, each, user):
            is_traced = turn.role == "assistant" and (at > start or source)
            span = source.id if source else own
            turns.append(replace(turn, trace=shown.trace or None, span=span or None) if is_traced else turn)
    return turns


def _has_replies(messages: Sequence[Message]) -> bool:
    """Whether the assistant spoke before the user's last turn."""
    roles = [each.role for each in messages if each.text]
    return "assistant" in roles and "user" in roles[roles.index("assistant") :]
