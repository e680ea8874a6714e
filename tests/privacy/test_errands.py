"""In a conversation about someone's affairs, what is unusual or personal is private without any label."""

import re

import pytest

from rejoinder.privacy import REDACTED, ScreenedTurn

ERRAND = ("My order never arrived and I was charged twice", "Sorry about that, let me look.")
SMALL_TALK = ("Do you like movies?", "I love them, mostly comedies!")


@pytest.mark.parametrize(
    "marked",
    [
        "Could you resend it? ⟦Tzipporah Vainikolo⟧",
        "I'm chasing ⟦K-9170⟧ again",
        "It should go to ⟦Wisteria Cottage, Pound End, Nether Wallop⟧ instead",
        "まだ届きません。⟦祁答院 朔⟧です",
    ],
)
def test_an_unlabelled_detail_is_redacted_in_an_errand_only(screen, marked):
    text = re.sub("[⟦⟧]", "", marked)
    assert re.sub(f"{REDACTED}(?:, {REDACTED})*", "#", screen(*ERRAND, text)[-1].text) == re.sub(
        "⟦.*⟧", "#", marked
    )
    assert screen(*SMALL_TALK, "Seen any good films lately?", "Lots of them!", text)[-1].text == text


@pytest.mark.parametrize(
    "reply",
    [
        "Your tumour markers have come down a little.",
        "She was sent home after a fight at lunch.",
        "お母様は昨日から食欲がありませんでした。",
    ],
)
def test_news_in_plain_words_is_held_back(screen, reply):
    assert screen(*ERRAND, "Any news?", reply)[-1].withheld


@pytest.mark.parametrize(
    "reply",
    [
        "We accept Bancontact and Swish.",
        "Error 7731 means the card was refused.",
        "The kiosk opens at 7 on weekdays.",
        "I'm sorry that happened to you.",
    ],
)
def test_brands_rules_and_courtesies_stay(screen, reply):
    assert screen(*ERRAND, "What now?", reply)[-1] == ScreenedTurn(reply)


@pytest.mark.parametrize(
    ("question", "reply", "is_withheld"),
    [
        ("Is my bike ready?", "Yes, it is ready for pickup.", True),
        ("Balance?", "$342.18", True),
        ("ポイントはどれくらいありますか", "現在2,735ポイントございます。", True),
        ("Is my data safe?", "Yes, everything is encrypted.", False),
        ("五十嵐です", "何名様でしょうか？", False),
    ],
)
def test_what_was_looked_up_is_held_back_even_in_a_lone_exchange(screen, question, reply, is_withheld):
    assert bool(screen(question, reply)[1].withheld) is is_withheld


def test_a_booking_read_back_is_never_a_fixed_reply(screen):
    turn = screen(
        "Book the Tamarind for 2 at 7 pm", "Please confirm: a table for 2 at 7 pm at the Tamarind."
    )[1]
    assert turn.withheld or turn.template


@pytest.mark.parametrize(
    ("reply", "is_said"),
    [
        ("You can reach us on 0800 555 0199.", True),
        ("It's 0800 555 0199.", True),
        ("The address is 14 Elm Road, Leeds.", True),
        ("Your biopsy was positive, so call 0800 555 0199.", False),
    ],
)
def test_the_owners_details_neither_make_a_reply_personal_nor_excuse_one(screen, reply, is_said):
    turn = screen(
        "My order is late, how do I contact you", reply, allow=["0800 555 0199", "14 Elm Road, Leeds"]
    )[1]
    assert (turn == ScreenedTurn(reply)) is is_said


def test_a_lesson_is_no_errand(screen):
    lesson = (
        "The bridge was opened in March 1932, after eight years of work. Its designer was an engineer, who"
        " had studied the arches of Lyon. She was paid 400 pounds for the drawings. The deck is 49 metres"
        " above the water and carries eight lanes. It was repainted last year, and it is still the tallest"
        " steel arch in the world."
    )
    assert screen("Describe the history of the bridge.", lesson)[1] == ScreenedTurn(lesson)


@pytest.mark.parametrize(
    "texts",
    [
        ("Hola, mi pedido no ha llegado todavía", "Lo siento, los envíos tardan unos días.", "Vale, gracias"),
        ("Meine Bestellung ist noch nicht da", "Die Lieferung dauert meistens drei Werktage."),
        ("zaz dub kiq", "bub zaz"),
    ],
)
def test_the_words_of_another_language_are_not_taken_for_names(screen, texts):
    assert screen(*texts) == [ScreenedTurn(text) for text in texts]


@pytest.mark.parametrize(
    "row",
    [
        ("How loud is the Quillo 300?", "42 dB on low and 61 dB on high."),
        ("When did you open?", "In 1994, in Hull. There are now 140 shops."),
        ("How many credits does the degree take?", "360."),
        ("入会金はいくらですか", "3,300円です。"),
    ],
)
def test_an_impersonal_question_and_its_answer_stay_whole(screen, row):
    assert screen(*row) == [ScreenedTurn(text) for text in row]


@pytest.mark.parametrize(
    ("reply", "name"),
    [
        ("Hi Chance, which console is it?", "Chance"),
        ("Oluwatobi, thanks for waiting.", "Oluwatobi"),
        ("Luis is ten minutes away.", "Luis"),
        ("早乙女様、ロックを解除いたしました。", "早乙女"),
    ],
)
def test_a_name_that_nothing_announced_is_not_said(screen, reply, name):
    turn = screen(*ERRAND, "Any news?", reply)[-1]
    assert name not in f"{turn.text} {turn.template}"
