"""How Japanese text is recognised, and told from Chinese."""

import re
from math import ceil

from rejoinder.lang.language import Writing

_KANA = "ぁ-ゖァ-ヺー"
_LETTERS = f"{_KANA}々\u3400-\u9fff"
_RUN = re.compile(f"[{_LETTERS}]+")
_HAS_KANA = re.compile(f"[{_KANA}]")
_CHINESE = re.compile("[很嗎呢麼們這吧哪啊沒妳您會來對說]|(?<!怪)我(?![慢々孫])|是(?![非正])|..的..|謝謝")
_LONGEST_KANJI_ONLY = 24
_CHARACTERS_A_WORD = 2


def _count_words(prose: str) -> tuple[int, int]:
    # The lone ツ of a shrug does not make English Japanese.
    runs = "".join(run for run in _RUN.findall(prose) if len(run) > 1 or not _is_face(run, prose))
    words = ceil(len(runs) / _CHARACTERS_A_WORD)
    return (0, words) if _is_chinese(runs) else (words, 0)


def _is_face(character: str, prose: str) -> bool:
    return character in "ツシノヽヮロ益皿彡" and "(" in prose


def _is_chinese(characters: str) -> bool:
    if _HAS_KANA.search(characters):
        return False
    outside_japanese = b"?" in characters.encode("cp932", errors="replace")
    return outside_japanese or len(characters) > _LONGEST_KANJI_ONLY or bool(_CHINESE.search(characters))


WRITING = Writing(letters="ぁ-ん", count_words=_count_words)
