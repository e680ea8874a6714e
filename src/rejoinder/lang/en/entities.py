"""English entities: spaCy's, mapped onto Sekine's types and widened with WordNet (section 2.4)."""

from collections.abc import Iterator
from itertools import groupby

from rejoinder.lang.acts import Rules
from rejoinder.lang.analysis import Entity
from rejoinder.lang.common_words import words
from rejoinder.lang.en.morphology import base_form, sense
from rejoinder.lang.en.normalise import LEXICON, TITLES, follows_introduction
from rejoinder.lang.entity_types import broaden, is_kind_of
from rejoinder.lang.markup import ADDRESS_TYPES
from rejoinder.lang.parsing import entity_spans
from rejoinder.models.parser import Token

_UNLABELLED = "NAME"
_NAMES = {
    _UNLABELLED: "Name_Other",
    "PERSON": "Person",
    "NORP": "Nationality",
    "FAC": "Facility_Other",
    "ORG": "Organization_Other",
    "GPE": "GPE_Other",
    "LOC": "Location_Other",
    "PRODUCT": "Product_Other",
    "EVENT": "Event_Other",
    "WORK_OF_ART": "Art_Other",
    "LAW": "Law",
    "LANGUAGE": "National_Language",
}
_NUMBERS = {
    "DATE": "Date",
    "TIME": "Time",
    "PERCENT": "Percent",
    "MONEY": "Money",
    "QUANTITY": "Measurement_Other",
    "ORDINAL": "Ordinal_Number",
    "CARDINAL": "Countx_Other",
}
_SOME = (
    r"(?:\d|\b(?:an?|one|two|three|four|five|six|seven|eight|nine|ten|few|several|many|couple of)|teen|ty)"
)
# Read against a number with the word before it, a bar, and the word after it: "am 25|years".
_FINER_NUMBERS = Rules(
    [
        ("Phone_Number", r"\d{3}\D{0,3}\d{3}\D{0,3}\d{4}"),
        ("Age", r"\bold\b|\baged?\b|^(?:am|turned|turning) \d\d?\|\W*$"),
        ("Date", r"\b(?:ago|last|next|this)\b.*(?:day|week|month|year)|\bago\b"),
        ("Time", r"\d:\d|\d ?[ap]\.?m\b|o ' clock"),
        ("Day_Of_Week", r"^\S* (?:mon|tues|wednes|thurs|fri|satur|sun)days?\|"),
        ("Period_Time", rf"{_SOME}[ |-]+(?:second|minute|hour)"),
        ("Period_Day", rf"{_SOME}[ |-]+(?:day|night)"),
        ("Period_Week", rf"{_SOME}[ |-]+week"),
        ("Period_Month", rf"{_SOME}[ |-]+month"),
        ("Period_Year", rf"{_SOME}[ |-]+(?:year|decade)"),
        ("Money", r"[$£€¥]|\b(?:dollars?|bucks|euros?|cents?|yen|credits)\b"),
        ("Temperature", r"degrees?\b|°"),
        ("Speed", r"mph|per hour"),
        ("Weight", r"\b(?:pounds?|lbs?|kg|kilos?|(?:kilo)?grams?|tons?|ounces?)\b"),
        ("Physical_Extent", r"\b(?:miles?|feet|foot|inch(?:es)?|yards?|[ck]m|\w*met(?:er|re)s?)\b"),
        ("Frequency", r"\|times\b|\b(?:daily|weekly|monthly|every)\b"),
        ("N_Person", r"\|(?:people|persons?|guests?|adults?|kids?|child|passengers?|brothers?|sisters?)"),
    ]
)
_LONGEST_TERM = 3
# "Animal" is no answer to "Which animal?", but these words for whole types are.
_SPECIFIC_CLASSES = words("fish bird insect reptile meat vegetable dessert flower tree car train")
# People often give these a capital, and the recogniser then takes them for names.
_EVERYDAY = ("Dish", "Food_Other", "Sport", "Game", "Academic", "Music")
# A common noun of these types ("friend", "hero", "place") names nothing in particular.
_NEED_A_NAME = words("Person Character God Location_Other Organization_Other Company War City")


def find_entities(tokens: list[Token]) -> list[Entity]:
    _complete_names(tokens)
    found: list[tuple[list[Token], str]] = []
    for span in list(entity_spans(tokens)):
        if span[0].entity in _NUMBERS:
            found.append((span, _number_type(span, tokens)))
        elif any(token.is_name or _is_unknown(token) for token in span):
            found.append((span, _name_type(span, tokens)))
        else:
            # Only the capital that starts a sentence made these look like a name.
            for token in span:
                token.entity = ""
    found += _terms(tokens)
    found.sort(key=lambda entity: entity[0][0].index)
    return [Entity(_text(span), entity_type) for span, entity_type in found]


