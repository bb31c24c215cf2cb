"""Measure a model for `--semantic`, at several cosines.

    python -m benchmarks.semantic MGSM PAWS [--model NAME] [--questions 60] [--pairs 100]

MGSM has the same questions in several languages (`id` such as en-0, `text`, `lang`). A question
is falsely matched if another question in its language reaches the cosine, and a translation is
found if it reaches it with the English. PAWS has `text`, `text_b`, and a `label` of 1 for a
paraphrase. Its other pairs have the same words in an order that changes the meaning.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import polars as pl

from lineage.leakage.semantic.cache import EmbeddingCache, cache_folder
from lineage.leakage.semantic.embeddings import Embedder
from lineage.leakage.semantic.scripts import script_of
from lineage.leakage.settings import DEFAULT_MODEL

COSINES = (0.7, 0.75, 0.8, 0.85, 0.9)


def measure(mgsm: Path, paws: Path, model: str, questions: int, pairs: int) -> None:
    embedder, started = Embedder(model), time.process_time()
    cache = EmbeddingCache(cache_folder(None), embedder.identity, embedder.width)

    def vectors(texts: pl.Series) -> np.ndarray:
        return cache.vectors(texts.to_list(), embedder.embed)

    def report(name: str, cosines: np.ndarray) -> None:
        shares = (f"{(cosines >= cosine).mean():.0%}" for cosine in COSINES)
        print("|", " | ".join([name, *shares]), "|", flush=True)

    print(f"| {model} |", " | ".join(map(str, COSINES)), "|\n|---|" + "--:|" * len(COSINES))
    languages = pl.read_csv(mgsm, infer_schema=False)
    languages = languages.group_by("lang", maintain_order=True).head(questions)
    english = vectors(languages.filter(lang="en")["text"])
    for (language,), rows in languages.group_by("lang", maintain_order=True):
        own = vectors(rows["text"])
        refused = "" if script_of(rows["text"][0]) in embedder.scripts else " (refused)"
        report(f"{language}{refused}: falsely matched", (own @ own.T - 2 * np.eye(len(own))).max(1))
        if language != "en":
            report(f"{language}{refused}: translations found", (own * english).sum(1))
    sentences = pl.read_csv(paws).head(pairs)
    cosines = (vectors(sentences["text"]) * vectors(sentences["text_b"])).sum(1)
    is_paraphrase = sentences["label"].to_numpy() == 1
    report("PAWS: paraphrases found", cosines[is_paraphrase])
    report("PAWS: reordered pairs matched", cosines[~is_paraphrase])
    print(f"\n{time.process_time() - started:.0f} CPU seconds, for the texts that were not cached")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("mgsm", type=Path)
    parser.add_argument("paws", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--questions", type=int, default=60)
    parser.add_argument("--pairs", type=int, default=100)
    measure(**vars(parser.parse_args()))
