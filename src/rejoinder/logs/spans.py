"""Spans as Langfuse, LangSmith, OpenTelemetry and OpenInference (Phoenix) write them, in one shape."""

import base64
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rejoinder.logs.fields import decoded, dig, listed, mapping, objects_at, scalar, text_at
from rejoinder.logs.payloads import messages_in
from rejoinder.logs.times import unambiguous_time
from rejoinder.logs.words import plain
from rejoinder.messages import Message, read_message, read_messages

_KINDS = {
    **dict.fromkeys(
        ("llm", "generation", "chat", "completion", "text_completion", "generate_content"), "model"
    ),
    **dict.fromkeys(("agent", "invoke_agent", "workflow", "invoke_workflow"), "agent"),
    **dict.fromkeys(("tool", "execute_tool", "retriever", "retrieval"), "tool"),
    **dict.fromkeys(
        ("embedding", "embeddings", "reranker", "guardrail", "evaluator", "prompt", "parser"), "aside"
    ),
}
_OTLP_KEYS = ("resourceSpans", "resource_spans", "batches", "resourceLogs")
_OTLP_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs")
_ATTRIBUTE = re.compile(
    r"(attributes\.)?(gen_ai\.|openinference\.|llm\.(input|output)_messages)|context\.(trace|span)_id"
)
_BASE64_ID = re.compile(r"[A-Za-z0-9+/]{22}==|[A-Za-z0-9+/]{11}=")
# The attributes that hold a span's input and output, in each convention. The first that is given wins.
_INPUTS, _OUTPUTS = zip(
    ("gen_ai.input.messages", "gen_ai.output.messages"),
    ("llm.input_messages", "llm.output_messages"),  # OpenInference
    ("gen_ai.prompt", "gen_ai.completion"),  # earlier versions, and OpenLLMetry
    ("ai.prompt.messages", "ai.response.text"),  # Vercel's AI SDK
    ("input.value", "output.value"),
    ("traceloop.entity.input", "traceloop.entity.output"),
    ("langfuse.observation.input", "langfuse.observation.output"),
    ("gen_ai.tool.call.arguments", "gen_ai.tool.call.result"),
    ("gcp.vertex.agent.llm_request", "gcp.vertex.agent.llm_response"),  # Google's ADK
    ("gcp.vertex.agent.tool_call_args", "gcp.vertex.agent.tool_response"),
    strict=True,
)
_KIND_FIELDS = (
    *("openinference.span.kind", "gen_ai.operation.name", "langfuse.observation.type", "llm.request.type"),
    "traceloop.span.kind",
)
_SESSIONS = (
    *("gen_ai.conversation.id", "session.id", "langfuse.session.id"),
    *(
        f"{place}.{name}_id"
        for place in ("metadata", "traceloop.association.properties")
        for name in ("session", "thread", "conversation")
    ),
)
_USERS = ("user.id", "enduser.id", "metadata.user_id", "traceloop.association.properties.user_id")


class Span(NamedTuple):
    trace: str
    id: str
    parent: str
    kind: str  # trace (Langfuse's summary of one), agent, model, tool, aside, event, or "" for any other step
    name: str
    session: str
    user: str
    start: float
    end: float
    asked: list[Message]
    said: list[Message] | None  # empty if the output is of no known shape, and None if there is none


def trace_format(record: Any) -> str | None:
    fields = mapping(record)
    keys = set(map(plain, map(str, fields)))
    if keys >= {"runtype", "inputs"}:
        return "langsmith"
    observations = objects_at(fields, "observations")
    if keys >= {"trace", "observations"} or any(each.get("traceId") for each in observations):
        return "langfuse"
    is_span = "attributes" in keys and (keys & {"spanid", "traceid"} or dig(fields, "context.span_id"))
    is_export = keys >= {"spans", "processes"} or _resources(fields)
    if is_span or is_export or any(_ATTRIBUTE.match(str(key)) for key in fields):
        return "otel"
    is_trace = "bookmarked" in keys or ("public" in keys and keys & {"sessionid", "timestamp"})
    has_both = keys >= {"input", "output"} and (is_trace or keys >= {"id", "traceid", "type"})
    return "langfuse" if has_both or keys & {"htmlpath", "parentobservationid"} else None


def read_spans(format_: str, record: Any) -> Iterator[Span]:
    read = _langfuse if format_ == "langfuse" else _langsmith if format_ == "langsmith" else _opentelemetry
    return read(mapping(record))


