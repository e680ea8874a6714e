import gzip
import io
import json
import sys

import pytest

from rejoinder.conversation import Exchange
from rejoinder.errors import InputError
from rejoinder.logs import read_exchanges, read_logs
from rejoinder.logs.json_records import read_records
from rejoinder.logs.logfile import LogFile
from rejoinder.logs.options import ReadOptions

MESSAGES = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Ho"}]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(MESSAGES),
        json.dumps([MESSAGES], indent=1),
        json.dumps({"model": "m", "messages": MESSAGES}, indent=2),
        json.dumps({"data": [{"conversation": MESSAGES}]}),
        json.dumps({"conversations": [{"messages": MESSAGES}]}),
        lines(*MESSAGES),
        lines({"messages": []}, {"messages": MESSAGES}),
        lines({"messages": MESSAGES[:1], "response": {"choices": [{"message": MESSAGES[1]}]}}),
        lines({"dialog": ["Hi", "Ho"]}),
        lines(
            {
                "messages": [
                    each | {"content": [{"type": "text", "value": each["content"]}]} for each in MESSAGES
                ]
            }
        ),
        lines({"prompt": "Hi", "completion": "Ho"}),
        lines(
            {"contents": [{"role": "user", "parts": [{"text": "Hi"}]}, {"role": "model", "parts": ["Ho"]}]}
        ),
        lines(
            {
                "id": 1,
                "messages": [{"sender": "B", "body": "Ho", "ts": 9}, {"sender": "A", "body": "Hi", "ts": 8}],
            }
        ),
        lines(*({"session_id": "s"} | message for message in MESSAGES)),
        lines({"messages": [*MESSAGES, {"role": "agent", "content": "Secret", "private": True}]}),
        lines(
            {"messages": [*MESSAGES, {"role": "user", "content": [{"type": "tool_result", "content": "9"}]}]}
        ),
        lines({"messages": [*MESSAGES, {"type": "function_call", "name": "f", "arguments": "{}"}]}),
        lines({"messages": MESSAGES, "score": float("nan")}, {"messages": []}),
    ],
)
def test_layouts(content, read):
    assert read("log.json", content) == [["Hi", "Ho"]]


def test_field_that_first_appears_late_is_honoured(read):
    rows = [{"ticket": n // 2, "from": "AB"[n % 2], "text": "x"} for n in range(1200)]
    assert read("a.jsonl", lines(*rows, rows[-1] | {"text": "Secret", "private": True}))[-1] == ["x", "x"]


def test_speaker_in_another_case_or_width_is_the_same_speaker(read):
    turns = [{"speaker": speaker, "text": "x"} for speaker in ("Ann", "Ben", "BEN", "Ｂｅｎ")]
    assert read("a.jsonl", lines({"turns": turns})) == [["x", "x\nx\nx"]]


def test_half_an_emoji(read):
    assert read("a.jsonl", '{"turns": ["Hi \\ud83d", "Ho"]}') == [["Hi ?", "Ho"]]
    assert read("a.csv", 'q,a\nHi,"{""answer"": ""Ho \\ud83d""}"') == [["Hi", "Ho ?"]]


def test_inherited_follows_merged_turns(write):
    turns = [{"speaker": speaker, "text": "x"} for speaker in "AABAB"]
    (found,) = read_logs(write("a.jsonl", lines({"turns": turns, "inherited": 3})))
    assert (found.inherited, list(found.reply_positions())) == (2, [2, 3])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lines({"messages": MESSAGES}) + "\n" + '{"messages": [}', "line 3: not valid JSON"),
        ('[\n{"messages": []},\n{"messages": [}\n]', "line 3: not valid JSON"),
        (lines({"messages": MESSAGES}, {"other": 1}), 'line 2: no list of "turns"'),
        (
            lines({"messages": MESSAGES}, {"messages": [{"content": "x"}]}),
            'line 2: message 1 has no "speaker"',
        ),
        (lines({"messages": MESSAGES}, {"turns": [{"speaker": "A"}]}), 'line 2: message 1 has no "text"'),
        (json.dumps([{"turns": [{"speaker": "A", "text": "x", "label": 5}]}]), "record 1: \"label\" is '5'"),
    ],
)
def test_errors_give_the_place(content, message, read):
    with pytest.raises(InputError, match=message):
        read("log.json", content)


@pytest.mark.parametrize(
    ("opening", "item"),
    [
        ("[", lambda n: {"messages": MESSAGES}),
        ('{"data": [', lambda n: {"messages": MESSAGES}),
        (
            '{"chats": {"list": [{"name": "A", "type": "personal_chat", "id": 1, "messages": [',
            lambda n: {"date_unixtime": str(10**9 + n * 86400), "from": "A", "text": "Hi"},
        ),
    ],
)
def test_long_arrays_stream(opening, item, write):
    path = write("cut.json", opening + ",\n".join(json.dumps(item(n)) for n in range(3000)))
    records = read_records(LogFile(path.name, lambda: path.open("rb"), ReadOptions()))
    items = (
        (record for _, record in records) if "chats" not in opening else iter(next(records)[1]["messages"])
    )
    assert all(next(items) == item(n) for n in range(2500))
    with pytest.raises(InputError, match="line 3000: not valid JSON"):
        list(read_logs(path))


EXCHANGE = {"id": [7], "context": [" a ", ""], "reply": "b", "label": 1, "dialogue": 3, "other": None}


@pytest.mark.parametrize(
    "save", [str.encode, lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode())]
)
def test_exchanges_from_files_and_pipes(save, write, monkeypatch):
    content = save(lines(EXCHANGE) + "\r\n" + lines(EXCHANGE))
    expected = [Exchange((" a ", ""), "b", 1.0, "3", [7])] * 2
    assert list(read_exchanges(write("in", content), need_label=True)) == expected
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(content))))
    assert list(read_exchanges("-", need_label=True)) == expected


def test_exchange_needs_only_what_is_asked_for(write):
    path = write("in.jsonl", lines({"context": "a", "label": "good"}))
    assert list(read_exchanges(path, need_reply=False)) == [Exchange(("a",), "")]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"context": [1]}, "context"),
        ({"reply": None}, "reply"),
        ({"label": None}, "label"),
        ({"label": 2}, "label"),
    ],
)
def test_bad_exchanges(change, message, write):
    with pytest.raises(InputError, match=f'in.jsonl, line 2: .*"{message}"'):
        list(read_exchanges(write("in.jsonl", lines(EXCHANGE, EXCHANGE | change)), need_label=True))


def test_dbdc_gives_each_labelled_turn(samples):
    opening = ("Hello there!", "Where do you live?")
    assert list(read_exchanges(samples / "dbdc.json", need_label=True)) == [
        Exchange(opening, "I like cheese.", 0.375, "d1", "d1/2"),
        Exchange((*opening, "I like cheese."), "In Osaka.", 1.0, "d1", "d1/3"),
    ]


def test_fields_after_a_long_conversation_are_read(write):
    record = {"messages": MESSAGES * 600 + MESSAGES[:1], "response": "Bye", "id": "c1", "user": "ann"}
    path = write("long.json", json.dumps(record, indent=1))
    (found,) = read_logs(path)
    assert (found.id, found.customer, len(found.turns), found.turns[-1].text) == ("c1", "ann", 1202, "Bye")
    (exchange,) = read_exchanges(path)
    assert (len(exchange.context), exchange.reply) == (1201, "Bye")
