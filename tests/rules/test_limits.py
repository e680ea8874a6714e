import pytest

GROW = '<think><set name="x"><get name="x"/>a</set></think>'
MANY = "".join(f"<q><subj>?a{n}</subj><pred>?b{n}</pred><obj>?c{n}</obj></q>" for n in range(9))


def for_ever(content):
    return f"<condition name='x'><li>{content}<loop/></li></condition>"


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("<srai>GO <star/></srai>", "cycle"),
        (f"{GROW}<srai>GO <star/></srai>", "too deep"),
        ("<srai>GO <star/> more</srai>", "too deep"),
        ("<condition name='x'><li><value><srai>GO a <star/></srai></value></li></condition>", "too deep"),
        (for_ever(""), "<loop/>"),
        ("<srai>GO <star/> <star/></srai>", "characters|steps"),
        (
            for_ever("<set name='y'>a<get name='y'/><get name='y'/></set>"),
            "characters",
        ),
        (
            for_ever(f"{GROW}<think><set><name><get name='x'/></name>a</set></think>"),
            "stored",
        ),
        (f"<select>{MANY}</select>", "steps"),
    ],
)
def test_a_runaway_rule_is_named_and_proposes_nothing(make_bot, caplog, template, cause):
    triples = "\n".join(f"a:b:{number}" for number in range(20))
    bot = make_bot(("HELLO", "Hi."), ("GO *", template), files={"triples.txt": triples})
    assert bot.chat("go secret", "hello") == ["", "Hi."]
    (message,) = caplog.messages
    assert "rules.aiml:3 " in message
    assert any(word in message for word in cause.split("|"))
    assert "secret" not in message.lower()


def test_calls_that_double_are_bounded(make_bot, caplog):
    bot = make_bot(
        ("GO * *", '<think><srai>GO <star index="2"/></srai><srai>GO <star index="2"/></srai></think>x')
    )
    assert bot.say("go" + " a" * 5) == "x"
    assert bot.say("go" + " a" * 40) is None
    assert "steps" in caplog.text


def test_a_rule_may_call_itself_while_something_changes(make_bot):
    count_up = '<think><set name="n"><map name="successor"><get name="n"/></map></set></think>'
    template = f'{count_up}<condition name="n"><li value="50">Done.</li><li><srai>GO</srai></li></condition>'
    assert make_bot(("GO", template), files={"predicates.txt": "n:0"}).say("go") == "Done."


def test_an_author_can_catch_a_cycle(make_bot, caplog):
    assert (
        make_bot(("A", "<srai>B</srai>"), ("B", "<srai>A</srai>"), ("INFINITE LOOP", "Oops.")).say("a")
        == "Oops."
    )
    assert "rules.aiml:3 " in caplog.text
    assert make_bot(("*", "<srai>A</srai>"), ("INFINITE LOOP", "<srai>A</srai>")).say("b") is None


@pytest.mark.parametrize("element", ["* A", "^", "<set>runs</set>"])
def test_backtracking_is_not_exponential(make_bot, caplog, element):
    bot = make_bot((f"{element} " * 40 + "B A", "never"), ("*", "other"), files={"sets/runs.txt": "a\na a"})
    assert bot.say("b " * (element == "^") + "a " * 200 + "b") == "other"
    assert not caplog.messages


def test_an_oversized_turn_is_passed_over(make_bot, caplog):
    bot = make_bot(("*", "Yes."))
    assert bot.chat("word " * 30_000, "word " * 10_000) == ["", "Yes."]
    assert "100,000 characters" in caplog.text


def test_the_replies_to_many_sentences_are_bounded_together(make_bot, caplog):
    assert make_bot(("*", "word " * 1000)).say("a. " * 1000) is None
    assert "rules.aiml:2 " in caplog.text


@pytest.mark.parametrize("tag", ["<response/>", "<request/>"])
def test_recalling_a_long_turn_counts_as_work(make_bot, caplog, tag):
    bot = make_bot(("GO", f"<think>{tag * 200}</think>Done."))
    padded = " " * 99_000 + "a"
    assert (bot.say("a", "a", "go"), bot.say(padded, padded, "go")) == ("Done.", None)
    assert "steps" in caplog.text


def test_long_near_misses_are_bounded(make_bot, caplog):
    assert make_bot(("^" + " A" * 2000 + " B", "never"), ("*", "other")).say("a " * 20_000) is None
    assert "steps" in caplog.text
