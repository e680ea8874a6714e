import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

import pytest

from rejoinder.errors import InputError
from rejoinder.logs import read_logs
from rejoinder.study import chats as chats_module
from rejoinder.study import conversations, records, report
from rejoinder.study.chats import PATIENCE, Chats
from rejoinder.study.collect import schedule
from rejoinder.study.entries import System, Talk
from rejoinder.study.systems import open_systems, parse_systems
from rejoinder.study.tables import summary, tables
from tests.conftest import PATIENCE as DEADLINE


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


def test_each_participant_meets_each_system_equally_often_in_an_own_order(collection):
    study = collection(raters=10, dialogues=4)
    orders = [tuple(schedule(study, link)) for link in study.links()]
    assert all(Counter(order) == {"alpha": 4, "beta": 4} for order in orders)
    assert len(set(orders)) > 3


def test_a_dialogue_lasts_its_time_from_the_first_message(collection, responders):
    study, clock = collection(seconds=120), Clock()
    chats, link = Chats(study, responders, clock), study.links()[0]
    clock.now += 9999
    assert chats.say(link, 0, 0, "Hello").seconds_left == 120
    with pytest.raises(InputError, match="has not begun"):
        chats.say(link, 1, 0, "Skipping ahead")
    clock.now += 119
    assert len(chats.say(link, 0, 2, "In time").turns) == 4
    clock.now += 2
    late = chats.say(link, 0, 4, "Too late")
    assert (len(late.turns), late.seconds_left) == (4, 0)
    assert (chats.current(link).number, chats.current(link).turns) == (1, ())
    chats.say(link, 1, 0, "Hello again")
    clock.now += 121
    assert chats.end(link, 1).seconds_left == 0
    assert chats.current(link).number == chats.current(link).total == 2
    with pytest.raises(InputError, match="has not begun"):
        chats.say(link, 2, 0, "One more")


def test_the_clock_counts_only_the_time_that_the_participant_was_there(collection, responders):
    study, clock = collection(seconds=120), Clock()
    chats, link = Chats(study, responders, clock), study.links()[0]
    chats.say(link, 0, 0, "Hello")
    clock.now += 10
    assert chats.end(link, 0).seconds_left == 120  # too early to end it
    assert chats.say(link, 0, 2, "Hurry", seconds=500).seconds_left == 110
    clock.now += 86_400
    restarted = Chats(study, responders, clock)
    assert (restarted.current(link).number, restarted.current(link).seconds_left) == (0, 110)
    assert restarted.say(link, 0, 4, "I am back", seconds=5).seconds_left == 105


def test_a_dialogue_of_format_1_ends_by_the_clock_that_it_began_with(collection, responders):
    study, clock = collection(seconds=120), Clock()
    chats, link = Chats(study, responders, clock), study.links()[0]
    with study.adding() as entries:
        entries += [
            Talk(link=link.rater, dialogue=0, message="Hi", reply="Yes", time=at) for at in (900, 930)
        ]
    assert (chats.current(link).number, chats.current(link).seconds_left) == (0, 90)
    clock.now = 1020
    assert chats.current(link).number == 1


def test_a_failure_loses_no_message_or_time_and_marks_a_dialogue_that_it_cuts(collection, run, tmp_path):
    def respond(history):
        clock.now += 500
        return {"Hi": "Hello", "Again": "Yes"}[history[-1]]

    study, clock = collection(raters=1), Clock()
    chats, [link] = Chats(study, {"alpha": respond, "beta": respond}, clock), study.links()
    chats.say(link, 0, 0, "Hi")
    clock.now += 20
    failed = chats.say(link, 0, 2, "Tea?")
    assert (failed.unanswered, failed.seconds_left, failed.turns) == ("Tea?", 100, ("Hi", "Hello"))
    clock.now += 500
    assert chats.say(link, 0, 2, "Again").seconds_left == 100
    clock.now += 100
    chats.end(link, 0)
    chats.say(link, 1, 0, "Cocoa?")
    chats.end(link, 1)

    assert [(len(each["turns"]), each["cut_short"]) for each in records(study)] == [(4, False), (1, True)]
    figures = report(study)
    assert sorted((each["dialogues"], each["USR"]["words"]) for each in figures["systems"]) == [
        (0, 0),
        (1, 2),
    ]
    assert summary(figures).startswith("2 of 2 assigned dialogues ended, 1 cut short")
    assert sorted(row[1:4] for row in tables(figures)[0].rows) == [
        ("rater-01/1", "recovered", "KeyError"),
        ("rater-01/2", "cut short", "KeyError"),
    ]
    run("study", "export", study.path, "-o", tmp_path / "turns.csv")
    assert '"Cocoa?",1' in (tmp_path / "turns.csv").read_text("utf-8")


def test_a_system_that_hangs_can_be_left_and_its_late_reply_is_dropped(collection):
    def respond(history):
        asked.set()
        assert history == ["Next"] or released.wait(DEADLINE)
        return "At last."

    study, clock, asked, released = collection(), Clock(), threading.Event(), threading.Event()
    chats, link = Chats(study, {"alpha": respond, "beta": respond}, clock), study.links()[0]
    with ThreadPoolExecutor() as threads:
        threads.submit(chats.say, link, 0, 0, "Hi")
        assert asked.wait(DEADLINE)
        too_early = chats.end(link, 0)
        clock.now += PATIENCE
        chats.end(link, 0)
        chats.say(link, 1, 0, "Next")
        released.set()
    assert (too_early.waiting, too_early.seconds_left) == ("Hi", 120)
    assert [[turn.text for turn in each.turns] for each in conversations(study)] == [
        ["Hi"],
        ["Next", "At last."],
    ]


