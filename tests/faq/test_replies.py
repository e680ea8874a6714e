import random
import string
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

from rejoinder import Bot, Conversation, Turn, read_logs
from rejoinder.bot.choice import Choice
from rejoinder.bot.offers import offer, offered_in, picked, worth_offering
from rejoinder.bot.replying import Request
from rejoinder.engines.faq import Match, engine
from rejoinder.errors import InputError
from rejoinder.lang.phrases import phrases_of

HOURS, SUNDAYS, REFUND = (
    "What are your opening hours?",
    "Are you open on Sundays?",
    "What is your refund policy?",
)


def after(bot, *turns, **options):
    """The reply to the last turn of a chat."""
    history = []
    for turn in turns:
        reply = bot.reply([*history, turn], **options)
        history += [turn, reply.text]
    return reply


def test_every_answer_is_said_as_written_with_no_judge(shop_folder, answers):
    bot = Bot.load(shop_folder)
    for question, answer in list(answers.items())[:-1]:
        reply = bot.reply(question.upper().rstrip("?"))
        assert (reply.text, reply.engine, reply.confidence, reply.score) == (answer, "faq", 1, None)
    assert "judge" not in vars(bot)


@pytest.mark.parametrize(
    ("message", "question"),
    [
        ("When are you open?", HOURS),
        ("Can I get my money back?", REFUND),
        ("whats your phone number", "How can I contact you?"),
        ("my card was refused", "Why did my payment fail?"),
    ],
)
def test_a_rewording_is_answered_alike_first_or_later(shop, answers, message, question):
    first = shop.reply(message)
    assert first.text == answers[question]
    assert question in first.reason
    for earlier in "When are you open?", "Do you sell gift cards?", "zxqv":
        assert after(shop, earlier, message) == first


def test_an_earlier_turn_helps_a_fragment(shop, answers):
    assert after(shop, "When are you open?", "And on Sundays?").text == answers[SUNDAYS]
    assert shop.reply("How much are they?").abstained
    assert (
        after(shop, "Do you sell gift cards?", "How much are they?").text
        == answers["Do you sell gift cards?"]
    )


@pytest.mark.parametrize(
    "message",
    [
        "Do you sell pizza?",
        "What does error 77 mean?",
        "Can I take the vitamin drops with warfarin?",
        "how many homeless people are there",
        "zxqv plorf",
        "((( ||| <s>",
        " ",
    ],
)
def test_what_no_row_answers_is_not_answered(shop, message):
    for reply in shop.reply(message), after(shop, "Do you sell gift cards?", message):
        assert reply.abstained
        assert reply.reason


def test_gibberish_is_not_answered(shop, japanese_shop):
    draws = random.Random(5)
    for bot, keys in (
        (shop, string.ascii_lowercase),
        (japanese_shop, "あいうかきくさしすたぬねはひふへまみむぱぴぷ"),
    ):
        mashed = [" ".join("".join(draws.choices(keys, k=5)) for _ in range(1 + at % 3)) for at in range(30)]
        assert [text for text in mashed if not bot.reply(text).abstained] == []


def test_japanese(japanese_shop):
    assert "9時" in japanese_shop.reply("何時まで開いていますか").text
    assert "03-5550-0123" in after(japanese_shop, "送料は？", "電話番号が知りたい").text
    assert japanese_shop.reply("ありがとうございました！").text == "どういたしまして。"
    for message in "ピザはありますか？", "ぬへもけ", "明日の天気は？":
        assert japanese_shop.reply(message).abstained


def test_at_confidence_zero_it_gives_its_best_and_at_one_only_what_it_was_told(shop, answers):
    assert shop.reply("Do you sell pizza?", min_confidence=0).text in answers.values()
    assert shop.reply("Do you sell pizza?", engine="faq").engine == "faq"
    assert shop.reply("When are you open?", min_confidence=1).abstained
    assert not shop.reply(HOURS, min_confidence=1).abstained
    for bad in 1.5, -1, float("nan"):
        with pytest.raises(InputError, match="from 0 to 1"):
            shop.reply(HOURS, min_confidence=bad)


