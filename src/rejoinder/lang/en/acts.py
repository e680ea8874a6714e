"""English dialogue acts (section 2.1).

A sentence is read as opening formulas ("Oh, yes,"), then a statement, then a question. Any may be missing.
"""

import re
from collections.abc import Iterator

from rejoinder.lang.acts import Rules, Segment
from rejoinder.lang.en.act_patterns import AUX, EVALUATIONS, FORMULAS, PRONOUN, QUESTIONS, STATEMENTS, WH
from rejoinder.lang.en.morphology import sense
from rejoinder.lang.en.questions import QUESTION_WORDS, classify_closed, classify_open, classify_wanted
from rejoinder.lang.questions import NO_QUESTION, Question
from rejoinder.models.parser import Token

_MAY_ADDRESS = ("greeting", "farewell", "thanks", "emotion")
_FUNCTION_WORDS = ("PRON", "AUX", "DET", "CCONJ", "SCONJ", "ADP", "PART", "INTJ", "PUNCT")
_OPEN_AN_OBJECT = ("a", "an", "the", "me", "my", "your")
_PREPOSITION = "(?:(?:in|on|at|to|for|from|of|by|with|about|during) )?"
_SUBJECT = rf"(?:not )?(?:{PRONOUN}|your|my|any\w*)\b"
# "Do it" and "do not" open commands.
_INVERTED = rf"(?!(?:do|have) (?:it|that|this|your|my|any\w*)\b|do not (?!you)){AUX} {_SUBJECT}"
# With no question mark, only the order of the words shows a question.
_UNMARKED_QUESTION = re.compile(
    rf"{_PREPOSITION}{WH} (?:(?!{PRONOUN} )\w+ ){{0,3}}?{AUX}\b|{_INVERTED}|(?:how|what) about |{WH}\W*$|"
    r"how (?:come|many|much)|what happened|who (?:want|know|like)s|sup$|"
    r"any(?:one|body| \w+) (?:here|want|from|know)"
)
_MARKED_QUESTION = re.compile(rf"{_PREPOSITION}{WH}\b(?! {PRONOUN} .* , )|{AUX} ")
_RUN_ON_QUESTION = re.compile(
    rf"(?:how|what) about you|(?:{WH} (?:\w+ )?)?(?:do|did|are|have|would|can) you\b|"
    rf"{WH} is your\b|and you\W*$"
)
_ECHO = re.compile(
    rf"(?:really|seriously|right|is that (?:so|right|true)|"
    rf"{AUX} (?:not )?{PRONOUN}(?: not)?(?: really| sure)?)\W*$"
)
# After a comma, "which is" and "is it" more often go on with a statement.
_SURELY_ASKS = re.compile(rf"(?:what|how|where|when|why) {AUX}\b|.*\byour?\b")
_RETURNED = re.compile(r"(?:and )?(?:you|yourself|yours)\W*$")
_ASKS_IN_PLACE = re.compile(
    rf"what|whom|which (?!{AUX}\b)|how (?:many|much|long|old)|(?:why|how|when|where) {AUX}$"
)
_ASKS_INDIRECTLY = re.compile(
    r"\b(?:(?:tell|give|show|send) (?:me|us)|let me know|(?:you|to) know|wonder(?:ing)?|any idea|"
    r"(?:may|can|could) i (?:please )?ask|(?:provide|confirm|enter|specify)(?: me)?(?: with)?|"
    r"(?:i|we) (?:will |just |also |please )*(?:have|get|need)(?= your))(?: please)?(?= )|"
    r"^(?:please )?(?:name|list|suggest|recommend|identify)(?= (?!is ))"
)
_ASKS_TO_EXPOUND = Rules(
    [
        ("definition", r"^(?:please )?define "),
        (
            "description",
            r"^(?:\w+ you )?(?:please )?(?:describe|explain|summari[sz]e|tell (?:me|us) (?:\w+ ){0,3}about)",
        ),
    ]
)


def find_segments(sentence: list[Token]) -> Iterator[Segment]:
    is_marked = any(token.norm == "?" for token in sentence[-3:])
    sentence = _without_hesitation(sentence)
    text = _text(sentence)
    if text == "?":
        yield Segment("non_understanding")
        return
    while sentence and (formula := FORMULAS.opening(text)):
        act, end = formula
        # A question mark turns "Really" and "Sorry" into questions.
        if act not in _MAY_ADDRESS and act != "filler" and text[end:] == " ?":
            break
        yield Segment(act)
        sentence, text = sentence[text.count(" ", 0, end) + 1 :], text[end + 1 :]
        if act in _MAY_ADDRESS and all(map(_is_in_name, sentence)):
            return
    start = _question_start(sentence, is_marked)
    if statement := sentence[:start]:
        yield _statement(statement)
    if question := sentence[start:]:
        yield _question(question, follows_statement=start > 0 or question[0].index > 3)


def _without_hesitation(tokens: list[Token]) -> list[Token]:
    """Read "I, uh, I don't know" as "I don't know"."""
    kept: list[Token] = []
    for token in tokens:
        if len(kept) > 1 and kept[-1].norm == "," and token.norm in ("uh", "um"):
            kept.pop()
        elif len(kept) > 1 and kept[-1].norm == "," and token.norm == kept[-2].norm and token.pos == "PRON":
            kept[-2:] = [token]
        else:
            kept.append(token)
    return kept


def _is_in_name(token: Token) -> bool:
    """Whether the token may be part of a name or a handle such as "jo-99"."""
    return token.pos == "PROPN" or not token.norm.isalpha()


def _text(tokens: list[Token]) -> str:
    return " ".join(token.norm for token in tokens)


