"""A bot and a judge saved in format 1, which every later release must open. Never make them again.

Both were trained on the model-written text in conftest.py. They are zipped because their networks have fixed
shapes; the judge's holds sparse random weights, so that it compresses.
"""

import json
import zipfile
from pathlib import Path

import pytest

from rejoinder import Bot, Judge

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-1"


def expected(name):
    return [json.loads(line) for line in (FIXTURES / f"{name}-expected.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    for name in "bot", "judge":
        with zipfile.ZipFile(FIXTURES / f"{name}.zip") as archive:
            archive.extractall(folder)
    return folder


def test_the_judge_gives_its_stored_scores(folder):
    judge, cases = Judge.load(folder / "judge"), expected("judge")
    scores = [judge.check(case["context"], case["reply"]).score for case in cases]
    # The encoder's 8-bit arithmetic differs a little between processors.
    assert scores == pytest.approx([case["score"] for case in cases], abs=0.05)


def test_the_judge_gives_the_same_verdicts_once_saved_again(folder):
    judge, cases = Judge.load(folder / "judge"), expected("judge")
    judge.save(folder / "judge-again")
    again = Judge.load(folder / "judge-again")
    for case in cases:
        assert again.check(case["context"], case["reply"]) == judge.check(case["context"], case["reply"])


def test_the_bot_gives_its_stored_replies_also_once_saved_again(folder):
    Bot.load(folder / "bot").save(folder / "saved-again")
    for name in "bot", "saved-again":
        bot = Bot.load(folder / name, Judge.load(folder / "judge"))
        for case in expected("bot"):
            record = bot.reply(case["context"], case["engine"]).to_record()
            assert {key: record[key] for key in case["expected"]} == case["expected"]


def test_a_block_erases_from_the_bot_and_leaves_its_rules(folder, tmp_path):
    def stored():
        return b" ".join(path.read_bytes() for path in tmp_path.glob("data-*/**/*") if path.is_file())

    old = Bot.load(folder / "bot")
    old.save(tmp_path)
    assert b"volunteer" in stored()
    old.with_blocked("A volunteer can show you how.").save(tmp_path)
    bot = Bot.load(tmp_path)
    assert b"volunteer" not in stored()
    assert bot.reply("Who are you").text == "I look after the tool library."
    assert bot.settings.fallback == old.settings.fallback
    assert set(old.settings.edits.blocked) < set(bot.settings.edits.blocked)
    assert 0 < bot.report.replies < old.report.replies