def _is_unknown(token: Token) -> bool:
    is_word = len(token.norm) > 3 and token.norm.isalpha() and token.pos == "PROPN"
    return is_word and not any(sense(token.base, pos) for pos in ("NOUN", "VERB", "ADJ", "ADV"))


def _number_type(span: list[Token], tokens: list[Token]) -> str:
    before = tokens[span[0].index - 1].norm if span[0].index else ""
    after = tokens[span[-1].index + 1].norm if span[-1].index + 1 < len(tokens) else ""
    # The recogniser takes any long number for a date.
    is_bare = _text(span).isdigit() and len(span[0].norm) > 4
    broad = _NUMBERS["CARDINAL" if is_bare else span[0].entity or "CARDINAL"]
    return _FINER_NUMBERS.label(f"{before} {_text(span)}|{after}") or broad


def _name_type(span: list[Token], tokens: list[Token]) -> str:
    """The recogniser's label, made finer by WordNet. Its label for a name it has never seen is often ORG."""
    label, text = span[0].entity, _text(span).removeprefix("the ")
    if span[0].norm in TITLES or follows_introduction([token.norm for token in tokens], span[0].index):
        return "Person"
    known = sense(text, "PROPN")
    known_type = known.entity_type if known else ""
    is_place = is_kind_of(known_type, "Location")
    if known_type in _EVERYDAY or is_kind_of(known_type, broaden(_NAMES[label])):
        return known_type
    has_given_name = len(span) <= 3 and bool(LEXICON.get("given", span[0].norm))
    if is_place and (label in ("GPE", "LOC") or not has_given_name) and known and known.rank == "name":
        return known_type
    if label in ("ORG", _UNLABELLED) and (has_given_name or known_type == "Person"):
        return "Person"
    return known_type if label == _UNLABELLED and known and known.rank == "name" else _NAMES[label]


def _complete_names(tokens: list[Token]) -> None:
    """Make one entity of each known name that the recogniser missed, or found only a part of."""
    for is_name, group in groupby(tokens, lambda token: token.is_name and token.entity not in _NUMBERS):
        run = list(group)
        if is_name and not all(token.entity for token in run):
            label = next((token.entity for token in run if token.entity), _UNLABELLED)
            continues_entity = bool(run[0].entity) and not run[0].starts_entity
            for token in run:
                token.entity, token.starts_entity = label, token is run[0] and not continues_entity


def _terms(tokens: list[Token]) -> Iterator[tuple[list[Token], str]]:
    """What the recogniser left: addresses, bare numbers, and the longest terms with a type in WordNet."""
    end = len(tokens)
    while end:
        last = tokens[end - 1]
        span, entity_type = [last], None
        if last.norm in ADDRESS_TYPES:
            entity_type = ADDRESS_TYPES[last.norm]
        elif last.norm[0].isdigit() and not last.entity:
            entity_type = _number_type(span, tokens)
        elif (last.pos in ("NOUN", "PROPN", "ADJ") or last.tag == "VBG") and not last.entity:
            span, entity_type = _term_ending(tokens[max(0, end - _LONGEST_TERM) : end])
        if entity_type:
            yield span, entity_type
        end -= len(span)


def _term_ending(window: list[Token]) -> tuple[list[Token], str | None]:
    last = window[-1]
    noun = base_form(last.norm, "NNS") if last.tag in ("NNS", "NNPS") else last.norm
    for start in range(len(window) - 1):
        span = window[start:]
        if all(token.pos in ("NOUN", "PROPN", "ADJ") and not token.entity for token in span[:-1]):
            known = sense(" ".join([*(token.norm for token in span[:-1]), noun]), "NOUN")
            if known and known.rank == "kind" and known.entity_type not in _NEED_A_NAME:
                return span, known.entity_type
    return [last], _word_type(last, noun)


def _word_type(token: Token, noun: str) -> str | None:
    known = sense(noun, "NOUN")
    if known is None:
        return "Name_Other" if _is_unknown(token) else None
    if token.pos == "ADJ" or known.entity_type == "Nature_Color":
        return "Nature_Color" if known.entity_type == "Nature_Color" and known.rank != "class" else None
    if token.pos == "VERB" and known.entity_type != "Sport":
        return None
    is_specific = known.rank == "kind" or noun in _SPECIFIC_CLASSES
    return known.entity_type if is_specific and known.entity_type not in _NEED_A_NAME else None


def _text(span: list[Token]) -> str:
    return "".join(token.text.lower() + " " * token.space_after for token in span).strip()
