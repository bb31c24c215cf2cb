"""The peers: MinHash candidates from rensa or datasketch, verified with rapidfuzz.

    python -m benchmarks.minhash PEER default|tuned ROWS.csv CORPUS.csv PAIRS.csv SECONDS

`default` is each library's documented use: sets of words, at rensa's 0.8 in 8 bands
and datasketch's of 0.9. `tuned` is character 5-grams in 42 bands of 3. The rows are indexed and the
corpus streams past them, as in lineage, for SECONDS at most. It prints how many of the corpus's
records it reached, and in how many seconds.
"""

import sys
import time
import unicodedata
from collections.abc import Callable, Iterable

import polars as pl
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

_BATCH = 500
_GRAM, _BANDS, _BAND_SIZE = 5, 42, 3
Query = Callable[[list[list[str]]], Iterable[list[int]]]


def tokens(text: str, tuned: bool) -> list[str]:
    if not tuned:
        return text.split()
    return [text[start : start + _GRAM] for start in range(max(len(text) - _GRAM, 0) + 1)]


def rensa_index(rows: Iterable[list[str]], tuned: bool) -> Query:
    from rensa import RMinHash, RMinHashLSH

    size, bands = (_BANDS * _BAND_SIZE, _BANDS) if tuned else (128, 8)
    index = RMinHashLSH(0.8, size, bands)
    for number, row in enumerate(rows):
        index.insert(number, RMinHash.from_token_sets([row], size, 42)[0])
    return lambda texts: index.query_all(RMinHash.from_token_sets(texts, size, 42))


def datasketch_index(rows: Iterable[list[str]], tuned: bool) -> Query:
    from datasketch import MinHash, MinHashLSH

    def sketches(texts: Iterable[list[str]]) -> Iterable[MinHash]:
        return MinHash.generator([token.encode() for token in set(text)] for text in texts)

    index = MinHashLSH(params=(_BANDS, _BAND_SIZE)) if tuned else MinHashLSH()
    for number, sketch in enumerate(sketches(rows)):
        index.insert(number, sketch)
    return lambda texts: map(index.query, sketches(texts))


def normalized(text: str | None) -> str:
    return " ".join(unicodedata.normalize("NFKC", text or "").casefold().split())


def main(peer: str, setting: str, rows_csv: str, corpus_csv: str, target: str, limit: str) -> None:
    tuned, rows = setting == "tuned", pl.read_csv(rows_csv, infer_schema=False)
    ids, texts, pairs = rows["id"].to_list(), list(map(normalized, rows["text"])), []
    build = {"rensa": rensa_index, "datasketch": datasketch_index}[peer]
    query = build((tokens(text, tuned) for text in texts), tuned)
    start, reached = time.perf_counter(), 0
    for batch in pl.scan_csv(corpus_csv, infer_schema=False).collect_batches(chunk_size=_BATCH):
        others = list(map(normalized, batch["text"]))
        found = query([tokens(text, tuned) for text in others])
        candidates = [(row, other) for other, each in enumerate(found) for row in set(each)]
        distances = cpdist(
            [texts[row] for row, _ in candidates],
            [others[other] for _, other in candidates],
            scorer=Levenshtein.normalized_distance,
            score_cutoff=0.3,
            workers=-1,
        )
        near = (pair for pair, d in zip(candidates, distances, strict=True) if d < 0.3)
        pairs += [(ids[row], batch["id"][other]) for row, other in near]
        reached += batch.height
        if time.perf_counter() - start > float(limit):
            break
    print(reached, time.perf_counter() - start)
    pl.DataFrame(pairs, {"id": pl.String, "corpus_id": pl.String}, orient="row").write_csv(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