def test_a_message_sent_twice_is_asked_and_kept_once(collection):
    study, heard = collection(opening="Hi!"), []
    chats = Chats(study, dict.fromkeys(("alpha", "beta"), lambda history: heard.append(history) or ""))
    for _ in range(2):
        chat = chats.say(study.links()[0], 0, 0, " half a pair \ud83d ")
    assert heard == [["Hi!", "half a pair ?"]]
    assert chat.turns == ("half a pair ?", "…")


def test_a_quick_system_is_held_back_for_the_pause(collection, responders, monkeypatch):
    study, waits = collection(pause=60), []
    monkeypatch.setattr(chats_module, "time", SimpleNamespace(monotonic=count().__next__, sleep=waits.append))
    Chats(study, responders).say(study.links()[0], 0, 0, "Hello")
    assert waits == [59]


@pytest.fixture
def collected(collection, responders):
    study, clock = collection(opening="Hi there!"), Clock()
    chats = Chats(study, responders, clock)
    for link in study.links():
        for number in range(2):
            chats.say(link, number, 0, "I like tea, I do.")
            chats.say(link, number, 2, "=TEA?")
            clock.now += 500
            chats.end(link, number)
    return study


def test_table_1(collected):
    alpha = report(collected)["systems"][0]
    assert (alpha["system"], alpha["dialogues"]) == ("alpha", 2)
    assert [tuple(alpha[side].values()) for side in ("USR", "SYS", "ALL")] == [
        (4, 12, 4, 3.0),
        (6, 16, 5, 16 / 6),
        (10, 28, 9, 2.8),
    ]


def test_a_participants_formula_stays_text_in_csv(collected, run, tmp_path):
    run("study", "export", collected.path, "-o", tmp_path / "turns.csv")
    assert '"rater-01/1","rater-01","user","\'=TEA?"' in (tmp_path / "turns.csv").read_text("utf-8")


def test_the_dialogues_are_read_back_as_logs(collected, run, tmp_path):
    assert run("study", "export", collected.path, "-o", tmp_path / "talk.jsonl").status == 0
    read_back = {conversation.id: conversation.turns for conversation in read_logs(tmp_path / "talk.jsonl")}
    assert read_back == {conversation.id: conversation.turns for conversation in conversations(collected)}
    assert len(read_back) == 4


@pytest.mark.parametrize(
    ("given", "system"),
    [
        ("bots/desk/", System(name="desk", folder="bots/desk/")),
        ("desk#smt", System(name="smt", folder="desk", engine="smt")),
        ("素の版=starter#ir-status", System(name="素の版", engine="ir-status")),
        ("GPT (new)=starter", System(name="GPT (new)")),
        ("GPT（新）, t=0.7 = starter#smt", System(name="GPT（新）, t=0.7", engine="smt")),
        ("meta/llama:8b=http://localhost:1", System(name="meta/llama:8b", url="http://localhost:1")),
        ("Ours [v2]=runs/lr=3", System(name="Ours [v2]", folder="runs/lr=3")),
        ("runs/lr=3", System(name="lr=3", folder="runs/lr=3")),
        (
            "http://localhost:1/v1/#llama3:8b",
            System(name="llama3:8b", url="http://localhost:1/v1", model="llama3:8b"),
        ),
        ("llm=http://localhost:1", System(name="llm", url="http://localhost:1")),
    ],
)
def test_how_systems_are_named(given, system):
    assert parse_systems([given]) == [system]


@pytest.mark.parametrize(
    "url", ["http://me:hunter2@localhost/v1", "http://localhost/v1?key=hunter2", "ftp://hunter2"]
)
def test_a_url_that_may_hold_a_key_is_refused_and_not_repeated(url):
    with pytest.raises(InputError) as refusal:
        parse_systems([url])
    assert "hunter2" not in str(refusal.value)


def test_a_key_goes_only_to_the_system_that_it_was_given_for(upstream, monkeypatch):
    for variable in ("REJOINDER_UPSTREAM_KEY", "OPENAI_API_KEY", "MINE"):
        monkeypatch.setenv(variable, f"key-in-{variable}")
    systems = parse_systems([f"{upstream.url}#one", f"{upstream.url}#two"])
    for respond in open_systems(systems, {"two": "MINE"}).responders.values():
        assert respond(["Hi!", "Hello"]) == "From afar."
    assert [(key, body["model"]) for key, body in upstream.seen] == [
        (None, "one"),
        ("Bearer key-in-MINE", "two"),
    ]
    assert [message["role"] for message in upstream.seen[0][1]["messages"]] == ["assistant", "user"]
    with pytest.raises(InputError, match="no environment variable") as refusal:
        open_systems(systems, {"two": "sk-the-key-itself"})
    assert "sk-" not in str(refusal.value)
