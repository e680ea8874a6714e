"""A server that is left running: its record, its bot's edits, its workers, and a TLS proxy in front."""

import json
import os
import re
import shutil
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import openai
import psutil
import pytest

from rejoinder import Bot, Conversation, Reply, Turn, read_logs
from rejoinder.errors import InputError
from rejoinder.web.access import Access
from rejoinder.web.api import create_app
from rejoinder.web.live_bot import LiveBot
from rejoinder.web.own_bot import OwnBot
from rejoinder.web.recording import Recorder
from tests.conftest import PATIENCE

COFFEE, SOLD = "Do you sell coffee?", "Yes, we sell coffee and tea."
NONSENSE = "zxqv blorf"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX's signals and permissions")


def ask(http, url, *turns):
    roles = ("user", "assistant")
    messages = [{"role": roles[place % 2], "content": turn} for place, turn in enumerate(turns)]
    answer = http.post(f"{url}/v1/chat/completions", json={"messages": messages})
    return answer.raise_for_status().json()["choices"][0]["message"]["content"]


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def folder(cafe_bot, tmp_path):
    cafe_bot.save(tmp_path / "bot")
    return tmp_path / "bot"


@pytest.fixture
def record(tmp_path):
    return tmp_path / "record.jsonl"


@pytest.fixture
def serve_folder(live_server, folder):
    def serve(**options):
        return live_server(create_app(OwnBot(LiveBot(folder, lambda: Bot.load(folder)), **options), Access()))

    return serve


def test_each_exchange_is_recorded_with_its_outcome(serve_folder, http, record, cafe_bot):
    url = serve_folder(recorder=Recorder(record))
    fallback = ask(http, url, COFFEE, ask(http, url, COFFEE), NONSENSE)
    first, second = lines_of(record)
    assert [message["content"] for message in second["messages"]] == [COFFEE, SOLD, NONSENSE, fallback]
    outcome = first["rejoinder"]
    assert (outcome["abstained"], outcome["verdict"]["coherent"]) == (False, True)
    assert outcome["confidence"] == cafe_bot.reply(COFFEE).confidence
    assert (second["rejoinder"]["abstained"], second["rejoinder"]["verdict"]) == (True, None)


def test_a_record_is_a_log_that_teaches_no_fallback_line(serve_folder, http, record, run, tmp_path):
    url, chats = serve_folder(recorder=Recorder(record)), [[], []]
    for turns in zip(
        [COFFEE, NONSENSE, "Can I bring my dog?"], [NONSENSE, COFFEE, "Thanks, goodbye!"], strict=True
    ):
        for chat, turn in zip(chats, turns, strict=True):  # two users at once
            chat += [turn, ask(http, url, *chat, turn)]
    read = list(read_logs(record))
    assert sorted([turn.text for turn in each.turns] for each in read) == sorted(chats)
    assert len(run("audit", record, "--json").out.splitlines()) == 6
    assert run("train", record, "-o", tmp_path / "new", "--workers", 1, "--fallback", "Eh?").status == 0
    learned = Bot.load(tmp_path / "new")
    assert (learned.reply(COFFEE).text, learned.reply(NONSENSE).text) == (SOLD, "Eh?")


@posix_only
def test_a_record_is_private_and_outlives_a_kill_and_a_move(record):
    said = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,AAAA"}}]}, {}]
    Recorder(record).add({}, said, {})
    record.write_bytes(record.read_bytes()[:40])
    record.chmod(0o644)
    recorder = Recorder(record)
    recorder.add({}, said, {})
    moved = record.rename(record.with_name("yesterday.jsonl"))
    recorder.add({}, said, {})
    assert json.loads(moved.read_text().splitlines()[1])["messages"] == lines_of(record)[0]["messages"]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (moved, record)] == [0o600] * 2
    assert "AAAA" not in record.read_text()


@posix_only
def test_a_line_that_is_being_written_is_not_taken_for_one_cut_short(record):
    recorder, said = Recorder(record), [{"role": "user", "content": "a" * 50_000}, {}]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda _: recorder.add({}, said, {}), range(1000)))
    assert len(lines_of(record)) == 1000


def test_another_file_is_never_taken_for_a_record(record):
    record.write_text("question,answer\n")
    with pytest.raises(InputError, match="left alone"):
        Recorder(record)
    assert record.read_text() == "question,answer\n"


def test_a_record_that_cannot_be_written_costs_no_reply(serve_folder, http, record, caplog):
    url = serve_folder(recorder=Recorder(record))
    record.unlink()
    record.mkdir()
    assert (ask(http, url, COFFEE), "could not be recorded" in caplog.text) == (SOLD, True)


def test_blocks_and_retraining_are_live_at_once_and_drop_no_request(
    serve_folder, http, run, folder, eventually
):
    url, stop, heard = serve_folder(), threading.Event(), set()

    def keep_asking():
        while not stop.wait(0.005):
            heard.add(ask(http, url, COFFEE))

    with ThreadPoolExecutor(1) as thread, ExitStack() as stack:
        asking = thread.submit(keep_asking)
        stack.callback(stop.set)
        eventually(lambda: SOLD in heard or asking.done())
        assert run("block", "--bot", folder, SOLD).status == 0
        assert ask(http, url, COFFEE) != SOLD
        turns = Turn("guest", COFFEE, "user"), Turn("staff", "No, we only sell cocoa.", "assistant")
        Bot.train([Conversation(f"c{n}", turns) for n in range(3)], folder=folder, workers=1, kind="public")
        assert ask(http, url, COFFEE) == turns[1].text
        eventually(lambda: turns[1].text in heard or asking.done())
    asking.result()


