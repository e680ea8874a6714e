import json
import subprocess
import sys

import pytest

from rejoinder import Bot
from rejoinder.cli.options import parse_size

SHIPPING = "Yes, we ship to most countries."


def records(outcome):
    assert outcome.status == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_train_says_what_it_learned_and_the_bot_replies(run, write_logs, tmp_path):
    trained = run("train", write_logs(), "-o", tmp_path / "bot", "--fallback", "Pardon?")
    assert "Learned 4 replies from 4 conversations.\nReplies by: B (4)." in trained.out
    assert run("reply", "--bot", tmp_path / "bot", "Do you ship abroad?").out == SHIPPING + "\n"
    assert run("reply", "--bot", tmp_path / "bot", "plorf").out == "Pardon?\n"


def test_reply_gives_one_record_for_each_input_in_order(run, faq_folder):
    lines = '{"id": 7, "context": ["Do you ship abroad?"], "other": 1}\n{"context": ["plorf"]}\n'
    answered, abstained = records(run("reply", "--bot", faq_folder, "--input", "-", "--json", stdin=lines))
    assert 0 <= answered.pop("score") <= 1
    source = {"file": "logs.jsonl", "conversation": "c2", "turn": 1}
    assert answered == {
        "id": 7,
        "reply": SHIPPING,
        "engine": "retrieval",
        "confidence": pytest.approx(1, abs=0.1),
        "abstained": False,
        "did_you_mean": [],
        "handover": False,
        "reason": "Someone replied like this in a similar conversation.",
        "context_words": [],
        "source": source,
    }
    assert (abstained["abstained"], abstained["engine"], abstained["score"]) == (True, None, None)


def test_explain_shows_why_each_candidate_lost(run, faq_folder):
    [record] = records(run("reply", "--bot", faq_folder, "Do you ship abroad?", "--explain", "--json"))
    outcomes = [candidate["outcome"] for candidate in record["candidates"]]
    assert outcomes[0] == "chosen"
    assert "nothing in the logs is enough like this turn" in outcomes
    assert (
        "logs.jsonl, conversation c2, turn 1"
        in run("reply", "--bot", faq_folder, "Do you ship abroad?", "--explain").out
    )


def test_chat_answers_each_piped_line(run, faq_folder):
    outcome = run("chat", "--bot", faq_folder, stdin="\ufeffHello\r\n\nDo you ship abroad?\n")
    assert outcome.out.splitlines() == ["Hello! How can I help?", SHIPPING]


def test_a_block_holds_for_every_engine_and_outlives_retraining(run, write_logs, tmp_path):
    folder = tmp_path / "bot"
    run("train", write_logs(), "-o", folder)
    assert run("block", "--bot", folder, "yes we ship to MOST countries").status == 0
    run("train", write_logs(), "-o", folder)
    bot = Bot.load(folder)
    assert SHIPPING not in [bot.reply("Do you ship abroad?", engine).text for engine in (None, *bot.engines)]
    run("block", "--bot", folder, SHIPPING, "--undo")
    assert Bot.load(folder).reply("Do you ship abroad?").text == SHIPPING


def test_a_bot_can_be_saved_over_itself_again_and_again(faq, tmp_path):
    faq.save(tmp_path / "copy")
    bot = Bot.load(tmp_path / "copy")
    for text in (SHIPPING, "Hello! How can I help?"):
        bot = bot.with_blocked(text)
        bot.save(tmp_path / "copy")
    assert Bot.load(tmp_path / "copy").reply("Do you ship abroad?").abstained
    assert not faq.reply("Do you ship abroad?").abstained


def test_evaluate_counts_an_abstention_as_a_miss(run, faq_folder, write_logs):
    logs = write_logs(
        [["Do you ship abroad?", SHIPPING], ["plorf", "Sorry, I don't have a good answer to that."]]
    )
    rows = {row["engine"]: row for row in records(run("evaluate", "--bot", faq_folder, logs, "--json"))}
    assert list(rows) == ["bot", "retrieval", "smt", "ir-status", "smt-paper"]
    assert (rows["bot"]["exact_match"], rows["bot"]["abstentions"], rows["bot"]["distinct_1"]) == (
        0.5,
        0.5,
        1,
    )
    assert 0 < rows["bot"]["bleu"] < 100
    assert "50.0%" in run("evaluate", "--bot", faq_folder, logs).out


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        (None, [], "logs.txt"),
        ('{"id": "a", "turns": [{"speaker": "A", "text": "Hi"}]}\n{"id": ', [], "line 2"),
        ('{"id": "a", "turns": [{"speaker": "A", "text": "Hi"}]}\n', [], "no pairs"),
        ("A: Hi\nB: Hello\nA: Bye\nB: Bye\n", ["--as", "C"], "no reply by C"),
        ("A: Hi\nB: Hello\nA: Bye\nB: Bye\n", ["--lang", "fr"], "not supported"),
        ("A: Hi\nB: Hello\nA: Bye\nB: Bye\n", ["--context", "all"], "none, pair, token"),
        ("A: Hi\nB: Hello\nA: Bye\nB: Bye\n", ["--memory", "lots"], "not a size"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(run, tmp_path, contents, options, message):
    if contents:
        (tmp_path / "logs.txt").write_text(contents)
    outcome = run("train", tmp_path / "logs.txt", "-o", tmp_path / "bot", *options)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err.splitlines()[-1]
    assert not (tmp_path / "bot").exists()


def test_reply_needs_turns_or_a_file_and_a_bot_that_exists(run, faq_folder, tmp_path):
    assert "either the turns" in run("reply", "--bot", faq_folder).err
    assert run("reply", "--bot", tmp_path / "none", "Hi")[::2] == (
        2,
        f"rejoinder: {tmp_path / 'none'} does not exist. Give a folder that Rejoinder saved a bot in.\n",
    )


@pytest.mark.parametrize(("size", "expected"), [("4GB", 4 * 10**9), ("1.5 g", 15 * 10**8), ("512MiB", 2**29)])
def test_sizes(size, expected):
    assert parse_size(size) == expected


def test_help_imports_no_heavy_library():
    program = "from rejoinder.cli.main import build_app; import sys; build_app([]); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "rejoinder.cli.serve" in loaded
    assert not {"numpy", "numba", "spacy", "fastapi", "polars"}.intersection(loaded)


def test_training_says_where_a_withheld_reply_is_and_allowing_it_brings_it_back(run, write_logs, tmp_path):
    reply = "Your balance is $1,204.55. It was updated yesterday."
    logs = write_logs([["Hello", "Hello! How can I help?"], ["What is my balance?", reply]])
    out = run("train", logs, "-o", tmp_path / "bot").out
    assert "logs.jsonl, conversation c1, turn 1: one customer's figures" in out
    assert "1,204" not in out
    assert "Learned 2 replies" in run("train", logs, "-o", tmp_path / "bot", "--allow", reply).out
