import csv
import gc

import pytest

from rejoinder.audit import AuditedTurn, audit, judging, tally, write_page
from rejoinder.conversation import Conversation, Turn
from rejoinder.errors import InputError


def without_roles(id_, *texts):
    return Conversation(id_, tuple(Turn("AB"[at % 2], text) for at, text in enumerate(texts)))


def test_the_figures(chat, scripted):
    chats = [
        chat("a", "0.9", "0.2 echo", "?"),
        chat("b", "0.5", "1.0"),
        chat("c", "?"),
        chat("d", "0.1 fit", "0.2 echo"),
    ]
    report = audit(chats, judge=scripted)
    assert (report.flagged, report.judged, report.rate) == (3, 6, 0.5)
    assert report.unjudged == {"the script has no verdict": 2}
    assert (report.conversations, report.judged_conversations, report.flagged_conversations) == (4, 3, 2)
    assert list(report.causes.items()) == [("echo", 2), ("fit", 1)]
    assert report.recurring == {"0.2 echo": 2}
    assert report.by_depth[:3] == [(1, 3), (2, 3), (0, 0)]
    assert {at: band for at, band in enumerate(report.by_score) if band.judged} == {
        2: (1, 1), 4: (2, 2), 10: (0, 1), 18: (0, 1), 19: (0, 1),
    }  # fmt: skip
    assert [(turn.source.conversation, turn.source.turn) for turn in report.worst] == [("d", 1), ("a", 3)]
    assert [excerpt.id for excerpt in report.excerpts] == ["d", "a", "c", "b"]


def test_a_flag_with_no_telling_reason_is_listed_last(chat, scripted):
    report = audit([chat("a", "0.4", "0.4 form", "0.3 echo")], judge=scripted)
    assert list(report.causes.items()) == [("echo", 1), ("unclear", 2)]


@pytest.mark.parametrize(("threshold", "flagged"), [(None, 2), (0, 0), (0.3, 1), (1, 3)])
def test_the_threshold(chat, scripted, threshold, flagged):
    assert audit([chat("a", "0.0", "0.3", "0.5")], judge=scripted, threshold=threshold).flagged == flagged


def test_a_subclass_of_str_is_read_as_plain_text(chat, scripted, tmp_path):
    class Trusted(str):  # it cannot be pickled, and a template would not escape it
        def __html__(self):
            return self

    write_page(audit([chat("a", Trusted("0.1 <u>mine</u>"))], judge=scripted), tmp_path / "audit.html")
    page = (tmp_path / "audit.html").read_text("utf-8")
    assert "&lt;u&gt;mine" in page
    assert "<u>mine" not in page


def test_conversations_without_roles_never_mix_into_the_rate(chat, scripted):
    report = audit([chat("a", "0.9"), without_roles("b", "0.1", "0.1", "0.1")], judge=scripted)
    assert (report.judged, report.flagged) == (1, 0)
    assert report.caveats() == ["Left out 1 conversation with no roles. --as SPEAKER names the bot."]


def test_speakers_choose_the_replies(scripted):
    chats = [without_roles("a", "0.1", "0.9", "0.1", "0.8"), without_roles("b", "0.1")]
    assert audit(chats, judge=scripted, speakers="b").rate == 0
    report = audit(chats, judge=scripted, speakers=["A", "Bto"])
    assert (report.flagged, report.judged) == (1, 1)
    assert report.caveats() == [
        "Nobody is called 'Bto'. The speakers are A (3 turns), B (2 turns).",
        "Left out 1 conversation with no reply by the bot.",
        "Left out 1 opening line, with no turn to answer.",
    ]


def test_a_shared_opening_is_judged_once(chat, scripted):
    branch = Conversation("b", chat("a", "0.1", "0.8").turns, inherited=2)
    assert audit([chat("a", "0.1", "0.9"), branch], judge=scripted).judged == 3