def test_when_unsure_it_asks_and_the_next_turn_picks(shop, answers):
    asked = shop.reply("Can I get my money back?", min_confidence=1)
    assert (asked.abstained, asked.did_you_mean, asked.text) == (True, (REFUND,), f"Did you mean: {REFUND}")
    history = ["Can I get my money back?", asked.text]
    assert shop.reply([*history, "Yes please"]).text == answers[REFUND]
    assert shop.reply([*history, "no"]).abstained
    assert shop.reply([*history, "When are you open?"]).text == answers[HOURS]
    several = ["hm", offer([HOURS, REFUND], phrases_of("en"))]
    assert shop.reply([*several, "2"]).text == answers[REFUND]
    assert shop.reply([*several, "yes"]).did_you_mean == (HOURS, REFUND)
    assert shop.reply(["hm", "Did you mean: Is the moon cheese?", "yes"]).abstained


@pytest.mark.parametrize(
    ("language", "turn", "left"),
    [
        *(("en", turn, "b") for turn in ("2", "2.", "#2", "the second one", "Number two, please", "yes, 2")),
        *(("en", turn, "a") for turn in ("one", "The first", "option 1")),
        ("en", "the last one", "c"),
        *(("en", turn, "") for turn in ("No", "none of these", "Neither, thanks")),
        ("en", "yes", "abc"),
        *(("en", turn, None) for turn in ("no delivery yet", "Do you sell 2 kinds?", "17")),
        *(("ja", turn, "b") for turn in ("２", "2番です", "二つ目でお願いします", "②")),
        *(("ja", turn, "") for turn in ("いいえ", "どれも違います", "いいえ、違います。")),
        ("ja", "はい、そうです", "abc"),
        ("ja", "返品はできますか", None),
    ],
)
def test_picks(language, turn, left):
    found = picked(turn, "abc", phrases_of(language))
    assert (found if found is None else "".join(found)) == left


def test_questions_that_share_the_odds_are_offered_together():
    def offered(*confidences):
        return [
            match.confidence for match in worth_offering([Match(None, each) for each in confidences], 0.4)
        ]

    assert offered(0.3, 0.25, 0.2, 0.15) == [0.3, 0.25, 0.2]
    assert offered(0.45, 0.01) == [0.45]
    assert offered(0.2, 0.1) == offered() == []


def test_a_pick_may_name_its_question():
    assert picked("the refund one", [HOURS, REFUND], phrases_of("en")) == [REFUND]


@pytest.mark.parametrize("language", ["en", "ja"])
def test_an_offer_is_read_back_even_on_one_line(language):
    phrases = phrases_of(language)
    for count in 1, 2, 3:
        questions = [HOURS, "Is step (b) needed?", REFUND][:count]
        for turn in offer(questions, phrases), offer(questions, phrases).replace("\n", " "):
            assert offered_in(turn, phrases) == questions


def test_slots_are_filled_once_and_never_said_empty(shop):
    filled = shop.reply("Where is my order?", slots={"order": "{{order}}\\1"})
    assert filled.text == "Order {{order}}\\1 is at https://example.com/track/{{order}}\\1."
    assert shop.reply("Where is my order?", slots={"ORDER": 7}).text.startswith("Order 7 ")
    for slots in None, {"order": " "}, {"order": None}, {"other": "x"}:
        reply = shop.reply("Where is my order?", slots=slots, top=3)
        assert (reply.abstained, reply.did_you_mean) == (True, ())
        assert "order" in reply.reason
        assert "{{" not in str(reply.to_record(explain=True, suggestions=True))
        assert "{{" not in shop.reply("Where is my order?", slots=slots, min_confidence=0).text
    with pytest.raises(InputError, match="Slots"):
        shop.reply("Where is my order?", slots={"order": ["a"]})


