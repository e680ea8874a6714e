"""Which supported language some texts are in, from the `Writing` that each language declares.

Latin text counts as English until it shows otherwise, so that typos, code and gibberish still get judged.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from rejoinder.lang import LANGUAGES, get_language
from rejoinder.lang.common_words import OTHER_LANGUAGES

_MOST_TEXTS = 2000
_MOST_CHARACTERS = 2000

_DEFAULT = LANGUAGES[0]
_WRITINGS = {code: get_language(code).writing for code in LANGUAGES}
_SCRIPTS = {code: re.compile(f"[{each.letters}]+") for code, each in _WRITINGS.items() if each.letters}
_IN_LATIN = {code: each.common_words for code, each in _WRITINGS.items() if each.common_words}
_RIVALS = {code: common for code, common in (OTHER_LANGUAGES | _IN_LATIN).items() if code != _DEFAULT}

_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|(?:https?://|www\.)[!-~]+|@[!-~]+", re.DOTALL)
_LATIN = "a-zß-öø-ɏ\u1e00-\u1eff"
_LATIN_WORD = re.compile(f"[{_LATIN}]+(?:'[{_LATIN}]+)?")
# Greek to Khmer, and Hangul. A letter on its own is a symbol or part of a kaomoji.
_OTHER_SCRIPT_WORD = re.compile("[\u0370-\u17ff]{2,12}|[\uac00-\ud7a3]+")


def detect_language(texts: Iterable[str]) -> str | None:
    """The code of the language that most of the words are in, or None if that is not supported."""
    votes: Counter[str | None] = Counter()
    latin_words: list[str] = []
    for text in islice(texts, _MOST_TEXTS):
        prose = _NOT_PROSE.sub(" ", unicodedata.normalize("NFKC", text[:_MOST_CHARACTERS])).lower()
        latin_words += _LATIN_WORD.findall(prose.replace("’", "'"))
        if not prose.isascii():
            votes.update(_script_votes(prose))
    votes.update(_latin_votes(latin_words))
    return max((*_SCRIPTS, None, *_IN_LATIN), key=lambda code: votes[code]) if votes.total() else _DEFAULT


def nearest_language(text: str) -> str:
    """A supported language to tokenise any one text in. One letter of a language's own script decides."""
    lower = text.lower()
    if by_script := [code for code, letters in _SCRIPTS.items() if letters.search(lower)]:
        return by_script[0]
    [code] = _latin_votes(_LATIN_WORD.findall(lower))
    return code or _DEFAULT


def _script_votes(prose: str) -> Counter[str | None]:
    votes: Counter[str | None] = Counter()
    unclaimed = prose
    for code, letters in _SCRIPTS.items():
        if count_words := _WRITINGS[code].count_words:
            votes[code], foreign = count_words(prose)
            votes[None] += foreign
        else:
            votes[code] = sum(len(run) > 1 for run in letters.findall(prose))
        unclaimed = letters.sub(" ", unclaimed)
    others = _OTHER_SCRIPT_WORD.findall(unclaimed)
    votes[None] += sum(len(set(word)) > 1 or word >= "\uac00" for word in others)
    return votes


def _latin_votes(words: list[str]) -> dict[str | None, int]:
    """All go to one language: the default, unless the words of one other fit clearly better."""
    counts = Counter(words)
    found = {code: sum(map(counts.__getitem__, each.intersection(counts))) for code, each in _RIVALS.items()}
    rival = max(found, key=lambda code: (found[code], code in _IN_LATIN))
    # Accents count for less: English has café.
    evidence = found[rival] + sum(count for word, count in counts.items() if not word.isascii()) / 2
    # One short word may be a typo or a name.
    is_clear = evidence > 1 or (0 < found[rival] == len(words) <= 2 and max(map(len, words)) > 4)
    own = sum(word in _IN_LATIN[_DEFAULT] for word in words)
    if is_clear and evidence > own and 6 * evidence >= len(words):
        return {rival if rival in _IN_LATIN and found[rival] else None: len(words)}
    # Other scripts borrow names and terms in Latin letters, but not English's own small words.
    return {_DEFAULT: 2 * own + (len(words) - own) // 4}