def test_bad_input_stops_the_audit_before_any_judging(chat, scripted):
    with pytest.raises(InputError, match="in the baseline: no conversation"):
        audit([chat("a", "0.9")], baseline=[], judge=scripted)
    with pytest.raises(InputError, match="read_logs"):
        audit("logs.jsonl", judge=scripted)
    with pytest.raises(InputError, match="Give its folder"):
        audit([chat("a", "0.9")], judge=scripted, cluster="tcp://127.0.0.1:1")
    assert not scripted.batches


def test_every_reply_comes_in_order_and_only_a_long_conversation_is_divided(chat, scripted):
    chats = [chat(number, *["0.9"] * length) for number, length in enumerate([50] * 5 + [600, 1, 50])]
    seen = []
    audit(chats[:6], baseline=chats[6:], judge=scripted, on_turn=seen.append)
    assert [(turn.source.conversation, turn.source.turn, turn.in_baseline) for turn in seen] == [
        (each.id, at, each in chats[6:]) for each in chats for at in range(1, len(each.turns), 2)
    ]
    assert [len(batch) for batch in scripted.batches] == [150, 256, 256, 188, 51]
    assert max(context for batch in scripted.batches for _, context in batch) == 8


def test_any_text_survives_the_wait_on_disk(chat, scripted):
    text = "0.9 a\r\nb\u2028\x00\ud83d\x85 日本語"
    seen = []
    audit([chat("a", text)], judge=scripted, on_turn=seen.append)
    assert [turn.reply for turn in seen] == [text]


def test_only_the_worst_is_held_in_memory(chat, scripted, monkeypatch):
    monkeypatch.setattr(tally, "MOST_EXCERPTS", 5)
    monkeypatch.setattr(tally, "_WORDINGS_KEPT", 10)
    held = []

    def count_held(turn):
        if turn.source.conversation == "1999":
            held.append(sum(type(each) in (AuditedTurn, Conversation) for each in gc.get_objects()))

    gc.collect()
    before = sum(type(each) in (AuditedTurn, Conversation) for each in gc.get_objects())
    replies = ("0.4 echo again" if n % 4 == 1 else f"{n * 7 % 2000 / 4000} fit" for n in range(2000))
    report = audit((chat(n, reply) for n, reply in enumerate(replies)), judge=scripted, on_turn=count_held)
    assert held[0] - before < 3 * judging.JOB_REPLIES
    assert [excerpt.lowest * 4000 for excerpt in report.excerpts] == [0, 1, 2, 4, 5, 1600]  # and one "echo"
    assert report.recurring == {"0.4 echo again": 500}


def test_a_very_long_conversation_is_cut_to_its_worst_replies_and_keeps_each_cause(chat, scripted):
    replies = ["0.2 repeat"] * 3000
    replies[2300], replies[2900] = "0.1 echo " + "x" * 100_000, "0.4 fit"
    [excerpt] = audit([chat("a", *replies)], judge=scripted).excerpts
    assert {4598, 4599, 4600, 4601, 4602, 5800, 5801} <= {line.position for line in excerpt.lines}
    assert (excerpt.turns, excerpt.judged, excerpt.causes) == (6000, 3000, ["echo", "fit", "repeat"])
    assert excerpt.size < 450_000


def test_the_spreadsheet_has_every_reply_as_text(chat, scripted, tmp_path):
    chats = [chat("007", "0.2 echo", "?", asked='=HYPERLINK("x")'), chat("b", "0.9 " + "long " * 20_000)]
    audit(chats, judge=scripted, csv=tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        flagged, unjudged, long = csv.DictReader(file)
    assert list(flagged.values()) == [
        "current", "chats.jsonl", "'007", "1", "Bot", '\'=HYPERLINK("x")', "0.2 echo", "flagged", "0.2",
        "Says the user's words back", "shows echo", "", "", "", "", "Said it again",
    ]  # fmt: skip
    assert (unjudged["verdict"], unjudged["score"], unjudged["reasons"]) == (
        "not judged",
        "",
        "the script has no verdict",
    )
    assert (long["verdict"], len(long["bot_said"]) < 32_767) == ("coherent", True)
