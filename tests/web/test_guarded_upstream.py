import socket

import openai
import pytest
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from openai.types.chat import ChatCompletion

from rejoinder import Guard
from rejoinder.errors import InputError
from rejoinder.upstream import Upstream
from rejoinder.web import schemas
from rejoinder.web.access import Access

ASKED = {"model": "mock-1", "messages": [{"role": "user", "content": "Where do you live?"}]}
# Clear-cut for any judge: a fitting answer, and one with no words in it.
GOOD, BAD = "I live in Chicago, near the lake.", " "
CALL = {"id": "call-1", "type": "function", "function": {"name": "locate", "arguments": '{"who": "me"}'}}
TOOLS = [{"type": "function", "function": {"name": "locate"}}]


def test_a_good_reply_passes_and_the_request_is_forwarded_as_it_came(serve_guard, mock, openai_at):
    mock.script = [GOOD]
    options = {"temperature": 0.3, "tools": TOOLS, "stop": None}
    messages = [{"role": "user", "name": "ann", "content": [{"type": "text", "text": "Where do you live?"}]}]
    raw = openai_at(serve_guard()).chat.completions.with_raw_response.create(
        model="mock-1", messages=messages, **options, extra_body={"top_k": 4, "explain": True}
    )
    completion = ChatCompletion.model_validate_json(raw.text, strict=True)
    account = schemas.Completion.model_validate_json(raw.text, strict=True).rejoinder
    assert mock.requests == [{"model": "mock-1", "messages": messages, "top_k": 4, **options}]
    assert (completion.id, completion.choices[0].message.content) == ("up-1", GOOD)
    assert (account.engine, account.guard.outcome, account.verdict.tree.label) == (
        "upstream",
        "passed",
        "Root",
    )


def test_a_bad_reply_is_asked_for_again_and_every_try_is_counted(serve_guard, mock, openai_at):
    mock.script = [BAD, GOOD]
    completion = openai_at(serve_guard()).chat.completions.create(**ASKED)
    assert completion.choices[0].message.content == GOOD
    assert [message["role"] for message in mock.requests[1]["messages"]] == ["user", "assistant", "user"]
    assert (completion.rejoinder["guard"]["outcome"], completion.rejoinder["guard"]["tries"]) == (
        "retried",
        2,
    )
    assert (completion.usage.total_tokens, completion.usage.prompt_tokens_details.cached_tokens) == (20, 2)


@pytest.mark.parametrize(
    ("policy", "tries", "said", "outcome", "flagged"),
    [
        ({}, 3, BAD, "exhausted", True),
        ({"retries": 1, "fallback": "Pardon?"}, 2, "Pardon?", "fallback", False),
        ({"observe": True}, 1, BAD, "observed", True),
    ],
)
def test_when_no_try_passes(serve_guard, mock, openai_at, policy, tries, said, outcome, flagged):
    mock.script = [BAD] * 3
    completion = openai_at(serve_guard(**policy)).chat.completions.create(**ASKED)
    guard, choice = completion.rejoinder["guard"], completion.choices[0]
    assert (len(mock.requests), choice.message.content, choice.finish_reason) == (tries, said, "stop")
    assert (guard["outcome"], guard["flagged"]) == (outcome, flagged)
    assert completion.rejoinder["abstained"] == (outcome == "fallback")


def test_explaining_keeps_the_verdict_that_was_based_on_a_tools_result(serve_guard, mock, http):
    mock.script = ["Your order has been refunded."] * 2
    messages = [
        {"role": "user", "content": "Please refund my order."},
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "content": "refund failed", "tool_call_id": "call-1"},
    ]
    url = f"{serve_guard(retries=0)}/v1/chat/completions"
    plain, explained = (
        http.post(url, json=ASKED | {"messages": messages, "explain": explain}).json()["rejoinder"]["verdict"]
        for explain in (False, True)
    )
    assert explained.pop("tree")
    assert (explained, plain["failure"]) == (plain, "contradiction")


def test_other_machines_never_see_a_rejected_reply(serve_guard, mock, http):
    mock.script = ["Rejected words."]
    url = serve_guard(Access(allowed_hosts=("bot.example.com",)), threshold=1, retries=0, fallback="Pardon?")
    answer = http.post(f"{url}/v1/chat/completions", json=ASKED | {"explain": True})
    assert "Pardon?" in answer.text
    assert "rejected" not in answer.text.lower()


def test_a_stream_holds_only_the_reply_that_passed(serve_guard, mock, openai_at):
    mock.script = [BAD, GOOD]
    create = openai_at(serve_guard()).chat.completions.create
    *chunks, last = create(**ASKED, stream=True, stream_options={"include_usage": True})
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == GOOD
    assert (last.rejoinder["guard"]["outcome"], last.usage.total_tokens) == ("retried", 20)
    assert mock.requests[0]["stream"] is True


def test_tool_calls_pass_through_marked(serve_guard, mock, openai_at):
    calls = [CALL, CALL | {"id": "call-2"}]
    mock.script = [{"content": None, "tool_calls": calls}] * 2
    chat = openai_at(serve_guard(fallback="Pardon?")).chat.completions
    with chat.stream(**ASKED) as stream:
        gathered = stream.get_final_completion()
    for completion in (chat.create(**ASKED), gathered):
        [choice] = completion.choices
        made = [(call.id, call.function.arguments) for call in choice.message.tool_calls]
        assert made == [(call["id"], call["function"]["arguments"]) for call in calls]
        assert (choice.finish_reason, completion.rejoinder["guard"]["outcome"]) == ("tool_calls", "unjudged")


