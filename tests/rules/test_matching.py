import random

import pytest

SETS = {"pair": ["a b", "a", "c"], "one": ["b", "c"]}
RANKS = {"$": 0, "#": 1, "_": 2, "word": 3, "set": 4, "^": 5, "*": 6}


def ways(pattern, words, at=0):
    """Every way to match, as (the choices made, the wildcards' words). The slow twin of the search."""
    if not pattern:
        yield from [([], [])] if at == len(words) else []
        return
    head, limit = pattern[0], words.index("/", at) if "/" in words[at:] else len(words)
    if head in SETS:
        ends = [end for end in range(at + 1, limit + 1) if " ".join(words[at:end]) in SETS[head]]
        options = [((RANKS["set"], -end), end) for end in ends]
    elif head in "#_^*":
        options = [((RANKS[head], end), end) for end in range(at + (head in "_*"), limit + 1)]
    else:
        rank = RANKS["$" if head[0] == "$" else "word"]
        options = [((rank, 0), at + 1)] if words[at : at + 1] == [head.lstrip("$")] else []
    for choice, end in options:
        star = [" ".join(words[at:end])] if head in SETS or head in "#_^*" else []
        for choices, stars in ways(pattern[1:], words, end):
            yield [choice, *choices], star + stars


def random_rules(rng):
    set_name = rng.choice(list(SETS))
    tokens = ["a", "b", "c", "a", "b", "$a", "#", "_", "^", "*", set_name]
    thats = [("*",), ("*",), ("a",), ("^", "b"), ("_", "c", "#")]
    return list(
        dict.fromkeys((tuple(rng.choices(tokens, k=rng.randint(1, 4))), rng.choice(thats)) for _ in range(25))
    )


def as_category(number, pattern, that):
    written = " ".join(f"<set>{token}</set>" if token in SETS else token for token in pattern)
    stars = "".join(f'[<star index="{index}"/>]' for index in range(1, 5))
    path = f"<pattern>{written}</pattern><that>{' '.join(that)}</that>"
    return f"<category>{path}<template>{number}{stars}</template></category>"


@pytest.mark.parametrize("seed", range(30))
def test_the_search_agrees_with_trying_every_rule(make_bot, seed):
    rng = random.Random(seed)
    rules = random_rules(rng)
    categories = [as_category(number, *rule) for number, rule in enumerate(rules)]
    learned = seed % 3 * 8  # learned rules are in a graph of their own, which must not change any priority
    teach = ("$TEACH", f"<learn>{''.join(categories[:learned])}</learn>")
    files = {f"sets/{name}.txt": "\n".join(members) for name, members in SETS.items()}
    bot = make_bot(teach, *categories[learned:], files=files)
    for _ in range(60):
        words, said = rng.choices("abcd", k=rng.randint(1, 6)), rng.choices("abc", k=rng.randint(1, 3))
        matches = [
            (choices, number, stars[: len(stars) - sum(token in "#_^*" for token in that)])
            for number, (pattern, that) in enumerate(rules)
            for choices, stars in ways([*pattern, "/", *that, "/"], [*words, "/", *said, "/"])
        ]
        expected = None
        if matches:
            _, number, stars = min(matches)
            expected = str(number) + "".join(f"[{star}]" for star in [*stars, "", "", "", ""][:4])
        assert bot.say("teach", " ".join(said), " ".join(words)) == expected


def test_a_caret_backtracks(make_bot):
    bot = make_bot(("^ HELLO", "after [<star/>]"), ("^ HELLO THERE", "there"), ("^ BYE", "bye"))
    assert bot.chat("hello hello", "hello", "hello hello there") == ["after [hello]", "after []", "there"]


def test_a_that_of_a_caret_and_one_word(make_bot):
    bot = make_bot(("YES", "^ TEA", "Milk?"), ("YES", "Good."))
    assert [bot.say(said, "yes") for said in ("Tea?", "Hi. Some tea?", "Tea? No, coffee.")] == [
        "Milk?",
        "Milk?",
        "Good.",
    ]


