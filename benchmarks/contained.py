"""Rows planted, edited, inside long documents: how many are found, how fast, in how much memory.

    python -m benchmarks.contained ROWS.csv FILLER.csv [--megabytes 20 40] [--floor v1.csv]

Both files have a `text` column. Documents are made of FILLER's texts, which is hardest when they
resemble the rows: GSM8K's test questions among its training questions, say.
"""

import argparse
import random
import tempfile
from pathlib import Path

import polars as pl

from benchmarks import measure
from lineage.leakage.search.contained.recall import edited

_DOCUMENT_CHARACTERS = 10_000


def corpus(
    rows: list[str], filler: list[str], megabytes: float, share: float
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Documents, and where each row was planted in them."""
    chance = random.Random(0)
    mean = sum(len(text.encode()) + 1 for text in filler) / len(filler)
    each = max(2, round(_DOCUMENT_CHARACTERS / mean))
    count = max(len(rows), round(megabytes * 1e6 / each / mean))
    hosts = dict(zip(chance.sample(range(count), len(rows)), range(len(rows)), strict=True))
    documents, planted = [], []
    for number in range(count):
        texts = chance.choices(filler, k=each)
        if number in hosts:
            at, copy = chance.randrange(each), edited(rows[hosts[number]], share, chance)
            start = sum(len(text) + 1 for text in texts[:at])
            texts.insert(at, copy)
            planted.append((str(hosts[number]), str(number), start, start + len(copy)))
        documents.append(" ".join(texts))
    places = pl.DataFrame(planted, ["id", "corpus_id", "from", "to"], orient="row")
    return _numbered(documents), places


def _numbered(texts: list[str]) -> pl.DataFrame:
    return pl.DataFrame({"id": map(str, range(len(texts))), "text": texts})


def _write_files(
    given: argparse.Namespace, megabytes: float, folder: Path
) -> tuple[float, pl.DataFrame]:
    rows, filler = (
        pl.read_csv(path, infer_schema=False)["text"].drop_nulls().to_list()
        for path in (given.rows, given.filler)
    )
    documents, planted = corpus(rows, filler, megabytes, given.changed)
    _numbered(rows).write_parquet(folder / "rows.parquet")
    documents.write_parquet(folder / "corpus.parquet")
    return documents["text"].str.len_bytes().sum() / 1e6, planted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("filler", type=Path)
    parser.add_argument("--megabytes", type=float, nargs="+", default=[20, 40])
    parser.add_argument("--changed", type=float, default=0.1, help="share of characters edited")
    parser.add_argument("--floor", type=Path, help="the rounds workload's v1.csv")
    given = parser.parse_args()
    floor = measure.floor(given.floor)[0] if given.floor else None
    for megabytes in given.megabytes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            size, planted = measure.apart(_write_files, given, megabytes, folder)
            words = "leak rows.parquet --against corpus.parquet --contained -o found.parquet"
            run = measure.run([*measure.LINEAGE, *words.split()], folder)
            found = planted.join(pl.read_parquet(folder / "found.parquet"), on=["id", "corpus_id"])
        placed = found.filter(pl.col("start") < pl.col("to"), pl.col("end") > pl.col("from")).height
        floors = f" ({run.seconds / floor:.1f} floors)" if floor else ""
        print(
            f"{size:.0f} MB: {placed:,} of {planted.height:,} found where planted "
            f"({placed / planted.height:.2%}), {run.seconds:.1f} s{floors}, "
            f"{run.peak_bytes / 1e6:.0f} MB of memory"
        )


if __name__ == "__main__":
    main()
