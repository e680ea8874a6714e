"""Tells the figures, dates and statuses of one customer from the facts that hold for everyone."""

from collections.abc import Iterator

from rejoinder.privacy.en import facts as en
from rejoinder.privacy.evidence import CERTAIN, LIKELY, QUOTE
from rejoinder.privacy.ja import facts as ja
from rejoinder.privacy.mentions import Past, Reading
from rejoinder.privacy.passage import DOCTOR
from rejoinder.privacy.patterns import CASE_NEWS, NAME, STATUS, Cover, Line, Span, lazy, words
from rejoinder.privacy.sentences import TIMELESS, Sentence
from rejoinder.privacy.values import COUNT, DAY, DURATION, MONEY, PLACE, TIME, VAGUE, Value

_PRICE_QUESTION = lazy(f"{en.PRICE_QUESTION}|{ja.PRICE_QUESTION}")
_LABELLED = ("room", "flight", "tickets")  # roles of a count
_SOMEONE = lazy(f"{en.SOMEONE}|{ja.SOMEONE}")
_ASKS_STATE, _TELLS_STATE = lazy(en.ASKS_STATE), lazy(en.TELLS_STATE)
_YEAR = lazy(r"(?:19|20)[0-9]{2}")
_BEFORE_PLACE = lazy(en.BEFORE_PLACE)
_PURCHASE_CUES = words(f"{en.PURCHASE_CUES} {ja.PURCHASE_CUES}")
# Log odds. A sentence with a figure is held back on less evidence than one without.
_FIGURES_ABOVE, _NEWS_ABOVE = -0.6, 0.5
_LONG_REPLY, _IN_A_LONG_REPLY_ABOVE = 5, 2.5  # sentences, log odds
_SURE_RULE_BELOW = -2.5  # only so sure a model overrules the patterns


def claims_in_force(reading: Reading, sentences: list[Sentence], filled: list[Value]) -> list[Span]:
    """What a reply says of one person without a value that another conversation could fill."""
    passage = reading.passage
    claims = [
        claim
        for claim in passage.claims
        if claim.kind != CASE_NEWS or (not passage.is_on_public_topic and reading.is_in_a_case)
    ]
    if reading.question and sentences and _tells_a_state(reading.question.passage.line, sentences[0]):
        claims.append(Span(sentences[0].start, sentences[0].end, STATUS))
    if passage.in_errand and reading.question:
        slots = Cover(passage.line, filled)
        for sentence in sentences:
            if not slots.touches(sentence.start, sentence.end) and _leans_personal(reading, sentence):
                claims.append(Span(sentence.start, sentence.end, CASE_NEWS))
    return claims


def _tells_a_state(question: Line, answer: Sentence) -> bool:
    return bool(
        "my" in question.cues
        and _TELLS_STATE.regex.match(answer.lower)
        and _ASKS_STATE.regex.search(question.lower)
        and not answer.is_hedged
    )


def is_in_first_person(line: Line) -> bool:
    """What a speaker says of their own booking cannot be filled with the listener's."""
    return "my" in line.cues and "your" not in line.cues


def personal_values(reading: Reading, past: Past) -> list[Value]:
    """The values and places in a turn that belong to its conversation."""
    in_a_case = reading.is_in_a_case
    sentences = reading.passage.sentences
    # In idle chat no echo counts.
    weighs_echoes = in_a_case or any(turn.passage.is_dealing for turn in (reading, *past.readings[-4:]))
    if not (in_a_case or any(each.strengths or (weighs_echoes and each.may_echo) for each in sentences)):
        return []
    candidates = _candidates(reading)
    personal: list[Value] = []
    for sentence in sentences:
        values = []
        while candidates and candidates[-1].start < sentence.end:
            values.append(candidates.pop())
        if values and in_a_case and _leans_personal(reading, sentence):
            personal += _belonging(reading, values, True, past)
        elif values:
            personal += _personal_by_wording(reading, sentence, values, past, weighs_echoes)
    return personal


def _leans_personal(reading: Reading, sentence: Sentence) -> bool:
    threshold = _FIGURES_ABOVE if sentence.has_figure else _NEWS_ABOVE
    # Among the many sentences of a guide or an essay, one would pass by chance.
    if len(reading.passage.sentences) > _LONG_REPLY and not _SOMEONE.regex.search(sentence.lower):
        threshold = _IN_A_LONG_REPLY_ABOVE
    return sentence.is_above(threshold, reading.question_signs)


