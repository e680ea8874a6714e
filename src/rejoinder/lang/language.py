"""What every language provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from rejoinder.lang import zero_pronouns
from rejoinder.lang.analysis import Analysis

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Writing:
    """What shows that a text is in a language: `common_words` in Latin script, and `letters` in any other."""

    common_words: frozenset[str] = frozenset()  # about a hundred, in lower case
    letters: str = ""  # those that no other language uses, in lower case and as in a character class: "α-ω"
    # For a script that has no spaces, or that an unsupported language shares: how many words of a lower-case
    # text are this language's, and how many the other's. Without it, each run of `letters` is a word.
    count_words: Callable[[str], tuple[int, int]] | None = None


@dataclass(eq=False)
class Language:
    """Every method is safe from any thread, and a text's result never depends on the rest of its batch.

    The analyser.py and encoder.py of the package named by `code` are imported on first use.
    """

    code: str
    name: str
    writing: Writing
    unrelated_cosine: float  # what `embed` gives sentences with nothing in common but their language
    # The mean cosine from which `review` groups questions: the lowest at which nine in ten share an intent,
    # in the training splits of HWU64, BANKING77 and MASSIVE (benchmarks/quality_grouping.py).
    grouping_cosine: float
    nonsense: tuple[str, ...]  # samples of a mashed keyboard
    fallback: str  # what a bot says when it abstains, unless its owner set a line
    function_words: frozenset[str]  # in lower case: those that frame a sentence and name no subject
    tokenise: Callable[
        [str], list[str]
    ]  # words and marks in their own case, with no spaces; needs no download
    detokenise: Callable[[Sequence[str]], str]
    encoder_bytes: int  # the memory that the encoder takes, with the tokeniser's dictionary
    reader_bytes: int  # and each process that screens and tokenises logs

    resolve = staticmethod(zero_pronouns.resolve)

    def analyse(self, texts: Sequence[str]) -> list[Analysis]:
        """The second paper's five analyses of each text."""
        return self._module("analyser").analyse(texts)

    def prepare(self) -> None:
        """Download and load what `analyse` needs."""
        self.analyse(["."])

    def models(self) -> dict[str, str]:
        """The version or hash of each model and table behind `analyse`. Loads none of them."""
        return self._module("analyser").models()

    def embed(self, texts: Sequence[str]) -> "np.ndarray":
        """One float32 unit vector for each text."""
        return self._module("encoder").ENCODER.embed(texts)

    def _module(self, name: str) -> Any:
        return import_module(f"rejoinder.lang.{self.code}.{name}")
