"""Japanese, which needs the extra `ja`."""

from rejoinder.lang.ja import text
from rejoinder.lang.lazy import LazyLanguage

LANGUAGE = LazyLanguage(
    code="ja",
    unrelated_cosine=0.45,
    nonsense=("ぬへもけ", "ぽよぐぬ", "ずぇけむぞ"),
    fallback="すみません、うまくお答えできません。",
    tokenise=text.tokenise,
    detokenise=text.detokenise,
)
