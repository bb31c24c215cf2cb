"""Write the benchmarks' workloads.

    python -m benchmarks.workloads rounds|essays|comments|needles FOLDER [--scale 0.1] [--texts F]

rounds: v1.csv (1,000,000 rows of about 300 characters), v2.csv (shuffled, with 1% relabelled, 0.1%
added and 0.1% removed) and round.csv (the relabelled ids and labels alone).
essays and comments: rows.csv, corpus.csv, and planted.csv, which lists the edited copies of corpus
rows that stand among the rows, at a distance below 0.3 once both are normalized.
needles: rows.csv (1,319 questions), corpus/ (500 MB in eight JSON Lines shards), and planted.csv.
Half of the questions stand inside a document, with up to a fifth of their parts changed.

Texts are spliced from short runs of real words, so unrelated rows share phrases. The words come
from the `text` column of --texts, or else from the standard library's documentation.
"""

import argparse
import re
import sysconfig
from pathlib import Path

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein

from benchmarks.minhash import normalized

LEAK_SIZES = {"essays": (17_307, 25_996, 2_200), "comments": (97_000, 1_800_000, 300)}
_CLASSES = ("pos", "neg", "neu")
_WORDS_A_RUN = 2


def source_words(texts: Path | None) -> pl.Series:
    if texts is not None:
        return pl.read_csv(texts, infer_schema=False)["text"].str.split(" ").explode().drop_nulls()
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    sources = (path.read_text(encoding="utf-8", errors="ignore") for path in modules)
    docstrings = (text for source in sources for text in source.split('"""')[1::2])
    return pl.Series(re.findall(r"[A-Za-z][a-z']*[,.]?", " ".join(docstrings)))


def rows(prefix: str, count: int, characters: int, words: pl.Series, rng) -> pl.DataFrame:
    run_length = _WORDS_A_RUN * (words.str.len_chars().mean() + 1)
    batch, texts = max(1, 30_000_000 // characters), []
    for done in range(0, count, batch):
        size = min(batch, count - done)
        runs = 1 + rng.gamma(5, characters / run_length / 5, size).astype(int)
        chosen = rng.integers(len(words) - _WORDS_A_RUN, size=(runs.sum(), 1)) + np.arange(
            _WORDS_A_RUN
        )
        spliced = pl.DataFrame(
            {"row": np.arange(size).repeat(runs * _WORDS_A_RUN), "word": words[chosen.ravel()]}
        )
        texts.append(
            spliced.group_by("row", maintain_order=True).agg(pl.col("word").str.join(" "))["word"]
        )
    return pl.DataFrame({"text": pl.concat(texts), "label": rng.choice(_CLASSES, count)}).select(
        id=prefix + pl.int_range(count).cast(pl.String).str.zfill(8), text="text", label="label"
    )


def write_rounds(folder: Path, scale: float, words: pl.Series, rng) -> None:
    count = round(1_000_000 * scale)
    everything = rows("r", count + count // 1000, 300, words, rng)
    everything.head(count).write_csv(folder / "v1.csv")
    order = rng.permutation(count)
    relabelled, kept = order[: count // 100], order[count // 100 + count // 1000 :]
    next_class = pl.col("label").replace(_CLASSES, (*_CLASSES[1:], _CLASSES[0]))
    changed = everything[relabelled].with_columns(next_class)
    changed.drop("text").write_csv(folder / "round.csv")
    second = pl.concat([changed, everything[kept], everything.slice(count)])
    second[rng.permutation(second.height)].write_csv(folder / "v2.csv")


def edited(text: str, rng, most: float = 0.35) -> str:
    """Up to `most` of the characters, or of the words, replaced, doubled or dropped."""
    separator = rng.choice(["", " "])
    parts = text.split(" ") if separator else list(text)
    for at in np.flatnonzero(rng.random(len(parts)) < rng.uniform(-0.1, most)):
        other = parts[rng.integers(len(parts))]
        parts[at] = (other, other, other, parts[at] + separator + other, "")[rng.integers(5)]
    return separator.join(parts).strip() or text


def distance(first: str, second: str) -> float:
    """As a leak is defined. Edits leave double spaces, which count for nothing."""
    return Levenshtein.normalized_distance(normalized(first), normalized(second))


def write_leaks(
    folder: Path, sizes: tuple[int, int, int], scale: float, words: pl.Series, rng
) -> None:
    own = rows("r", round(sizes[0] * scale), sizes[2], words, rng)
    corpus = rows("c", round(sizes[1] * scale), sizes[2], words, rng)
    places = np.sort(rng.choice(own.height, own.height // 5, replace=False))
    originals = corpus[rng.integers(corpus.height, size=len(places))]
    copies = [edited(text, rng) for text in originals["text"]]
    distances = list(map(distance, copies, originals["text"]))
    planted = pl.DataFrame(
        {"id": own["id"][places], "corpus_id": originals["id"], "distance": distances}
    )
    own.with_columns(own["text"].scatter(places, copies)).write_csv(folder / "rows.csv")
    corpus.write_csv(folder / "corpus.csv")
    planted.filter(pl.col("distance") < 0.3).write_csv(folder / "planted.csv")


def write_needles(folder: Path, scale: float, words: pl.Series, rng) -> None:
    own = rows("r", 1319, 240, words, rng).drop("label")
    corpus = rows("d", round(170_000 * scale), 3000, words, rng).drop("label")
    chosen = own.sample(min(own.height // 2, corpus.height), seed=0)
    places = np.sort(rng.choice(corpus.height, chosen.height, replace=False))
    copies = [edited(text, rng, 0.2) for text in chosen["text"]]
    hosts = []
    for document, copy in zip(corpus["text"][places], copies, strict=True):
        parts = document.split(" ")
        parts.insert(rng.integers(len(parts)), copy)
        hosts.append(" ".join(parts))
    corpus = corpus.with_columns(corpus["text"].scatter(places, hosts))
    (folder / "corpus").mkdir(exist_ok=True)
    for number, shard in enumerate(corpus.iter_slices(corpus.height // 8 + 1)):
        shard.write_ndjson(folder / "corpus" / f"part-{number}.jsonl")
    own.write_csv(folder / "rows.csv")
    distances = pl.Series(list(map(distance, copies, chosen["text"])))
    planted = chosen.select("id", corpus_id=corpus["id"][places], distance=distances)
    planted.filter(pl.col("distance") < 0.25).write_csv(folder / "planted.csv")


def write(workload: str, folder: Path, scale: float = 1, texts: Path | None = None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    words, rng = source_words(texts), np.random.default_rng(0)
    if workload == "rounds":
        write_rounds(folder, scale, words, rng)
    elif workload == "needles":
        write_needles(folder, scale, words, rng)
    else:
        write_leaks(folder, LEAK_SIZES[workload], scale, words, rng)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("workload", choices=["rounds", *LEAK_SIZES, "needles"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--texts", type=Path)
    write(**vars(parser.parse_args()))
