import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rejoinder import Bot, Turn
from rejoinder.models.encoder import WIDTH, unit
from rejoinder.privacy import Screen
from rejoinder.review import Inbox
from rejoinder.review.drafts import draft_of
from rejoinder.review.grouping import Grouping
from rejoinder.spreadsheet import read_table

SPARES = "Our cobbler keeps spare eyelets and toecaps."
OFFER = "Did you mean one of these?\n1) Where is my order?\n2) What is your refund policy?"
ASKED, ANSWERED = {"abstained": True}, {"abstained": False, "engine": "faq"}


def listed(run, kind, *arguments):
    outcome = run("review", "--json", "--bot", *arguments)
    assert outcome.status == 0, outcome.err
    return [each for each in map(json.loads, outcome.out.splitlines()) if each["kind"] == kind]


def unanswered(folder, *logs):
    return [item.texts() for item in Inbox(folder, logs).read().items()["unanswered"]]


def test_misses_are_grouped_by_meaning_commonest_first(run, shop, record):
    record.miss(
        "Is there a car park?",
        "Do you allow dogs?",
        "Are dogs allowed?",
        "are dogs ALLOWED",
        "Hello!",
        "500003",
    )
    dogs, parking = listed(run, "unanswered", shop, record.path)
    assert [(each["text"], each["times"]) for each in dogs["questions"]] == [
        ("Are dogs allowed?", 2),
        ("Do you allow dogs?", 1),
    ]
    assert (dogs["times"], parking["text"]) == (3, "Is there a car park?")
    assert (
        f"{dogs['id']}  Are dogs allowed?\n    asked 3 times in 2 wordings"
        in run("review", "--bot", shop, record.path).out
    )


def test_a_record_with_half_a_character_or_half_a_line_is_read(run, shop, record):
    record.miss("Are dogs allowed? \ud83d", "Is there a car park?")
    record.path.write_bytes(record.path.read_bytes()[:-30])
    (item,) = listed(run, "unanswered", shop, record.path)
    assert item["text"].startswith("Are dogs allowed?")
    json.dumps(Inbox(shop, record.path).read().items()["unanswered"][0].texts(), ensure_ascii=False).encode()


def test_the_bots_own_flagged_reply_drops_out_once_it_says_something_else(run, shop, record):
    outcome = {"abstained": False, "verdict": {"coherent": False, "reasons": []}}
    record.chat(("Is there a car park?", "I like cheese.", outcome))
    record.chat(("Where is my order?", Bot.load(shop).reply("Where is my order?").text, outcome))
    assert [each["questions"][0]["text"] for each in listed(run, "flagged", shop, record.path)] == [
        "Where is my order?"
    ]


def test_a_japanese_bot_has_its_misses_grouped_and_taught(run, record, tmp_path):
    faq, bot = tmp_path / "faq.csv", tmp_path / "bot"
    faq.write_text("質問,回答\n送料はいくらですか？,全国一律500円です。\n", "utf-8")
    assert run("train", "--faq", faq, "-o", bot, "--workers", 1).status == 0
    record.miss("駐車場はありますか？", "駐車場ありますか", "犬は入れますか？", "こんにちは")
    assert unanswered(bot, record.path) == [
        ["駐車場はありますか？", "駐車場ありますか"],
        ["犬は入れますか？"],
    ]
    run("teach", "--bot", bot, "犬は入れますか？", "はい。")
    assert len(unanswered(bot, record.path)) == 1


def test_what_the_bot_now_answers_drops_out(shop, record):
    record.miss("What are your opening hours?", "Are dogs allowed?", "Is there a car park?", "Who am I?")
    bot = (
        Bot.load(shop).with_taught("Are dogs allowed?", "Yes.").with_taught("Who am I?", "You are {{name}}.")
    )
    bot.save(shop)
    assert unanswered(shop, record.path) == [["Is there a car park?"]]


@pytest.mark.parametrize(
    ("rest", "is_missed"),
    [
        ([], True),
        ([("2", "You can return it.", ANSWERED)], False),
        ([("Where is my order?", "See the link.", ANSWERED)], False),
        ([("yes", OFFER, ASKED), ("the first", "See the link.", ANSWERED)], False),
        ([("yes", OFFER, ASKED)], True),
        ([("neither", "Sorry. Could you put it another way?", ASKED)], True),
        ([("What are your opening hours?", "Nine to five.", ANSWERED)], True),
    ],
)
def test_an_offer_is_a_miss_unless_it_was_picked(shop, record, rest, is_missed):
    record.chat(("Are dogs allowed?", OFFER, ASKED), *rest)
    assert unanswered(shop, record.path) == [["Are dogs allowed?"]] * is_missed


