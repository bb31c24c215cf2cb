"""The hash by which a model's record tells which rows an evaluation scored."""

import polars as pl
from xxhash import xxh3_128


def rows_hash(ids: pl.Series, labels: pl.Series) -> str:
    """Of the rows that have a label, and of those labels, in whatever order they come."""
    rows = pl.DataFrame({"id": ids, "label": labels}).drop_nulls().sort("id")
    digest = xxh3_128()
    for cells in rows:
        digest.update(cells.str.len_bytes().to_numpy().astype("<u8").tobytes())
        digest.update(cells.str.join("").cast(pl.Binary).item())
    return digest.hexdigest()
