"""English."""

from rejoinder.lang.en import text
from rejoinder.lang.en.function_words import FUNCTION_WORDS
from rejoinder.lang.en.writing import WRITING
from rejoinder.lang.language import Language

LANGUAGE = Language(
    code="en",
    name="English",
    writing=WRITING,
    unrelated_cosine=0.3,
    grouping_cosine=0.7,
    nonsense=("zxqv plorf", "asdf jkl", "wug blarg"),
    fallback="Sorry, I don't have a good answer to that.",
    function_words=FUNCTION_WORDS,
    tokenise=text.tokenise,
    detokenise=text.detokenise,
    encoder_bytes=130 * 10**6,
    reader_bytes=160 * 10**6,
)