def _langfuse(record: dict[str, Any]) -> Iterator[Span]:
    """A trace, with or without its observations, or one observation. The SDK spells keys in snake case."""
    fields = {plain(str(key)): value for key, value in (record | mapping(record.get("trace"))).items()}
    trace, own = text_at(fields, "traceid"), text_at(fields, "id")
    attributes = _nested(mapping(dig(fields, "metadata.attributes")))
    yield _span(
        (trace or own, own if trace else "", fields.get("parentobservationid")),
        fields.get("type") if trace else "trace",
        fields.get("name"),
        (dig(fields, "starttime", "timestamp"), fields.get("endtime")),
        (dig(fields, "sessionid", *_SESSIONS), dig(fields, "userid", *_USERS)),
        [fields.get("input"), *(dig(attributes, path) for path in _INPUTS)],
        [fields.get("output"), *(dig(attributes, path) for path in _OUTPUTS)],
    )
    for observation in objects_at(fields, "observations"):  # a page of traces gives only their ids
        yield from _langfuse({"traceId": own} | observation)


def _langsmith(run: dict[str, Any], trace: Any = None) -> Iterator[Span]:
    """A LangSmith run as spans. Its conversation is in the metadata: `session_id` is its project."""
    trace = run.get("trace_id") or trace or run.get("id")
    extra = mapping(decoded(run.get("extra"))) or run
    yield _span(
        (trace, run.get("id"), run.get("parent_run_id")),
        run.get("run_type"),
        run.get("name"),
        (run.get("start_time"), run.get("end_time")),
        (dig(extra, *_SESSIONS) or run.get("thread_id"), dig(extra, *_USERS)),
        [run.get("inputs")],
        [run.get("outputs")],
    )
    for child in objects_at(run, "child_runs"):
        yield from _langsmith(child, trace)


def _resources(record: dict[str, Any]) -> list[dict[str, Any]]:
    found = objects_at(record, *_OTLP_KEYS, "trace.resourceSpans")
    return [resource for resource in found if resource.keys() & _OTLP_SCOPES]


def _opentelemetry(record: dict[str, Any]) -> Iterator[Span]:
    """OTLP's or Jaeger's JSON, a span as an SDK or Phoenix prints it, a data frame's row, or attributes."""
    resources = _resources(record)
    scopes = [scope for resource in resources for scope in objects_at(resource, *_OTLP_SCOPES)]
    items = [item for scope in scopes for item in objects_at(scope, "spans", "logRecords")]
    if "processes" in record:
        items = [_from_jaeger(span) for span in objects_at(record, "spans")]
    return map(_otel_span, items if resources or items else [record])


def _otel_span(item: dict[str, Any]) -> Span:
    """An OpenTelemetry span, or a log record, which becomes an event of the span that it names."""
    span = mapping(_nested({key: value for key, value in item.items() if key not in ("events", "body")}))
    attributes = _attributes(span.get("attributes", span))
    asked, said, details = _in_events([item] if "body" in item else listed(decoded(item.get("events"))))
    attributes["gen_ai"] = mapping(attributes.get("gen_ai")) | details
    kind = "event" if "body" in item else dig(attributes, *_KIND_FIELDS) or span.get("span_kind")
    if not kind and (asked or dig(attributes, "gen_ai.request.model")):
        kind = "llm"
    trace = dig(span, "traceId", "trace_id", "context.trace_id")
    own = dig(span, "spanId", "span_id", "context.span_id")
    parent = dig(span, "parentSpanId", "parent_span_id", "parent_id")
    start = dig(span, "startTimeUnixNano", "timeUnixNano", "start_time")
    found = _span(
        tuple(map(_hexadecimal, (trace, own, parent))),
        kind,
        span.get("name"),
        (start, dig(span, "endTimeUnixNano", "end_time")),
        (dig(attributes, *_SESSIONS), dig(attributes, *_USERS)),
        [_with_parts(asked), *(_with_parts(dig(attributes, path)) for path in _INPUTS)],
        [said[:1] or None, *(_with_parts(dig(attributes, path), "assistant") for path in _OUTPUTS)],
    )
    if prompt := decoded(dig(attributes, "gen_ai.system_instructions")):
        found.asked.insert(0, read_message({"role": "system", "content": prompt}))
    return found


def _in_events(events: list[Any]) -> tuple[list[Any], list[Any], dict[str, Any]]:
    """The messages sent, the choices returned, and any further `gen_ai` attributes."""
    asked, said = [], []
    details: dict[str, Any] = {}
    for event in map(mapping, events):
        fields = _attributes(event.get("attributes")) | _attributes(_otlp_value(event.get("body")))
        name = text_at(event, "eventName", "name") or text_at(fields, "event.name")
        if name == "gen_ai.choice":
            said.append(dig(fields, "message") or {})
        elif role := re.fullmatch(r"gen_ai\.(\w+)\.message", name):
            asked.append({"role": role[1]} | fields)
        else:
            details |= mapping(fields.get("gen_ai"))
    return asked, said, details