def test_wildcards_are_not_greedy_and_keep_what_was_written(make_bot):
    bot = make_bot(("* * *", '<star/>|<star index="2"/>|<star index="3"/>'), ("CALL ME *", "<star/>"))
    assert bot.say("one Two three four") == "one|Two|three four"
    assert bot.say("(one) - two, " + "x" * 600 + "-y)") == "one|two|" + "x" * 600 + "-y"
    assert bot.say("Call me Jean-Luc O'Brien, v2.5!") == "Jean-Luc O'Brien, v2.5"


@pytest.mark.parametrize(
    ("pattern", "request_"),
    [
        ("how are you?", "HOW   ARE YOU"),
        ("I DON'T KNOW", "I don’t know…"),
        ("I DON'T KNOW", "i do not know"),
        ("I CANNOT LOG IN", "I can't log in"),
        ("WHO IS *?", "who's that"),
        ("I LIKE*", "I like tea"),
        ("C# IS *", "c# is fine"),
        ("CAFÉ 24", "Cafe\u0301 ２４"),
        ("👍", "👍"),
        ("HELLO", "hello 😀"),
        ("*", "?!"),
        ('ARE YOU <bot name="name"/>', "are you Rejoinder?"),
        ("ROOM <set>number</set>", "room 101"),
    ],
)
def test_patterns_and_inputs_are_normalised_alike(make_bot, pattern, request_):
    assert make_bot((pattern, "matched")).say(request_) == "matched"


def test_a_normalised_pattern_displaces_no_other_rule(make_bot):
    bot = make_bot(
        ("WHAT IS *", "plain"),
        ("WHAT'S *", "contracted"),
        ("WHO'S *", "<srai>WHO IS <star/></srai>"),
        ("* + *", "sum"),
        ("*", "other"),
    )
    assert bot.chat("what's this", "who's this", "two words") == ["plain", "other", "other"]
    assert any("symbol" in warning for warning in bot.report.warnings)


def test_that_comes_before_the_topic(make_bot):
    bot = make_bot(
        ("PETS", '<think><set name="topic">black cats</set></think>Sure?'),
        '<topic name="* CATS"><category><pattern>YES</pattern><template><think><set name="topic"/></think>'
        "<topicstar/></template></category></topic>",
        "<category><pattern>NO</pattern><topic>BLACK *</topic><template>topic</template></category>",
        ("NO", "SURE", "that"),
        ("YES", "no topic"),
    )
    assert bot.chat("yes", "pets", "no", "no", "yes", "yes") == [
        "no topic",
        "Sure?",
        "that",
        "topic",
        "black",
        "no topic",
    ]


@pytest.mark.parametrize(
    ("request_", "decisive", "line"),
    [
        ("opening hours", True, 2),
        ("could you please tell me opening hours", True, 2),
        ("could you please tell me jokes", False, 4),  # its own words lead only to the catch-all
        ("um er opening hours", True, 2),
        ("jokes", False, 4),
        ("I like tea", True, 7),
        ("I like long walks by the sea", False, 7),
        ("opening hours. And here is much else that I want", False, 2),
        ("who made you", False, 8),  # the reply has a hole
    ],
)
def test_a_rule_is_decisive_on_the_inputs_own_words(make_bot, request_, decisive, line):
    bot = make_bot(
        ("OPENING HOURS", "Nine to five."),
        ("COULD YOU PLEASE TELL ME *", "<sr/>"),
        ("SMALL TALK", "Nice weather."),
        ("*", "<srai>SMALL TALK</srai>"),
        ("* OPENING HOURS", "<srai>OPENING HOURS</srai>"),
        ("I LIKE *", "Why?"),
        ("WHO MADE YOU", 'It was <bot name="maker"/>.'),
    )
    best = bot.best(request_)
    assert (best.decisive, best.engine) == (decisive, "rules")
    assert best.source.to_record() == {"file": str(bot.source / "rules.aiml"), "line": line}