def _is_surely_a_rule(sentence: Sentence) -> bool:
    return sentence.odds < _SURE_RULE_BELOW and sentence.is_statement and TIMELESS in sentence.signs


def _personal_by_wording(
    reading: Reading, sentence: Sentence, values: list[Value], past: Past, weighs_echoes: bool
) -> list[Value]:
    in_a_case = reading.is_in_a_case
    strengths = frozenset() if in_a_case and _is_surely_a_rule(sentence) else sentence.strengths
    # Many rules name a day or a town that the customer did too. Few name their very hour or room.
    is_exact = in_a_case and any(
        (value.kind == TIME or value.role in _LABELLED) and _is_echo(value, past) for value in values
    )
    is_personal = CERTAIN in strengths or LIKELY in strengths or (QUOTE in strengths and _is_purchase(past))
    if not (is_personal or is_exact or (weighs_echoes and sentence.may_echo)):
        return []
    found = list(_belonging(reading, values, is_personal, past))
    return (
        found if found and not (sentence.is_hedged if CERTAIN in strengths else sentence.is_general) else []
    )


def _candidates(reading: Reading) -> list[Value]:
    """Last first."""
    passage = reading.passage
    values = [value for value in reading.values if value.form != VAGUE or value.key[:1].isdigit()]
    if passage.is_dealing and passage.places:
        taken = Cover(passage.line, (*passage.private, *passage.public, *reading.names, *values))
        values += [place for place in passage.places if not taken.touches(place.start, place.end)]
    return sorted(values, reverse=True)


def _is_purchase(past: Past) -> bool:
    """Whether more is going on than a question about a price."""
    if not past.readings or not _PRICE_QUESTION.regex.search(past.readings[-1].passage.line.lower):
        return True
    return any(
        not _PURCHASE_CUES.isdisjoint(turn.passage.line.cues) or turn.passage.private for turn in past.by_user
    )


def _belonging(reading: Reading, values: list[Value], is_personal: bool, past: Past) -> Iterator[Value]:
    """The values of a sentence that are one person's: most if it is personal, otherwise the echoes."""
    line = reading.passage.line
    echoes = [] if is_personal else [value for value in values if _is_echo(value, past)]
    # Filling one value and keeping its neighbour would make up a fact: "Dr. X is free at 5 pm".
    is_personal |= any(value.kind in (TIME, DAY) or value.role == "people" for value in echoes) or any(
        reading.passage.as_value(name.start, name.end, NAME).kind == DOCTOR for name in reading.names
    )
    for value in values:
        if value.kind == PLACE:
            is_located = _BEFORE_PLACE.regex.search(line.lower, max(value.start - 12, 0), value.start)
            belongs = (is_personal and bool(is_located)) or _is_echo(value, past)
        elif value.kind == DURATION:
            belongs = is_personal and _is_echo(value, past)  # "your refund takes 5 days" holds for everyone
        elif (
            value.text.lower() == "today"
            or (_YEAR.regex.fullmatch(value.text) and not line.lower.endswith(" is ", 0, value.start))
            or _is_model_number(line, value)
        ):
            belongs = False
        else:
            is_echoed_count = value in echoes and value.role in _LABELLED
            belongs = is_personal or is_echoed_count or (bool(echoes) and value.kind in (TIME, DAY))
        if belongs:
            yield value


def _is_echo(value: Value, past: Past) -> bool:
    if value.kind != PLACE:
        return value.kind != MONEY and value.text.lower() != "today" and past.has_said(value)
    first_word = value.text.lower().removeprefix("the ").split()[0]
    return any(first_word in turn.passage.line.cues for turn in past.by_user)


def _is_model_number(line: Line, value: Value) -> bool:
    """The 15 of "your iPhone 15"."""
    if value.kind != COUNT or value.role in ("room", "seat", "gate", "flight", "people"):
        return False
    *earlier, word = ["", *line.plain[max(value.start - 24, 0) : value.start].split(" ")[:-1]]
    return len(earlier) > 1 and word.isalpha() and not word.islower()
