"""Builds the FAQ engine's shipped weights for one language. Needs the extra `recipes`.

    python recipes/faq.py --data DATA --lang en --work /tmp/faq-work

Finished stages are kept in the work folder. Each language takes about a quarter of an hour on one core.
"""

import argparse
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from faq_confidence import fit, nonsense_vector, thresholds, trials_of
from faq_data import follow_ups, written_faqs
from faq_network import tune
from safetensors.numpy import save_file

from rejoinder.engines.faq.model import SHIPPED, FaqModel
from rejoinder.lang import encoder_of
from rejoinder.models.catalogue import MINILM, MULTILINGUAL_MINILM
from rejoinder.runtime.workspace import Workspace
from rejoinder.storage.files import save_json

BASES = {"en": MINILM, "ja": MULTILINGUAL_MINILM}
SPELLING = {
    "en": {"ngram_sizes": [3, 4, 5], "spelling_share": 0.25},
    "ja": {"ngram_sizes": [1, 2, 3], "spelling_share": 0.4},
}
PASSES = 5
TEACHER_WEIGHTS = {"en": 100.0, "ja": 25.0}
# Stopping short of the tuned weights costs a little on FAQs like the examples, and gains on others
# (Wortsman et al. 2022).
ADAPTER_SHARES = {"en": 0.75, "ja": 1.0}
_ENGLISH_TEACHER = "sentence-transformers/all-mpnet-base-v2"
_TEACHER_BATCH = 16


def teacher_of(language: str) -> Callable[[list[str]], np.ndarray]:
    """A larger encoder for English. Japanese has none at hand, so the untuned one keeps it steady."""
    known: dict[str, np.ndarray] = {}
    embed = _english_teacher() if language == "en" else encoder_of(language).embed

    def teacher(texts: list[str]) -> np.ndarray:
        new = sorted(set(texts) - known.keys(), key=lambda text: (len(text), text))
        for start in range(0, len(new), _TEACHER_BATCH):
            batch = new[start : start + _TEACHER_BATCH]
            known.update(zip(batch, embed(batch), strict=True))
        return np.array([known[text] for text in texts])

    return teacher


def _english_teacher() -> Callable[[list[str]], np.ndarray]:
    from transformers import AutoModel, AutoTokenizer

    tokeniser = AutoTokenizer.from_pretrained(_ENGLISH_TEACHER)
    network = AutoModel.from_pretrained(_ENGLISH_TEACHER, dtype=torch.bfloat16).eval()

    @torch.no_grad()
    def embed(texts: list[str]) -> np.ndarray:
        batch = tokeniser(texts, padding=True, return_tensors="pt")
        states = network(**batch).last_hidden_state.float() * batch["attention_mask"][..., None]
        return torch.nn.functional.normalize(states.sum(1), dim=-1).numpy()

    return embed


def write_network(language: str, out: Path) -> None:
    pieces = cache(lambda text: encoder_of(language).pieces(text).tolist())
    bert, verifier = tune(
        BASES[language].weights.fetch(),
        pieces,
        teacher_of(language),
        TEACHER_WEIGHTS[language],
        written_faqs(language)[0],
        follow_ups(language),
        PASSES,
    )
    share = np.float16(ADAPTER_SHARES[language])
    adapter = {name: half * share if name.endswith(".up") else half for name, half in bert.adapter().items()}
    save_file(adapter, out / "adapter.safetensors")
    weights = {name: value.contiguous().numpy() for name, value in verifier.state_dict().items()}
    save_file(weights, out / "verifier.safetensors")


def write_confidence(language: str, data: Path, folder: Path) -> None:
    settings = {"encoder": BASES[language].weights.repo, **SPELLING[language]}
    # The candidates' features need nothing that is fitted to them.
    save_json(folder, "model", settings | {"answer_from": 1, "ask_from": 1})
    save_file({}, folder / "confidence.safetensors")
    nonsense = {"nonsense": nonsense_vector(FaqModel.load(folder), language)}
    save_file(nonsense, folder / "confidence.safetensors")
    trials = trials_of(FaqModel.load(folder), written_faqs(language)[1], data, language)
    save_json(folder, "model", settings | thresholds(trials))
    save_file(fit(trials) | nonsense, folder / "confidence.safetensors")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, help="laid out as docs/data.md says")
    parser.add_argument("--lang", choices=list(BASES), required=True)
    parser.add_argument("--work", type=Path, required=True)
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # so that sums are always made in one order
    arguments.work.mkdir(parents=True, exist_ok=True)
    folder = Workspace(arguments.work).stage(arguments.lang, partial(write_network, arguments.lang))
    write_confidence(arguments.lang, arguments.data, folder)
    (SHIPPED / arguments.lang).mkdir(parents=True, exist_ok=True)
    FaqModel.load(folder).copy_to(SHIPPED / arguments.lang)


if __name__ == "__main__":
    main()
