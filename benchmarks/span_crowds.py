"""Simulated crowds that mark spans, with the truth that they were drawn from."""

import random
from dataclasses import dataclass

import polars as pl

from lineage.model.kinds.spans import spans_label


@dataclass(frozen=True)
class Shape:
    """Lengths are in words. `recall` is the range of the annotators' shares of spans found.

    Made-up spans fall anywhere, and also on `lures`: words that look like spans and are none.
    """

    rows: int = 600
    words: int = 20
    span_words: int = 2
    types: int = 4
    annotators: int = 15
    votes: int = 5
    recall: tuple[float, float] = (0.35, 0.95)
    spammers: int = 1
    lures: float = 0.5
    nested: bool = False
    names_recur: bool = True
    alphabet: str = "abcdefghijklmnopqrstuvwxyz"
    space: str = " "


SHAPES = {
    "entities": Shape(),
    "three votes": Shape(votes=3),
    "two votes": Shape(votes=2),
    "careful team": Shape(annotators=3, votes=3, recall=(0.9, 0.97), spammers=0),
    "thirty rows": Shape(rows=30, annotators=4, votes=3, recall=(0.7, 0.95), spammers=0),
    "many strangers": Shape(annotators=500, spammers=40),
    "words say nothing": Shape(names_recur=False),
    "hasty crowd": Shape(recall=(0.2, 0.8)),
    "no lures": Shape(lures=0),
    "forty types": Shape(types=40),
    "long spans": Shape(rows=60, words=1500, span_words=60, names_recur=False),
    "nested": Shape(nested=True, span_words=4),
    "no spaces": Shape(alphabet="".join(map(chr, range(0x4E00, 0x5200))), space=""),
    "inside words": Shape(space=""),
}


def crowd(shape: Shape, seed: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows (id, text, label) and the votes (id, annotator, label)."""
    rng = random.Random(seed)

    def vocabulary(size: int) -> list[str]:
        return ["".join(rng.choices(shape.alphabet, k=rng.randint(2, 4))) for _ in range(size)]

    common = vocabulary(2000)
    names = [vocabulary(300) if shape.names_recur else common for _ in range(shape.types)]

    lures = vocabulary(300)

    def word(words: list[str]) -> str:
        return words[int(len(words) ** rng.random()) - 1]

    # Each has a recall, and rates of moved edges, wrong types and made-up spans.
    people = [
        (0.05, 0.5, 0.7, 1.0)
        if number < shape.spammers
        else (r := rng.uniform(*shape.recall), *(rng.uniform(0, 0.1 + (1 - r) / 2) for _ in "abc"))
        for number in range(shape.annotators)
    ]
    rows, votes = [], []
    for id in map(str, range(shape.rows)):
        words, truth, lured = list[str](), [], []
        while len(words) < shape.words:
            words += [word(common) for _ in range(rng.randint(0, 7 * shape.span_words))]
            if rng.random() < shape.lures:
                lured.append((len(words), len(words) + 1, 0))
                words += [word(lures), word(common)]
            kind, size = rng.randrange(shape.types), rng.randint(1, 2 * shape.span_words - 1)
            hardness = rng.lognormvariate(0, 0.6)
            truth.append((len(words), len(words) + size, kind, hardness))
            if shape.nested and size > 2 and rng.random() < 0.6:
                inner = len(words) + rng.randrange(size)
                truth.append((inner, inner + 1, rng.randrange(shape.types), 1.0))
            words += [word(names[kind] if rng.random() < 0.8 else common) for _ in range(size)]
        rows.append((id, shape.space.join(words), _label(truth, words, shape)))
        for number in rng.sample(range(shape.annotators), shape.votes):
            said = _answer(rng, people[number], truth, lured, len(words), shape)
            votes.append((id, f"w{number}", _label(said, words, shape)))
    return (
        pl.DataFrame(rows, ["id", "text", "label"], orient="row"),
        pl.DataFrame(votes, ["id", "annotator", "label"], orient="row"),
    )


def _answer(
    rng: random.Random, person: tuple, truth: list, lured: list, words: int, shape: Shape
) -> list:
    recall, moves, confuses, invents = person
    if rng.random() < (1 - recall) / 4:
        return []
    reach = max(1, shape.span_words // 6)
    said = [lure for lure in lured if rng.random() < invents]
    for first, stop, kind, hardness in truth:
        if rng.random() < recall**hardness:
            if rng.random() < moves:
                step = rng.choice([-1, 1]) * rng.randint(1, reach)
                first, stop = rng.choice([(first + step, stop), (first, stop + step)])
            wrong = rng.random() < confuses * min(hardness, 1.5)
            said.append((first, stop, rng.randrange(shape.types) if wrong else kind))
        if rng.random() < invents / 2:
            first = rng.randrange(words)
            size = rng.randint(1, 2 * shape.span_words - 1)
            said.append((first, first + size, rng.randrange(shape.types)))
    kept = []
    for first, stop, kind in said:
        is_free = shape.nested or all(stop <= a or b <= first for a, b, _ in kept)
        if 0 <= first < stop <= words and is_free:
            kept.append((first, stop, kind))
    return kept


def _label(spans: list, words: list[str], shape: Shape) -> str:
    def end(count: int) -> int:
        return len(shape.space.join(words[:count]))

    return spans_label(
        (end(first + 1) - len(words[first]), end(stop), f"T{kind}")
        for first, stop, kind, *_ in spans
    )