def _from_jaeger(span: dict[str, Any]) -> dict[str, Any]:
    start, duration = (time if type(time) is int else 0 for time in map(span.get, ("startTime", "duration")))
    return {
        "trace_id": span.get("traceID"),
        "span_id": span.get("spanID"),
        "parent_id": next((each.get("spanID") for each in objects_at(span, "references")), None),
        "name": span.get("operationName"),
        "start_time": start,
        "end_time": start + duration,
        "attributes": {text_at(tag, "key"): dig(tag, "value") for tag in objects_at(span, "tags")},
    }


def _attributes(value: Any) -> dict[str, Any]:
    value = decoded(value)
    if isinstance(value, list):
        value = {text_at(pair, "key"): _otlp_value(pair.get("value")) for pair in map(mapping, value)}
    return mapping(_nested(value))


def _nested(value: Any) -> Any:
    """Undo the flattening of attributes: {"a.0.b": 1} is {"a": [{"b": 1}]}, whatever else "a" has."""
    if not isinstance(value, dict):
        return [_nested(item) for item in value] if isinstance(value, list) else value
    branches: dict[str, dict[str, Any]] = {}
    leaves = {}
    for key, inner in value.items():
        head, dot, rest = str(key).partition(".")
        if dot or isinstance(inner, dict):
            branches.setdefault(head, {}).update({rest: inner} if dot else inner)
        else:
            leaves[head] = inner
    fields = {key: _nested(inner) for key, inner in (leaves | branches).items()}
    places = [key for key in branches if key.isdecimal() and len(key) < 9]
    return [fields[key] for key in sorted(places, key=int)] if places else fields


def _otlp_value(value: Any) -> Any:
    """A plain value, from the object in which OTLP wraps it to name its type."""
    kind, inner = next(iter(mapping(value).items()), ("", None))
    if kind.startswith("array"):
        return [_otlp_value(item) for item in listed(dig(inner, "values"))]
    return _attributes(dig(inner, "values")) if kind.startswith("kvlist") else inner


def _hexadecimal(id_: Any) -> str:
    """An id as tracing tools show it. Tempo exports it in base 64, and Python's SDK with "0x"."""
    text = scalar(id_)
    return base64.b64decode(text).hex() if _BASE64_ID.fullmatch(text) else text.removeprefix("0x")


def _with_parts(messages: Any, role: str = "user") -> Any:
    """Messages with their lists of parts decoded, which an attribute can hold only as JSON text."""
    messages = decoded(messages) if isinstance(messages, str) and messages.startswith("[{") else messages
    if not isinstance(messages, list):
        return messages
    opened = []
    for each in map(_nested, messages):
        content = dig(each, "content")
        parts = decoded(content) if isinstance(decoded(content), list) else content
        opened.append({"role": role} | each | {"content": parts} if content else each)
    return opened or None


def _span(
    ids: tuple[Any, ...],
    kind: Any,
    name: Any,
    times: tuple[Any, Any],
    people: tuple[Any, Any],
    inputs: list[Any],
    outputs: list[Any],
) -> Span:
    kind = kind if kind in ("trace", "event") else _KINDS.get(scalar(kind).lower(), "")
    inputs, outputs = (
        [each for each in given if each not in (None, "null", "", {}, "{}")] for given in (inputs, outputs)
    )
    said: list[Message] | None
    if kind == "tool":
        call = {"type": "function_call", "name": name, "arguments": next(iter(inputs), None)}
        result = {"type": "function_call_output", "name": name, "output": next(iter(outputs), None)}
        asked, said = [], read_messages([call, result])
    else:
        asked = next(filter(None, (messages_in(each, "user") for each in inputs)), [])
        said = next(
            filter(None, (messages_in(each, "assistant") for each in outputs)), [] if outputs else None
        )
    if not any(each.role == "system" for each in asked):  # a Responses call gives its instructions back
        asked = [each for each in said or () if each.role == "system"] + asked
    start, end = (unambiguous_time(scalar(time)) for time in times)
    trace, id_, parent = map(scalar, ids)
    session, user = map(scalar, people)
    return Span(
        trace, id_, parent, kind, scalar(name), session, user, start or 0, end or start or 0, asked, said
    )
