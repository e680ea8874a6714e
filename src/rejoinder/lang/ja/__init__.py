"""Japanese, which needs the extra `ja`."""

from rejoinder.lang.ja import text
from rejoinder.lang.ja.function_words import FUNCTION_WORDS
from rejoinder.lang.ja.writing import WRITING
from rejoinder.lang.language import Language

LANGUAGE = Language(
    code="ja",
    name="Japanese",
    writing=WRITING,
    unrelated_cosine=0.45,
    grouping_cosine=0.75,
    nonsense=("ぬへもけ", "ぽよぐぬ", "ずぇけむぞ"),
    fallback="すみません、うまくお答えできません。",
    function_words=FUNCTION_WORDS,
    tokenise=text.tokenise,
    detokenise=text.detokenise,
    encoder_bytes=750 * 10**6,
    reader_bytes=250 * 10**6,
)
