"""The memory budget. benchmarks/bench_scale.py shows it kept on logs large enough to strain it."""

import re

import pytest

from rejoinder import Bot, Conversation, Turn, read_logs
from rejoinder.bot import budget, ingest, screening
from rejoinder.cli.options import parse_size
from rejoinder.engines.retrieval import next_reply_training
from rejoinder.runtime.workers import Workers
from rejoinder.runtime.workspace import BudgetError, Workspace


def test_a_hopeless_budget_is_refused_before_the_logs_are_read(sources):
    def endless():
        for _ in range(100):
            yield from read_logs(sources.logs)
        pytest.fail("it read on")

    with pytest.raises(BudgetError, match=r"--memory 200MB is too little.*--memory 0\.5GB"):
        Bot.train(endless(), memory=200 * 10**6)


@pytest.mark.parametrize("cause", ["these logs", "the language model of these logs"])
def test_a_refusal_gives_a_budget_that_works_and_keeps_the_work_done(sources, tmp_path, monkeypatch, cause):
    if cause == "these logs":
        monkeypatch.setattr(budget, "_INDEX_PER_TURN", 10**7)
    else:
        monkeypatch.setattr("rejoinder.engines.smt.training.decoding_memory", lambda size: 10**9)
    with pytest.raises(BudgetError, match=f"too little for {cause}") as refusal:
        Bot.train(read_logs(sources.other_logs), folder=tmp_path, memory=600 * 10**6)
    advised = parse_size(re.search(r"with --memory (\S+)\.$", str(refusal.value))[1])
    monkeypatch.setattr(screening, "_write_survey", lambda *_: pytest.fail("the logs were screened again"))
    assert Bot.train(read_logs(sources.other_logs), folder=tmp_path, memory=advised).report.replies


def test_logs_too_large_to_learn_whole_are_sampled_and_still_searched_whole(monkeypatch):
    monkeypatch.setattr(ingest, "MOST_PAIRS", 100)
    monkeypatch.setattr(next_reply_training, "_MOST_EXAMPLES", 128)
    monkeypatch.setattr(budget.Needs, "beside_second_process", lambda *_: None)  # which sees no patches
    things = [
        f"{first}{second}{third}o" for first in "bdfgkl" for second in "aeiou" for third in "bdfgklmnps"
    ]
    chats = [
        Conversation(thing, (Turn("A", f"any {thing} left?"), Turn("B", f"we have one more {thing}")))
        for thing in things
    ]
    bot = Bot.train(chats, kind="public", lang="en", workers=1)
    assert bot.report.replies == len(things)
    for thing in things[::31]:
        assert bot.reply([f"any {thing} left?"], engine="ir-status").text == f"we have one more {thing}"
    model = bot.smt.decoder.language_model
    scores = [model.score(bot.smt.encode(f"we have one more {thing}")).log_probs.sum() for thing in things]
    assert min(scores[::3]) > max(scores[1::3] + scores[2::3])


def test_many_cores_are_used_only_as_far_as_they_fit(tmp_path):
    needs = budget.Needs(resident=150 * 10**6, retrieval=350 * 10**6, tokens=14 * 10**6)

    def use(gigabytes):
        workspace = Workspace(tmp_path, Workers(64), int(gigabytes * 10**9))
        learners = needs.reserve(workspace)
        readers = budget.for_reading(workspace, "en").workers.count
        return readers, learners.workers.count, bool(needs.beside_second_process(learners))

    assert use(1) == (4, 2, False)
    assert use(16) == (64, 64, True)


def test_the_busiest_speakers_are_counted_across_shards(monkeypatch):
    monkeypatch.setattr(screening, "SHARD_CHARACTERS", 300)
    names = [f"agent {size}" for size in range(1, 13) for _ in range(size)]
    chats = [
        Conversation("", (Turn("caller", "Hello?"), Turn(name, "Hi there.")))
        for name in names[::2] + names[1::2]
    ]
    report = Bot.train(chats, workers=1).report
    assert (report.speakers, report.other_speakers) == ({f"agent {size}": size for size in range(5, 13)}, 4)
