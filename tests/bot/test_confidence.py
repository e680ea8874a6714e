import csv
import gzip
import random

import numpy as np
import pytest
from sacrebleu.metrics import CHRF

from rejoinder import Bot, read_logs
from rejoinder.bot import choice
from rejoinder.engines import Proposal
from rejoinder.evaluation import held_out_exchanges

# Model-written.
OFF_TOPIC = [
    "how many homeless people are there",
    "Who painted the Mona Lisa?",
    "what do penguins eat",
    "Give me a recipe for lasagne",
    "how tall is the Eiffel tower",
    "play some jazz",
    "Will it snow on Sunday?",
    "xqzv plorf",
]
LAPTOP = ["Do you sell laptops?", "Yes, we have one in stock.", "How much?", "The laptop costs $900."]
KETTLE = ["Do you sell kettles?", "Yes, a steel one.", "How much?", "The kettle costs $25."]


class Doubter:
    def scores(self, history, replies):
        return [0.2 for _ in replies]


def test_confidence_falls_from_the_logged_question_through_a_rewording_to_a_near_miss(faq):
    questions = ["What is your refund policy?", "Can I get my money back?", "What is your dog called?"]
    logged, reworded, near_miss = (faq.reply(each, min_confidence=0).confidence for each in questions)
    assert 1 > logged > reworded > 2 * near_miss > 0
    assert logged > 0.9


def test_every_candidate_has_a_confidence(faq):
    candidates = faq.reply("Can I get a refund?").candidates
    assert {each.engine for each in candidates} == {"retrieval", "smt"}
    assert all(0 <= each.confidence <= candidates[0].confidence for each in candidates)


def test_a_least_confidence_is_honoured(faq):
    confidence = faq.reply("Can I get a refund?").confidence
    assert not faq.reply("Can I get a refund?", min_confidence=confidence - 0.001).abstained
    reply = faq.reply("Can I get a refund?", min_confidence=confidence + 0.001)
    assert reply.abstained and "confidence is under" in reply.candidates[0].outcome


@pytest.mark.parametrize("turn", OFF_TOPIC)
def test_at_zero_the_bot_gives_its_best_whatever_it_is(faq, turn):
    assert faq.reply(turn).abstained
    reply = faq.reply(turn, min_confidence=0)
    assert not reply.abstained and reply.confidence < 0.3


def test_at_zero_a_blocked_reply_is_still_not_said(conversations):
    bot = Bot.train(conversations([["Hello", "Hello! How can I help?"], LAPTOP[:2]]))
    assert (
        bot.with_blocked("Hello! How can I help?").reply("Hello", min_confidence=0).text
        != "Hello! How can I help?"
    )


def test_a_product_that_the_logs_lack_gets_no_other_products_answer(conversations):
    bot = Bot.train(conversations([LAPTOP, KETTLE]))
    assert bot.reply("Do you sell pizza?").abstained
    assert bot.reply(["Do you sell pizza?", "Let me see.", "How much?"], min_confidence=0.4).abstained
    assert bot.reply(KETTLE[:3], min_confidence=0.4).text == KETTLE[3]


def test_the_judge_does_not_veto_a_reply_that_the_logs_are_sure_of(faq_folder):
    reply = Bot.load(faq_folder, Doubter()).reply("Do you ship abroad?")
    assert (reply.text, reply.score) == ("Yes, we ship to most countries.", 0.2)


def test_a_person_gets_suggestions_where_the_bot_holds_back_but_none_for_gibberish(faq):
    reply = faq.reply("Can I get my money back?", top=3, min_confidence=0.999)
    assert reply.abstained and "refund" in reply.suggestions[0].text
    assert not faq.reply("xqzv plorf wibble", top=3).suggestions


def test_suggestions_cover_different_things_that_agents_say(conversations):
    wordings = ["What day would you like to travel?", "On what day would you like to travel, please?"]
    wordings += [
        "Sure, what day would you like to be travelling?",
        "Tell me what day you would like to travel.",
    ]
    replies = wordings * 4 + ["Where are you going?", "How many tickets do you need?"] * 3
    bot = Bot.train(conversations([["I need a train", text] for text in replies]), allow=replies)
    texts = [each.text for each in bot.reply("I need a train", top=3).suggestions]
    assert len(texts) == 3 and set(texts) - set(wordings) == set(replies[-2:])


@pytest.mark.parametrize("mark", "*^#_")
def test_a_keyword_rule_beats_a_stored_reply_and_a_catch_all_does_not(conversations, tmp_path, mark):
    (tmp_path / "rules.aiml").write_text(
        f"<aiml><category><pattern>{mark} HUMAN {mark}</pattern><template>One moment.</template></category>"
        "<category><pattern>* YOU *</pattern><template>Tell me more.</template></category></aiml>"
    )
    logs = [["Can I talk to a human about this?", "Not at present."], LAPTOP[:2]]
    bot = Bot.train(conversations(logs), rules=tmp_path)
    reply = bot.reply(logs[0][0])
    assert (reply.text, reply.confidence) == ("One moment.", 1)
    assert bot.reply(LAPTOP[0]).text == LAPTOP[1]


@pytest.mark.parametrize("rows", [300, 5200])
def test_tickets_are_answered_and_other_subjects_are_not_at_any_size(public_data, conversations, rows):
    def tickets(part, count):
        with gzip.open(public_data / "faq" / "banking77" / f"{part}.csv.gz", "rt", newline="") as file:
            found = random.Random(0).sample(list(csv.DictReader(file)), count)
        return [[row["question"], f"See the page on {row['intent'].replace('_', ' ')}."] for row in found]

    bot = Bot.train(conversations(tickets("train", rows)), kind="public", workers=1)
    assert all(bot.reply(turn).abstained for turn in OFF_TOPIC)
    said = [(bot.reply(question), answer) for question, answer in tickets("test", 200)]
    right = [reply.text == answer for reply, answer in said if not reply.abstained]
    assert len(right) > 100 and np.mean(right) > 0.75


def test_confidence_is_calibrated_on_a_corpus_that_shaped_no_weight(public_data):
    chats = list(read_logs(public_data / "conversations" / "support" / "en-doc2dial.jsonl.gz"))
    random.Random(1).shuffle(chats)
    bot, asked = Bot.train(chats[:200], workers=1), held_out_exchanges(chats[200:], limit=200)
    replies = [bot.reply(each.context, min_confidence=0) for each in asked]
    confidence = np.array([reply.confidence for reply in replies])
    scores = [
        CHRF().sentence_score(reply.text, [each.reply]).score
        for reply, each in zip(replies, asked, strict=True)
    ]
    right = np.array(scores) >= 50
    assert abs(confidence.mean() - right.mean()) < 0.07
    assert confidence[right].mean() > 2 * confidence[~right].mean()


def test_a_reply_that_outranks_a_relevant_one_may_be_said_but_never_alone():
    def sayable(*relevances, blocked=()):
        entries = [
            choice._Entry(Proposal(str(each), "retrieval", 0), 0, 0, relevance=each) for each in relevances
        ]
        for entry in entries:
            entry.doubt = "unlike" if entry.relevance < 0.55 else None
            entry.ruled_out = "blocked" if entry.relevance in blocked else None
        choice._trust_likelier(entries, 0.03)
        return [entry.relevance for entry in entries if not (entry.doubt or entry.ruled_out)]

    assert sayable(0.01, 0.4, 0.9, 0.5) == [0.4, 0.9]
    assert sayable(0.4, 0.5) == sayable(0.4, 0.9, blocked=[0.9]) == []
