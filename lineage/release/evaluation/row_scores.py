"""Metrics that score each row by itself: those of written answers and of rankings."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import polars as pl

from lineage.model.answer_tokens import is_unspaced, tokens_of
from lineage.model.kinds.text import answers_in
from lineage.model.rankings import ranks_in

# An English dataset quotes a few Chinese names, and must still get SQuAD's figures.
_UNSPACED_SHARE = 0.02


def answer_scores(references: pl.Series, predictions: pl.Series) -> tuple[pl.DataFrame, list[str]]:
    """Each row's exact_match and token_f1, the best over its references; and notes.

    `references` has a list of labels for each of a version's rows, so that any part of it is
    scored alike. The rules are those of SQuAD's script: 2.0 if a question has no answer, else 1.1.
    """
    golds = [
        [words for label in labels or () for words in answers_in(label).words]
        for labels in references.to_list()
    ]
    answered = references.list.len().fill_null(0) > 0
    may_be_empty = any(has and not gold for has, gold in zip(answered, golds, strict=True))
    unspaced = [any(map(is_unspaced, gold)) for gold in golds]
    by_character = sum(unspaced) > _UNSPACED_SHARE * int(answered.sum())

    def scores(gold: list[str], guess: str) -> tuple[float, float]:
        splits = by_character and any(map(is_unspaced, [*gold, guess]))
        said, truths = tokens_of(guess, splits), [tokens_of(each, splits) for each in gold]
        if may_be_empty:
            truths = [each for each in truths if each] or [[]]
            if not said:
                return (float(said in truths),) * 2
        return float(said in truths), max((_f1(said, each) for each in truths), default=0)

    found = [
        (None, None) if guess is None else scores(gold, guess)
        for gold, guess in zip(golds, predictions, strict=True)
    ]
    schema = {"exact_match": pl.Float64, "token_f1": pl.Float64}
    note = "In scripts that put no spaces between words, each character counts as a token."
    return pl.DataFrame(found, schema, orient="row"), [note] * by_character


def _f1(said: Sequence[str], truth: Sequence[str]) -> float:
    shared = (Counter(said) & Counter(truth)).total()
    return 2 * shared / (len(said) + len(truth)) if shared else 0


def ranking_scores(labels: pl.Series, predictions: pl.Series) -> pl.DataFrame:
    """Each row's exact_match, top_1 and kendall_tau, over the pairs of items that its label orders.

    A prediction puts the items that it leaves out last, and level with each other.
    """

    def scores(label: str, prediction: str) -> tuple[float, float, float]:
        true, said = ranks_in(label), ranks_in(prediction)
        places = [(rank, said.get(item, len(said))) for item, rank in true.items()]
        signs = [(a < b) - (a > b) for (x, a), (y, b) in combinations(places, 2) if x != y]
        top = float(all(true.get(item) == 0 for item, rank in said.items() if rank == 0))
        last = max(true.values())
        is_exact = {item: rank for item, rank in said.items() if rank <= last} == true
        return float(is_exact), top, sum(signs) / len(signs) if signs else top

    pairs = zip(labels, predictions, strict=True)
    found = [scores(*pair) if all(pair) else (None,) * 3 for pair in pairs]
    schema = dict.fromkeys(("exact_match", "top_1", "kendall_tau"), pl.Float64)
    return pl.DataFrame(found, schema, orient="row")