def test_the_questions_of_any_other_log_are_put_to_the_bot(shop, tmp_path):
    turns = ["Hi", "Hello.", "I need a bigger boat", "Which?", "The red one", "Done.", "Is there a car park?"]
    chats = [turns, ["What are your opening hours?", "I like cheese, and my uncle keeps bees."]]
    roles = ("user", "assistant")
    lines = [
        {"messages": [{"role": roles[n % 2], "content": text} for n, text in enumerate(each)]}
        for each in chats
    ]
    (path := tmp_path / "other.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert unanswered(shop, path) == [["I need a bigger boat"], ["Is there a car park?"]]


def test_the_judge_reads_the_replies_of_any_other_log(run, shop, tmp_path):
    messages = [("user", "Is there a car park near the shop?"), ("assistant", "I like cheese.")]
    line = {"messages": [{"role": role, "content": text} for role, text in messages]}
    (path := tmp_path / "other.jsonl").write_text(json.dumps(line))
    assert [each["text"] for each in listed(run, "flagged", shop, path)] == ["I like cheese."]


@pytest.mark.parametrize(("result", "is_flagged"), [("booking failed", True), ("booked", False)])
def test_the_judge_reads_a_logs_tool_results(run, shop, tmp_path, result, is_flagged):
    said = "Your taxi has been booked."
    messages = [("user", "Please book me a taxi."), ("tool", result), ("assistant", said)]
    line = {"messages": [{"role": role, "content": text} for role, text in messages]}
    (path := tmp_path / "other.jsonl").write_text(json.dumps(line))
    assert [each["text"] for each in listed(run, "flagged", shop, path)] == [said] * is_flagged


def test_a_flagged_reply_is_listed_until_it_is_blocked_or_bettered(run, shop, record):
    for question in ("Is there a car park?", "Is there a car park?", "Are dogs allowed?"):
        record.flag(question, "I like cheese.")
    assert [each["times"] for each in listed(run, "flagged", shop, record.path)] == [2, 1]
    assert (
        "after: Is there a car park?\n    it changes the subject"
        in run("review", "--bot", shop, record.path).out
    )
    run("teach", "--bot", shop, "Is there a car park?", "Yes, behind the shop.")
    assert [each["questions"][0]["text"] for each in listed(run, "flagged", shop, record.path)] == [
        "Are dogs allowed?"
    ]
    run("block", "--bot", shop, "I like cheese.")
    assert not listed(run, "flagged", shop, record.path)


def test_a_conflict_is_listed_until_it_is_settled(run, shop):
    (conflict,) = listed(run, "conflict", shop)
    assert len({each["text"] for each in conflict["answers"]}) == 2
    run("teach", "--bot", shop, conflict["text"], conflict["answers"][1]["text"])
    assert "Nothing awaits you." in run("review", "--bot", shop).err


def test_held_sentences_come_from_the_training_logs_whatever_is_named(run, cobbler, record):
    assert listed(run, "held", cobbler, record.path)[0]["text"] == SPARES  # the record is still empty
    record.miss("Are dogs allowed?")
    spares = listed(run, "held", cobbler, record.path)[0]
    assert (spares["text"], spares["questions"][0]["text"]) == (SPARES, "Do you have spare parts?")
    assert run("review", "--bot", cobbler, record.path, "--approve", spares["id"]).err.endswith(
        "1 sentence.\n"
    )
    assert Bot.load(cobbler).copies_of(SPARES)


def test_lost_training_logs_do_not_hide_the_rest(run, cobbler, record):
    record.miss("Are dogs allowed?")
    (cobbler.parent / "tickets.jsonl").unlink()
    outcome = run("review", "--bot", cobbler, record.path)
    assert "Are dogs allowed?" in outcome.out and "Held sentences are not listed" in outcome.err


def test_edits_are_exported_as_text(run, cobbler, tmp_path):
    run("teach", "--bot", cobbler, "=1+1", 'Two, "roughly".\n二')
    run("review", "--bot", cobbler, "--approve", SPARES)
    assert "Wrote 2 edits" in run("review", "--bot", cobbler, "--export", path := tmp_path / "edits.csv").out
    assert [list(row.values()) for _, row in read_table(path, ["edit"])] == [
        ["taught", "=1+1", 'Two, "roughly".\n二', "no"],
        ["approved", "", SPARES, "no"],
    ]
    assert "'=1+1" in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.jsonl", "--serve"], "no such file"),
        (["--serve", "--json"], "Give one of them"),
        (["--min-confidence", 80], "from 0 to 1"),
        (["--serve", "--host", "0.0.0.0"], "needs an API key"),
    ],
)
def test_bad_options(run, shop, monkeypatch, arguments, message):
    monkeypatch.delenv("REJOINDER_API_KEY", raising=False)
    outcome = run("review", "--bot", shop, *arguments)
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err


@pytest.mark.parametrize(
    ("turns", "customers", "draft", "caution"),
    [
        (["Do you allow dogs?"], 1, "Do you allow dogs?", None),
        (["Where is my order?"], 1, "Where is my order?", "It may tell of one person."),
        (["Is 500003 in range?"], 1, "Is 500003 in range?", "It may tell of one person."),
        (["Where is my order?"], 5, "Where is my order?", None),
        (["Send it to jo@example.com"], 3, "Send it to …", "Removed: e-mail address."),
        (["090-1234-5678に電話して"], 1, "…に電話して", "Removed"),
        (["Hi", "What's your PIN?", "4821"], 1, "…", "Removed"),
    ],
)
def test_a_draft_has_no_private_detail(turns, customers, draft, caution):
    roles = ("user", "assistant")
    found = draft_of(
        [Turn(roles[n % 2], text, roles[n % 2]) for n, text in enumerate(turns)], Screen("en"), customers
    )
    assert found["draft"] == draft
    assert found["caution"].startswith(caution) if caution else found["caution"] is None


@given(st.integers(0, 1000))
def test_grouping_agrees_with_averaging_every_pair(seed):
    random = np.random.default_rng(seed)
    vectors = unit(np.pad(random.normal(size=(25, 4)), ((0, 0), (0, WIDTH - 4)))).astype(np.float32)
    grouping, groups = Grouping(0.6), []
    for vector in vectors:
        means = [np.mean([member @ vector for member in group]) for group in groups]
        expected = int(np.argmax(means)) if max(means, default=0) >= 0.6 else len(groups)
        groups += [[]] * (expected == len(groups))
        groups[expected].append(vector)
        assert grouping.add(vector) == expected
