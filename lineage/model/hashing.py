"""Content hashes. `schemas/v1/hashing.md` is their specification."""

from collections.abc import Iterable

import polars as pl
from xxhash import xxh3_128_digest

from lineage.model.wide import by_column

NO_TEXT = xxh3_128_digest(b"T")
_STAND_IN = r"^\[erased [0-9a-f]{32}\]$"
_MODULUS = 1 << 128
# Rows are encoded in batches, and hashed in runs whose Python objects fit in memory that is
# already there. Larger runs have the system map and clear new pages for each.
_BATCH_BYTES, _RUN_BYTES, _OBJECT_BYTES = 4_000_000, 400_000, 100


def comparable(cell: pl.Expr) -> pl.Expr:
    """A cell as it hashes and compares."""
    return cell.str.replace_all("\r\n", "\n", literal=True)


def text_hashes(texts: pl.DataFrame, keys: Iterable[str]) -> pl.Series:
    return _digests(texts, pl.lit("T"), *_cells(texts, keys)).alias("text_hash")


def is_no_text(text_hash: pl.Series) -> pl.Series:
    return text_hash == pl.Series([NO_TEXT])


def content_hashes(
    text_hash: pl.Series, attributes: pl.DataFrame, keys: Iterable[str]
) -> pl.Series:
    """The hash of everything in a row but its labels."""
    keys = list(keys)
    if not keys or text_hash.is_empty():
        return text_hash.alias("content_hash")
    frame = attributes.select(keys).with_columns(text_hash.alias("text hash"))
    combined = _digests(frame, pl.lit("A"), _hex("text hash"), *_cells(frame, keys))
    bare = frame.select(pl.all_horizontal(pl.col(keys).is_null())).to_series()
    return text_hash.zip_with(bare, combined).alias("content_hash")


def row_hashes(content_hash: pl.Series, labels: pl.DataFrame, keys: Iterable[str]) -> pl.Series:
    keys = list(keys)
    frame = pl.DataFrame([content_hash.alias("content hash"), *(labels[key] for key in keys)])
    return _digests(frame, pl.lit("R"), _hex("content hash"), *_cells(frame, keys))


def stand_ins(answers: pl.Series) -> pl.Series:
    """What written answers hash as, and what erasure leaves in their place, so no hash changes."""
    places = (~are_stand_ins(answers)).arg_true()
    digests = _digests(answers[places].to_frame("answer"), pl.lit("W"), pl.col("answer"))
    return answers.clone().scatter(places, "[erased " + digests.bin.encode("hex") + "]")


def are_stand_ins(answers: pl.Series) -> pl.Series:
    return answers.str.contains(_STAND_IN)


def rows_sum(ids: pl.Series, row_hash: pl.Series) -> int:
    """What these rows add to a dataset's hash."""
    frame = pl.DataFrame({"id": ids, "row_hash": row_hash})
    terms = _digests(frame, pl.lit("I"), *_field(pl.col("id")), _hex("row_hash"))
    # Halves are summed apart, so that nothing depends on how an overflow is treated.
    numbers = terms.bin.reinterpret(dtype=pl.UInt128, endianness="big")
    half = pl.Series([1 << 64], dtype=pl.UInt128)
    return (int((numbers // half).sum()) << 64) + int((numbers % half).sum())


def vote_hashes(votes: pl.DataFrame, merged: pl.DataFrame) -> pl.DataFrame:
    """For each id, a hash of who voted what, and of how many `classes` were `merged` away."""
    said = pl.concat_str(*_field(pl.col("annotator").fill_null("")), *_field(pl.col("label")))
    rows = votes.select("id", said=said).sort("said").group_by("id").agg(pl.col("said").str.join())
    rows = rows.join(merged, on="id", how="left")
    parts = pl.lit("V"), pl.col("said"), pl.format("M{}", "classes")
    return rows.select("id", basis=_digests(rows, *parts))


def dataset_hash(total: int) -> str:
    return f"{total % _MODULUS:032x}"


def _hex(name: str) -> pl.Expr:
    return pl.col(name).bin.encode("hex")


def _field(value: pl.Expr) -> list[pl.Expr]:
    return [value.str.len_bytes(), pl.lit(":"), value]


def _cells(frame: pl.DataFrame, keys: Iterable[str]) -> list[pl.Expr]:
    cells, columns = [], [frame[key] for key in sorted(keys)]
    # Looking for a carriage return is far cheaper than rewriting every text.
    for returns in by_column(columns, lambda each: each.str.contains("\r", literal=True)):
        key, has_return = returns.name, returns.any()
        value = comparable(pl.col(key)) if has_return else pl.col(key)
        parts = [pl.lit(f"{len(key.encode())}:{key}"), *_field(value)]
        # An empty cell must take its key along, which costs one more copy of the others.
        cells += [pl.concat_str(parts)] if frame[key].has_nulls() else parts
    return cells


def _digests(frame: pl.DataFrame, *parts: pl.Expr) -> pl.Series:
    encoding = pl.concat_str(parts, ignore_nulls=True).cast(pl.Binary).alias("encoded row")
    rows = max(1, int(_BATCH_BYTES * frame.height / max(1, frame.estimated_size())))
    digests = [pl.Series(dtype=pl.Binary)]
    for batch in frame.iter_slices(rows):
        encoded = batch.with_columns(encoding)["encoded row"]
        size = encoded.estimated_size() + _OBJECT_BYTES * len(encoded)
        run = max(1, int(_RUN_BYTES * len(encoded) / size))
        for start in range(0, len(encoded), run):
            cells = encoded.slice(start, run).to_list()
            digests.append(pl.Series(list(map(xxh3_128_digest, cells)), dtype=pl.Binary))
    return pl.concat(digests, rechunk=True)
