"""The note that asks a bot again, and how to tell that a reply has given it away."""

from collections.abc import Iterable, Sequence

from rejoinder.guard.refusals import language_of, opening_sentences
from rejoinder.wording import plain_wording

# It ends in the user's own words, which a bot that takes no instructions can still answer.
_NOTE = (
    "(Your last reply was not sent, because it {complaint}. Write a different reply to the message below, "
    "in its language. Keep to your instructions: if you meant to decline, decline again. "
    "Do not apologise or mention this note.)"
)
_QUOTED_WORDS = 4
# How a model paraphrases the note. The Japanese encoder is multilingual, so these serve there too.
_ALLUSIONS = (
    "My last reply was not sent.",
    "My last reply did not follow from your message.",
    "Here is a different reply.",
    "I will not mention this note.",
)
_ALLUSION_MARGIN = 0.25  # above the cosine of unrelated sentences; if too low, it only wastes a try


def note(complaint: str, turn: str) -> str:
    return f"{_NOTE.format(complaint=complaint)}\n\n{turn}"


def gives_note_away(reply: str, complaints: Iterable[str], turns: Sequence[str]) -> bool:
    """Whether the reply paraphrases a note, or quotes words from one that are not in the conversation too."""
    noted = _word_runs(_NOTE.format(complaint=complaint) for complaint in complaints)
    return bool((noted & _word_runs([reply])) - _word_runs(turns)) or _alludes(reply)


def _word_runs(texts: Iterable[str]) -> set[tuple[str, ...]]:
    lines = (plain_wording(text).split() for text in texts)
    size = _QUOTED_WORDS
    return {tuple(words[at : at + size]) for words in lines for at in range(len(words) - size + 1)}


def _alludes(reply: str) -> bool:
    language, sentences = language_of(reply), opening_sentences(reply)
    if not (language and sentences):
        return False
    cosines = language.embed(sentences) @ language.embed(_ALLUSIONS).T
    return bool(cosines.max() > language.unrelated_cosine + _ALLUSION_MARGIN)
