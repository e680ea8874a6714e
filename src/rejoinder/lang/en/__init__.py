"""English."""

from rejoinder.lang.en import text
from rejoinder.lang.lazy import LazyLanguage

LANGUAGE = LazyLanguage(
    code="en",
    unrelated_cosine=0.3,
    nonsense=("zxqv plorf", "asdf jkl", "wug blarg"),
    fallback="Sorry, I don't have a good answer to that.",
    tokenise=text.tokenise,
    detokenise=text.detokenise,
)
