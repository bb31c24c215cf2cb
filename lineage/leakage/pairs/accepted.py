"""The file of matches that a person has accepted, so that a gate fails only on new ones."""

import os
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from lineage.errors import InputError, NotFoundError, UsageError, counted, quoted
from lineage.formats.readers import open_table
from lineage.formats.writers import escaped, output_format, write_rows
from lineage.leakage.inputs.file_choices import all_records
from lineage.leakage.pairs.briefs import FINGERPRINT, SHOWN, briefs, hashes

ACCEPTED = "accepted"


class Accepted:
    """A line accepts one pair, by a fingerprint of both texts. A second such pair needs another.

    If it is `growing`, whatever it is asked about is added to the file.
    """

    def __init__(self, path: str | os.PathLike[str], growing: bool) -> None:
        self._path, self._growing = Path(path), growing
        self.warnings: list[str] = []
        self._lines = pl.DataFrame(schema=dict.fromkeys([*SHOWN, FINGERPRINT], pl.String))
        if output_format(self._path) not in ("csv", "tsv", "json", "jsonl"):
            raise UsageError(
                f"accepted matches are kept as text, which {quoted(str(path))} is not",
                "Name a .jsonl, .json, .csv or .tsv file.",
            )
        if not self._path.exists() and not growing:
            raise NotFoundError(
                f"there is no file {quoted(str(path))}",
                "To make it from the matches of this run, add --accept.",
            )
        if self._path.exists() and self._path.read_bytes().strip(b"[] \t\r\n"):
            table, _ = open_table(self._path, {})
            if FINGERPRINT not in table.columns:
                raise InputError(
                    f"{path} is no file of accepted matches: it has no {quoted(FINGERPRINT)}",
                    "Name a new file, and add --accept.",
                )
            self._lines = all_records(table).select(list(table.columns))

    def judged(
        self, pairs: pl.DataFrame, records: pl.DataFrame, without_text: Mapping[str, int]
    ) -> tuple[pl.DataFrame, pl.Series, dict[str, int]]:
        """`pairs` with `ACCEPTED`, the places of the rows with a new match, and the new counts.

        `records` has a brief for each matched record, which a cap may have kept out of `pairs`.
        """
        listed = briefs(pairs)
        unlisted = records.join(listed, on=["corpus", "corpus_id", FINGERPRINT], how="anti")
        gaps = _gaps(without_text)
        found = pl.concat([listed, unlisted, gaps], how="diagonal")
        is_known = _are_among(found, self._lines)
        if unused := (~_are_among(self._lines, found)).sum():
            self.warnings.append(
                f"Nothing now matches {counted(int(unused), 'line')} of {self._path}. "
                "A text has changed or gone, or the line is about another check."
            )
        if self._growing:
            new = found.filter(~is_known).select(*SHOWN, FINGERPRINT).cast(pl.String)
            new = new.with_columns(escaped(new["text", "other_text"]))
            if new.height or not self._path.exists():
                write_rows([pl.concat([self._lines, new], how="diagonal")], self._path)
            is_known |= True
        new = found.filter(~is_known)
        unknown = new.filter(pl.col("place").is_null())["corpus"]
        return (
            pairs.with_columns(is_known.head(pairs.height).alias(ACCEPTED)),
            new["place"].drop_nulls(),
            {name: without_text[name] for name in unknown},
        )


def _gaps(without_text: Mapping[str, int]) -> pl.DataFrame:
    """A line for each file with records that have no text, which holds for just that many."""
    texts = [f"{counted(count, 'record')} without text" for count in without_text.values()]
    names = [f"{Path(name).name}: {count}" for name, count in without_text.items()]
    lines = {"corpus": list(without_text), "kind": ["no text"] * len(texts), "other_text": texts}
    gaps = pl.DataFrame(lines, dict.fromkeys(lines, pl.String))
    return gaps.with_columns(hashes(pl.Series(names, dtype=pl.String)).alias(FINGERPRINT))


def _are_among(lines: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    """Of several lines with one fingerprint, only as many as `others` has."""
    counts = others.group_by(FINGERPRINT).len()
    joined = lines.select(FINGERPRINT).join(counts, FINGERPRINT, "left", maintain_order="left")
    is_among = pl.int_range(pl.len()).over(FINGERPRINT) < pl.col("len").fill_null(0)
    return joined.select(is_among).to_series()