def test_a_retry_cannot_run_a_tool_again(serve_guard, mock, openai_at):
    mock.script = [BAD, GOOD]
    traffic = [
        {"role": "assistant", "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "call-1", "content": "x"},
    ]
    openai_at(serve_guard()).chat.completions.create(
        model="m", messages=ASKED["messages"] + traffic, tools=TOOLS
    )
    assert [request.get("tool_choice") for request in mock.requests] == [None, "none"]


def test_structured_output_is_not_judged(serve_guard, mock, openai_at):
    mock.script = ['{"cut off']
    chat = openai_at(serve_guard(threshold=1)).chat.completions
    assert (
        chat.create(**ASKED, response_format={"type": "json_object"}).rejoinder["guard"]["outcome"]
        == "unjudged"
    )


def test_each_of_several_choices_is_vetted(serve_guard, mock, openai_at):
    mock.script = [[GOOD, BAD], GOOD]
    choices = openai_at(serve_guard()).chat.completions.create(**ASKED, n=2).choices
    outcomes = [(each.index, each.message.content, each.rejoinder["guard"]["outcome"]) for each in choices]
    assert outcomes == [(0, GOOD, "passed"), (1, GOOD, "retried")]
    assert [request.get("n") for request in mock.requests] == [2, None]


@pytest.mark.parametrize("own_key", ["upstream-secret", ""])
def test_the_callers_key_is_never_forwarded(serve_guard, mock, openai_at, monkeypatch, own_key):
    monkeypatch.setenv("REJOINDER_UPSTREAM_KEY", own_key)
    monkeypatch.setenv("OPENAI_API_KEY", "caller-secret")
    mock.script = [GOOD]
    client = openai_at(serve_guard(Access(key="caller-secret")), "caller-secret")
    client.chat.completions.create(**ASKED, extra_headers={"cookie": "caller-secret"})
    assert "caller-secret" not in repr(mock.headers)
    assert mock.headers[0].get("authorization") == (f"Bearer {own_key}" if own_key else None)


def test_upstream_errors_reach_the_caller_as_such(serve_guard, mock, openai_at, monkeypatch):
    monkeypatch.setenv("REJOINDER_UPSTREAM_KEY", "upstream-secret")
    chat = openai_at(serve_guard(fallback="Pardon?")).chat.completions
    busy = JSONResponse({"error": {"message": "Slow down.", "code": "rate"}}, 429, {"retry-after": "7"})
    for script, status, says in [
        ([JSONResponse({"error": {"message": "Bad key upstream-secret."}}, 401)], 401, "Bad key [its key]."),
        ([JSONResponse({"error": "No such model."}, 404)], 404, "No such model."),
        ([HTMLResponse("<h1>Down</h1>", 503)], 503, "Service Unavailable"),
        ([JSONResponse({"error": {"message": "Overloaded."}})], 502, "Overloaded."),
        ([HTMLResponse("<h1>Welcome</h1>")], 502, "ends in /v1"),
        ([JSONResponse({"choices": []})], 502, "not a chat completion"),
        ([RedirectResponse("/v1/models")], 502, "answered 307"),
        ([BAD, busy], 429, "Slow down."),
    ]:
        mock.script = script
        with pytest.raises(openai.APIStatusError) as raised:
            chat.create(**ASKED, stream=True)
        assert (raised.value.status_code, says in raised.value.body["message"]) == (status, True), (
            raised.value
        )
    assert (raised.value.code, raised.value.response.headers["retry-after"]) == ("rate", "7")


def test_an_upstream_that_is_slow_or_down(serve_guard, mock, http):
    mock.script = [GOOD]
    mock.may_answer.clear()
    answer = http.post(f"{serve_guard(timeout=0.05)}/v1/chat/completions", json=ASKED)
    assert (answer.status_code, answer.json()["error"]["code"]) == (504, "upstream_timeout")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = serve_guard(url=f"http://127.0.0.1:{deaf.getsockname()[1]}")
        answer = http.post(f"{url}/v1/chat/completions", json=ASKED)
    assert (answer.status_code, answer.json()["error"]["code"]) == (502, "upstream_unreachable")


@pytest.mark.parametrize("path", ["", "/", "/v1/", "/v1/chat/completions"])
def test_the_address_as_people_give_it(serve_guard, mock, openai_at, path):
    assert [model.id for model in openai_at(serve_guard(url=mock.url + path)).models.list()] == ["mock-1"]


@pytest.mark.parametrize("url", ["", "localhost:8080", "ftp://localhost", "http://", "http://localhost:port"])
def test_an_address_that_is_no_url(url):
    with pytest.raises(InputError, match="not a URL"):
        Upstream(url)


def test_the_python_guard_wraps_the_openai_client_itself(mock, openai_at, serve_guard):
    mock.script = [BAD, GOOD] * 3
    create = Guard(openai_at(serve_guard(observe=True)).chat.completions.create)
    completion = create(**ASKED)
    assert (completion.choices[0].message.content, completion.guard.outcome) == (GOOD, "retried")
    with create(**ASKED, stream=True) as stream:
        assert "".join(chunk.choices[0].delta.content or "" for chunk in stream) == GOOD

    ask = Guard(lambda messages: create.__wrapped__(model="m", messages=messages).choices[0].message)
    message = ask(ASKED["messages"])
    mock.script = [GOOD]
    openai_at(mock.url).chat.completions.create(model="m", messages=[*ASKED["messages"], message])
    assert mock.requests[-1]["messages"][-1] == {"role": "assistant", "content": GOOD}


def test_a_request_that_names_no_model(serve_guard, mock, http):
    url, request = f"{serve_guard()}/v1/chat/completions", {"messages": ASKED["messages"]}
    mock.script, mock.models = [GOOD], ["a", "b"]
    assert http.post(url, json=request).json()["error"]["code"] == "model_required"
    mock.models = ["b"]
    assert http.post(url, json=request).json()["model"] == "b"