def _question_start(tokens: list[Token], is_marked: bool) -> int:
    """Where the question begins, which is the sentence's length if it has none."""
    text = _text(tokens)
    if (_MARKED_QUESTION if is_marked else _UNMARKED_QUESTION).match(text):
        return 0
    offset = 0
    for position, before in enumerate(tokens[:-1], start=1):
        offset += len(before.norm) + 1
        if before.norm in (",", ";", ":", "--", "-", "...", "but", "so"):
            if _UNMARKED_QUESTION.match(text, offset) and (is_marked or _SURELY_ASKS.match(text, offset)):
                return position
            if is_marked and any(pattern.match(text, offset) for pattern in (_ECHO, _RETURNED)):
                return position
        if _RUN_ON_QUESTION.match(text, offset) and _ends_clause(before, tokens[position], is_marked):
            return position
    return 0 if is_marked else len(tokens)


def _ends_clause(before: Token, first: Token, is_marked: bool) -> bool:
    if first.norm in QUESTION_WORDS:
        return before.pos != "ADP"
    # Not "I will have you know".
    return (is_marked or first.norm in ("do", "are")) and before.pos not in ("AUX", "PART", "PRON")


def _statement(tokens: list[Token]) -> Segment:
    if _breaks_off(tokens):
        return Segment("filler")
    text = _text(tokens)
    act = STATEMENTS.label(text)
    is_command = _is_command(tokens)
    question = NO_QUESTION
    if is_command or act in (None, "request", "disclosure_desire"):
        question = _indirect_question(tokens, text, is_request=is_command or act is not None) or NO_QUESTION
    if question != NO_QUESTION or (is_command and not act):
        return Segment("request", question)
    return Segment(act or _plain_statement(tokens, text))


def _is_command(tokens: list[Token]) -> bool:
    if len(tokens) < 2 or tokens[0].child("nsubj"):
        return False
    # The tagger learnt from news, and takes the verb of "Book a table" for a noun.
    has_object = tokens[0].pos in ("NOUN", "PROPN") and tokens[1].norm in _OPEN_AN_OBJECT
    return tokens[0].tag == "VB" or (has_object and sense(tokens[0].norm, "VERB") is not None)


def _breaks_off(tokens: list[Token]) -> bool:
    """A few small words that trail away: "and I was, uh,"."""
    trails = tokens[-1].norm in (",", "...", "-", "--") or tokens[-1].pos in ("CCONJ", "DET")
    return trails and all(token.pos in _FUNCTION_WORDS for token in tokens)


def _plain_statement(tokens: list[Token], text: str) -> str:
    subject = next((token for token in tokens if token.dep in ("nsubj", "nsubjpass")), None)
    if subject and (subject.norm in ("i", "we") or any(c.norm in ("my", "our") for c in subject.children)):
        verb = next((token for token in tokens if token.index == subject.head), subject)
        forms = [verb, *(child for child in verb.children if child.dep in ("aux", "auxpass"))]
        is_past = any(form.tag == "VBD" or (form.base == "have" and form is not verb) for form in forms)
        return "disclosure_experience" if is_past else "disclosure_fact"
    return EVALUATIONS.label(text) or "information"


def _question(tokens: list[Token], follows_statement: bool) -> Segment:
    text = _text(tokens)
    if _RETURNED.match(text) or (follows_statement and re.match(rf"{AUX} you\W*$", text)):
        return Segment("question_fact", Question("same_question"))
    act = QUESTIONS.label(text)
    question = _direct_question(tokens) or _indirect_question(tokens, text, is_request=True)
    if act == "non_understanding":
        # "How much did you say?" still asks for the price.
        return Segment(act, question if question and question.entity else Question("definition"))
    if question:
        return Segment(act or "question_information", question)
    is_declarative = not _MARKED_QUESTION.match(text) and not text.startswith("any")
    if _ECHO.match(text) or (is_declarative and act in (None, "question_fact")):
        act = "confirmation"
    return Segment(act or "question_information", classify_closed(tokens))


def _direct_question(tokens: list[Token]) -> Question | None:
    """A question word at the start, or further on where no verb opens the question: "You live where?"."""
    if tokens[0].pos == "AUX" or tokens[0].base in ("do", "have"):
        return None
    for position, token in enumerate(tokens):
        if token.norm in QUESTION_WORDS:
            is_at_an_end = position < 2 or position >= len(tokens) - 3
            if is_at_an_end or _ASKS_IN_PLACE.match(_text(tokens[position : position + 2])):
                return classify_open(tokens[position:])
    return None


def _indirect_question(tokens: list[Token], text: str, is_request: bool) -> Question | None:
    """As in "Do you know where it is?" and "Please give me your name"."""
    if expound := _ASKS_TO_EXPOUND.label(text):
        return Question(expound)
    lead = _ASKS_INDIRECTLY.search(text)
    if not lead or not (is_request or lead[0].startswith("wonder") or lead.start() == 0):
        return None
    wanted = tokens[text.count(" ", 0, lead.end()) + 1 :]
    if wanted[0].norm in QUESTION_WORDS:
        return classify_open(wanted)
    if wanted[0].norm in ("if", "whether"):
        return None if lead[0].startswith("let") else Question("yes_no")
    question = classify_wanted(wanted)
    if lead[0] == "confirm" and not (wanted[0].norm == "your" and question.entity):
        return Question("yes_no")
    is_vague = question.entity is None and not (wanted[0].norm == "your" or lead.start() == 0)
    return None if is_vague or (lead[0].endswith("know") and wanted[0].norm != "the") else question
