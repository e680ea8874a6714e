"""English text as the parser's tokens, the same whatever its case and its spacing around punctuation."""

import re
from functools import lru_cache
from pathlib import Path

from rejoinder.lang.common_words import words
from rejoinder.lang.en.writing import COMMON_WORDS
from rejoinder.lang.lexicon import Table
from rejoinder.lang.markup import CODE, EMAIL, URL, plain_lines
from rejoinder.models.parser import Token

LEXICON = Table(Path(__file__).with_name("lexicon.tsv.gz"))

NUMBER_WORDS = words(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million
    billion dozen hundreds thousands millions half first second third fourth fifth"""
)
_TIME_WORDS = words(
    """today tomorrow yesterday tonight morning afternoon evening night noon midnight weekend weekends minute
    minutes hour hours day days week weeks month months year years decade decades century spring summer autumn
    winter daily weekly monthly"""
)
_LONGEST_WORD = 40
_LONGEST_NAME = 6
_PLACEHOLDERS = {URL: "website", EMAIL: "address", CODE: "code"}
TITLES = words("mr. mrs. ms. dr. prof.")
_BEFORE_NAME = TITLES | words("is 's me named")
_CLITICS = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'s": "'s"}
_BEFORE_NOT = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
_NEVER_NAMES = words("ca wo sha ai asap rsvp tv id pin")
_CHAT_SPELLINGS = {
    **{f"{verb}nt": f"{verb} n't" for verb in words("do does did is are was were have has had ca wo ai")},
    **{f"{verb}nt": f"{verb} n't" for verb in words("could would should")},
    **{f"{word}s": f"{word} 's" for word in words("what that there who where how he she")},
    **{"im": "i 'm", "ive": "i 've", "youre": "you 're", "theyre": "they 're", "cannot": "can n't"},
    **{"u": "you", "r": "are", "ur": "your", "wat": "what", "wut": "what", "pls": "please", "plz": "please"},
    **{
        "wanna": "want to",
        "gonna": "going to",
        "gotta": "have to",
        "dunno": "do n't know",
        "fav": "favorite",
    },
    **{"idk": "i do n't know", "hbu": "how about you", "wbu": "what about you", "favourite": "favorite"},
}
# Every mark may have spaces around it, and is rejoined here by what it stands between.
_TOKEN = re.compile(
    rf"""
      (?<!')\b(?:[a-z]\ ?\.\ ?)+[a-z]\ ?\.(?!\ ?\.)           # p.m.  u.s.
    | (?:mrs?|ms|dr|prof|st|vs|etc)\ ?\.
    | \d{{3}}\ ?-\ ?\d{{3}}\ ?-\ ?\d{{4}}\b
    | \d+(?:\ ?[.:/]\ ?\d+|\ ?,\ ?\d{{3}}\b)*(?:st|nd|rd|th|s)?(?:\b|(?=[ap]m\b))
    | n\ ?'\ ?t\b | '\ ?(?:s|m|re|ve|ll|d)\b
    | [^\W\d]\w{{0,{_LONGEST_WORD}}}?(?=n\ ?'\ ?t\b)
    | \w+
    | [:;](?:\ ?-)?\ ?(?:[()]|[dp]\b)                         # :)
    | \.(?:\ ?\.)+ | [?!](?:\ ?[?!])* | -(?:\ ?-)+
    | \S
    """,
    re.VERBOSE,
)
_STRETCHED = re.compile(r"([a-z])\1\1+")
_INTRODUCES_NAME = re.compile(r"(?:name (?:is|'s)|call me|named)$")
_JOINS_LEFT = frozenset((*".,!?;:%)]}-/", "...", *_CLITICS))
_JOINS_RIGHT = frozenset("([{$£€#-/")


def cut(text: str) -> list[Token]:
    tokens: list[Token] = []
    lines = plain_lines(text)
    for line in lines:
        forms = [form for raw in _TOKEN.findall(" ".join(line.split())) for form in _standard(raw)]
        if len(lines) > 1 and forms[-1] not in ".?!:,":
            forms.append(".")
        tokens += _line_tokens(forms)
    return tokens


@lru_cache(maxsize=50_000)
def _standard(raw: str) -> tuple[str, ...]:
    form = raw.replace(" ", "")[:_LONGEST_WORD]
    if form[0] in "?!":
        return ("?" if "?" in form else "!",)
    if form.startswith(("..", "--")):
        return ("..." if form[0] == "." else "--",)
    if _STRETCHED.search(form) and not LEXICON.get("case", form):
        doubled = _STRETCHED.sub(r"\1\1", form)
        is_word = any(LEXICON.get(part, doubled) for part in ("NOUN", "VERB", "ADJ", "ADV"))
        form = doubled if is_word else _STRETCHED.sub(r"\1", form)
    return tuple(_CHAT_SPELLINGS.get(form, form).split())


def _line_tokens(forms: list[str]) -> list[Token]:
    tokens = []
    starts_sentence = True
    for form, name, following in zip(forms, _recover_case(forms), [*forms[1:], ""], strict=True):
        norm = _BEFORE_NOT.get(form, form) if following == "n't" else _CLITICS.get(form, form)
        is_quantity = form[0].isdigit() or form in NUMBER_WORDS or form in _TIME_WORDS
        is_name = name is not None
        text = name or _PLACEHOLDERS.get(form, form)
        if form == "i" or (starts_sentence and text == form):
            text = text.capitalize()
        space_after = bool(following) and following not in _JOINS_LEFT and form not in _JOINS_RIGHT
        tokens.append(Token(text, norm, space_after, starts_sentence, is_quantity or is_name, is_name))
        starts_sentence = form in (".", "?", "!") and following not in ('"', ")", "'", ".", "?", "!")
    return tokens


def _recover_case(forms: list[str]) -> list[str | None]:
    """The usual spelling of each word of a name, longest name first: the networks lean on capitals."""
    cased: list[str | None] = []
    while (start := len(cased)) < len(forms):
        name, begins_longer = _usual_case(forms[start])
        end = start + 1
        while begins_longer and end < min(len(forms), start + _LONGEST_NAME):
            end += 1
            longer, begins_longer = _usual_case(" ".join(forms[start:end]))
            name = longer or name
        if not name and follows_introduction(forms, start):
            name = forms[start].capitalize()
        cased += name.split() if name else [None]
    return cased


@lru_cache(maxsize=50_000)
def _usual_case(phrase: str) -> tuple[str | None, bool]:
    if phrase in _NEVER_NAMES:
        return None, False
    if phrase in TITLES:
        return phrase.capitalize(), False
    return None if phrase in COMMON_WORDS else LEXICON.get("case", phrase), LEXICON.continues("case", phrase)


def follows_introduction(forms: list[str], position: int) -> bool:
    if not position or forms[position - 1] not in _BEFORE_NAME or forms[position] in COMMON_WORDS:
        return False
    before = " ".join(forms[max(0, position - 2) : position])
    is_introduced = forms[position - 1] in TITLES or bool(_INTRODUCES_NAME.search(before))
    return is_introduced and len(forms[position]) > 2 and not LEXICON.get("ADV", forms[position])