def test_a_row_may_hand_over(shop):
    assert shop.reply("I want to speak to a human").handover
    assert not shop.reply(HOURS).handover


@pytest.mark.parametrize(
    ("message", "line"),
    [("Hi there!", "Hello"), ("ok, thank you so much", "welcome"), ("thanks, bye", "Goodbye")],
)
def test_greetings_and_thanks_get_a_plain_reply(shop, message, line):
    assert line in after(shop, HOURS, message).text


def test_a_greeting_before_a_question_is_not_the_question(shop, answers):
    assert shop.reply("Hello, when are you open?").text == answers[HOURS]


def test_faq_logs_and_rules_work_together(shop_file, answers, tmp_path):
    (tmp_path / "own.aiml").write_text(
        "<aiml><category><pattern>^ LAWYER ^</pattern><template>Fetching the manager.</template></category>"
        "<category><pattern>*</pattern><template>Tell me more.</template></category></aiml>"
    )
    told = Turn("agent", "Yes, while you wait.", "assistant")
    asked = (f"Do you sharpen {thing}?" for thing in ("knives", "scissors", "shears", "chisels"))
    chats = [Conversation(text, (Turn("user", text, "user"), told)) for text in asked]
    bot = Bot.train([*read_logs(shop_file), *chats], rules=tmp_path)
    assert bot.reply("Can I get my money back?").text == answers[REFUND]
    assert bot.reply("Do you sharpen knives?").text == "Yes, while you wait."
    assert bot.reply("Refund my money or my lawyer will call").text == "Fetching the manager."
    assert bot.reply("When are you open?", top=3).suggestions[0].text == answers[HOURS]


def test_a_fragment_follows_its_exchange_into_the_logs_or_the_faq():
    examples = Path(__file__).parents[2] / "examples"
    bot = Bot.train(read_logs(faq=examples / "faq.csv", tickets=examples / "tickets.csv"))
    tyre = ["I have a flat tyre", "You can bring it to the workshop any day without booking."]
    for fragment in "How long will it take?", "How long does that take?":
        assert "puncture" in bot.reply([*tyre, fragment]).text
        assert "working days" in after(bot, "How much is delivery?", fragment).text
    assert "working days" in bot.reply([*tyre, "How long will delivery take?"]).text
    assert "puncture" not in after(bot, "Can I get my money back?", "How long will it take?").text


def test_a_fragment_is_looked_up_once_alone_and_once_in_context(shop_file, monkeypatch):
    chat = Conversation("1", (Turn("A", "Hi"), Turn("B", "Hello there!")))
    bot = Bot.train([*read_logs(shop_file), chat], kind="public")
    asked, find = [], engine.find_candidates
    monkeypatch.setattr(
        engine, "find_candidates", lambda text, *rest: asked.append(text) or find(text, *rest)
    )
    bot.reply(["When are you open?", "From nine to five.", "And on Sundays?"])
    assert asked == ["And on Sundays?", "When are you open? And on Sundays?"]


def test_threads_get_what_they_would_alone(shop):
    messages = ["When are you open?", "Do you sell pizza?", "refund", "hello"] * 5
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(shop.reply, messages)) == list(map(shop.reply, messages))


def test_threads_do_not_wait_for_each_other_to_ask_the_logs_and_rules(shop_file, tmp_path, monkeypatch):
    (tmp_path / "own.aiml").write_text(
        "<aiml><category><pattern>*</pattern><template>Tell me more.</template></category></aiml>"
    )
    bot, both = Bot.train(read_logs(shop_file), rules=tmp_path), Barrier(2, timeout=20)

    def choose(request):
        both.wait()
        return Choice([], [], ())

    monkeypatch.setattr(Request, "choose", choose)
    with ThreadPoolExecutor(2) as threads:
        assert all(reply.abstained for reply in threads.map(bot.reply, ["", ""]))


def test_a_source_names_its_row(shop, shop_file):
    assert str(shop.reply(SUNDAYS).source) == f"{shop_file}, row 2"
