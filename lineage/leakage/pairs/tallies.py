"""A leak check's counts by benchmark, by corpus and by corpus file.

`pairs` has the `place` of a row and the `SHARD` that it matched, each such pair once.
"""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from lineage.leakage.inputs.corpus import SHARD, CorpusShards, ShardSummary
from lineage.leakage.inputs.dataset import BENCHMARK
from lineage.leakage.results import Benchmark, Corpus, CorpusFile


def by_benchmark(rows: pl.DataFrame, matched: pl.Series, new: pl.Series) -> tuple[Benchmark, ...]:
    """`matched` and `new` are places among the rows."""
    place = pl.int_range(pl.len())
    marked = rows.select(
        BENCHMARK,
        empty=pl.col("text") == "",
        matched=place.is_in(matched.implode()),
        new=place.is_in(new.implode()),
    )
    counts = marked.group_by(BENCHMARK, maintain_order=True).agg(pl.len(), pl.all().sum())
    return tuple(Benchmark(*each) for each in counts.iter_rows())


def by_corpus(
    corpora: Sequence[CorpusShards], read: Sequence[ShardSummary], pairs: pl.DataFrame
) -> tuple[Corpus, ...]:
    def described(corpus: CorpusShards) -> Corpus:
        whole = corpus.summary(read)
        own = pairs.filter(pl.col(SHARD).is_in([shard.number for shard in corpus.shards]))
        return Corpus(corpus.name, whole.records, whole.content_hash, own["place"].n_unique())

    return tuple(map(described, corpora))


def by_file(
    corpora: Sequence[CorpusShards],
    read: Sequence[ShardSummary],
    pairs: pl.DataFrame,
    records: pl.DataFrame,
) -> tuple[CorpusFile, ...]:
    """`records` has a line for each that matched."""
    matched, rows = (dict(each[SHARD].value_counts().iter_rows()) for each in (records, pairs))
    shards = (shard for corpus in corpora for shard in corpus.shards)
    return tuple(
        CorpusFile(shard.name, own.records, own.empty, matched.get(n, 0), rows.get(n, 0))
        for n, (shard, own) in enumerate(zip(shards, read, strict=True))
    )


def without_text(rows: pl.DataFrame, files: Sequence[CorpusFile]) -> dict[str, int]:
    """How many rows or records have no text, in each file that has any such."""
    counts = Counter(rows.filter(pl.col("text") == "")[BENCHMARK])
    return dict(counts + Counter({file.name: file.empty_records for file in files}))
