"""What is left of a reply when some of its sentences are taken out."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from rejoinder.privacy.passage import LEANING, LIST_MARKER, split_sentences
from rejoinder.privacy.templates import blanks_in, unfilled

_FEWEST_TOKENS = 4  # of some sentence in what is left: "Yes." may have answered anything

Tokenise = Callable[[str], Sequence[str]]


def remainder(sentences: Sequence[str], is_removed: Sequence[bool]) -> list[str]:
    """Also drops a sentence that depends on a removed one, and any list that would have a gap."""
    is_gone = list(is_removed)
    for members in _lists(sentences):
        if any(is_gone[members]):
            is_gone[members] = [True] * len(is_gone[members])
    kept, follows_a_gap = [], False
    for sentence, gone in zip(sentences, is_gone, strict=True):
        follows_a_gap = gone or bool(follows_a_gap and LEANING.match(sentence.lower()))
        if not follows_a_gap:
            kept.append(sentence)
    return kept


def stands_alone(templates: Sequence[str], tokenise: Tokenise) -> bool:
    return any(len(tokenise(unfilled(each))) >= _FEWEST_TOKENS for each in templates)


def without_blanks(draft: str, tokenise: Tokenise) -> str:
    """The part of a draft's template that the bot may say itself. It may be empty."""
    sentences = split_sentences(draft)
    rest = remainder(sentences, [blanks_in(each) > 0 for each in sentences])
    return "".join(rest).strip() if stands_alone(rest, tokenise) else ""


def _lists(sentences: Sequence[str]) -> Iterator[slice]:
    """The sentences of each list, with the one that leads into it."""
    is_item: list[bool] = []
    for at, sentence in enumerate(sentences):
        continues = at > 0 and is_item[-1] and "\n" not in sentences[at - 1]
        is_item.append(
            continues or bool(LIST_MARKER.match(sentence)) or sentence.rstrip("* \n").endswith(":")
        )
    for is_list, run in groupby(range(len(sentences)), is_item.__getitem__):
        if is_list:
            places = list(run)
            yield slice(places[0], places[-1] + 1)