def test_while_its_folder_is_broken_the_bot_answers_as_it_did(serve_folder, http, folder, cafe_bot, caplog):
    url = serve_folder()
    shutil.rmtree(folder)
    assert [ask(http, url, COFFEE) for _ in range(2)] == [SOLD] * 2
    assert caplog.text.count("Still serving") == 1
    cafe_bot.with_fallback("Mended.").save(folder)
    assert ask(http, url, NONSENSE) == "Mended."


@pytest.mark.parametrize("least", [None, 0, 0.8])
def test_the_least_confidence_reaches_the_bot(serve_folder, http, monkeypatch, least):
    monkeypatch.setattr(Bot, "reply", lambda *_, min_confidence, **__: Reply(repr(min_confidence)))
    assert ask(http, serve_folder(min_confidence=least), COFFEE) == repr(least)


def test_the_responses_api(serve_bot, openai_at):
    responses = openai_at(serve_bot()).responses
    raw = responses.with_raw_response.create(model="any", input=COFFEE, instructions="Be brief.")
    response = openai.types.responses.Response.model_validate_json(raw.text)
    assert (response.output_text, response.rejoinder["abstained"]) == (SOLD, False)
    history = [
        {"role": "user", "content": NONSENSE},
        *response.output,
        {"role": "user", "content": "Can I bring my dog?"},
    ]
    with responses.stream(model="any", input=history) as stream:
        assert "dogs are welcome" in stream.get_final_response().output_text
    with pytest.raises(openai.BadRequestError, match="send the whole conversation"):
        responses.create(model="any", input=COFFEE, previous_response_id=response.id)
    with pytest.raises(openai.BadRequestError, match="input"):
        responses.create(model="any", input=[{"role": "robot", "content": "Hi"}])


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("/chat/completions", "base URL with /v1"),
        ("/v1/v1/responses", "at /v1/responses"),
        ("/v1/embeddings", "has /v1/chat/completions, /v1/responses"),
    ],
)
def test_a_wrong_address_is_told_the_right_one(serve_bot, http, path, advice):
    answer = http.post(serve_bot() + path, json={})
    assert (answer.status_code, advice in answer.json()["error"]["message"]) == (404, True)


def test_behind_a_tls_proxy(tls_proxy, serve_bot, serve_guard, mock):
    access = Access(allowed_hosts=(tls_proxy.url.removeprefix("https://"),), key="secret")
    messages = [{"role": "user", "content": COFFEE}]
    mock.script = [SOLD] * 2
    with openai.DefaultHttpxClient(verify=tls_proxy.trust, trust_env=False) as secure:
        client = openai.OpenAI(
            base_url=f"{tls_proxy.url}/v1", api_key="secret", http_client=secure, max_retries=0
        )
        for tls_proxy.target in (serve_bot(access), serve_guard(access, observe=True)):
            completion = client.chat.completions.create(model="m", messages=messages)
            assert completion.choices[0].message.content == SOLD
            assert not re.search("cafe.csv|attempts", completion.to_json())
            chunks = client.chat.completions.create(model="m", messages=messages, stream=True)
            assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == SOLD
            with pytest.raises(openai.AuthenticationError):
                client.with_options(api_key="wrong").models.list()
            with pytest.raises(openai.PermissionDeniedError):
                client.models.list(extra_headers={"origin": "https://elsewhere.example"})


@contextmanager
def two_workers(*options):
    command = [
        sys.executable,
        "-m",
        "rejoinder",
        "serve",
        "--port",
        "0",
        "--workers",
        "2",
        *map(str, options),
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"(?<=Ready at )\S+", line)))
            children = psutil.Process(server.pid).children()
            yield server, url, [child for child in children if "spawn_main" in str(child.cmdline())]
        finally:
            server.kill()


@posix_only
def test_workers_share_the_callers_and_the_record_and_are_replaced(folder, record):
    with two_workers("--bot", folder, "--record", record) as (server, url, workers), ExitStack() as stack:
        clients = [
            stack.enter_context(httpx.Client(trust_env=False, verify=False, timeout=PATIENCE))
            for _ in range(4)
        ]
        with ThreadPoolExecutor(4) as threads:
            assert set(threads.map(lambda http: ask(http, url, COFFEE), clients * 10)) == {SOLD}
        assert all(worker.net_connections("tcp") for worker in workers)
        assert len(lines_of(record)) == 40
        workers[0].kill()
        assert "Starting another" in server.stderr.readline()
        assert {ask(http, url, COFFEE) for http in clients} == {SOLD}
        server.kill()
        server.stderr.read()  # ends only when every worker, which shares the pipe, has gone


@posix_only
def test_workers_finish_a_running_request_before_they_stop(mock, assert_stops_gracefully):
    with two_workers("--lang", "en", "--upstream", mock.url, "--observe", "--model", "m") as (server, url, _):
        assert_stops_gracefully(server, url)
