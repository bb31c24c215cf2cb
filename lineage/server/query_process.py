"""The process that runs one query: a `Job` on stdin, and the answer or a refusal on stdout."""

from __future__ import annotations

import json
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO

import lineage
from lineage.errors import InputError, LineageError
from lineage.formats.arrow.no_pandas import hide_pandas
from lineage.formats.files.system_errors import NO_ROOM, system_cause
from lineage.formats.registry import FORMATS
from lineage.model.plain import plain

if TYPE_CHECKING:
    import polars as pl

REFUSED = 3
FOUND_NO_ROOM = 4


@dataclass(frozen=True)
class Job:
    """With a `format`, more than `most_rows` are an error. Without, the rest are left out."""

    store: str
    branch: str | None
    commit: str
    query: str
    format: str | None
    most_rows: int


class OverLimitError(LineageError):
    pass


def answer(job: Job, file: BinaryIO) -> None:
    from lineage.formats import writers
    from lineage.history.sql import query

    with lineage.open(job.store, branch=job.branch).connect(at=job.commit) as connection:
        batches = query.run(connection, job.query)
        if job.format is None:
            file.write(_first_rows(batches, job.most_rows))
            return
        batches = _at_most(batches, job.most_rows)
        if FORMATS[job.format].runs_formulas:
            batches = map(_for_spreadsheets, batches)
        writers.write_rows(batches, file, job.format)


def _first_rows(batches: Iterable[pl.DataFrame], most: int) -> bytes:
    import polars as pl

    kept, rows = [], 0
    for batch in batches:
        kept.append(batch)
        if (rows := rows + batch.height) > most:
            break
    frame = pl.concat(kept).head(most)
    columns = [{"name": name, "type": _type_of(kind)} for name, kind in frame.schema.items()]
    cells = json.dumps(frame.rows(), default=plain)
    # Python writes NaN and Infinity, also deep in a list, and JSON has neither.
    finite = json.loads(cells, parse_constant=lambda _: None)
    result = {"columns": columns, "rows": finite, "truncated": rows > most}
    return json.dumps(result, ensure_ascii=False).encode()


def _type_of(kind: pl.DataType) -> str:
    import polars as pl

    if kind.is_numeric():
        return "integer" if kind.is_integer() else "number"
    if kind.is_nested():
        return "array" if kind in (pl.List, pl.Array) else "object"
    return "boolean" if kind == pl.Boolean else "string"


def _at_most(batches: Iterable[pl.DataFrame], most: int) -> Iterator[pl.DataFrame]:
    rows = 0
    for batch in batches:
        if (rows := rows + batch.height) > most:
            raise OverLimitError(f"the query gives more than {most:,} rows")
        yield batch


def _for_spreadsheets(batch: pl.DataFrame) -> pl.DataFrame:
    import polars as pl

    from lineage.formats.writers import escaped

    return escaped(batch.cast({pl.selectors.categorical() | pl.selectors.enum(): pl.String}))


def _confine(seconds: int) -> None:
    if sys.platform != "win32":
        import resource

        signal.alarm(seconds)  # ends it even if the service that watches it is killed
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def main() -> None:
    _confine(int(sys.argv[1]))
    hide_pandas()
    file = sys.stdout.buffer
    refusal: LineageError
    try:
        answer(Job(**json.load(sys.stdin.buffer)), file)
        file.flush()
        os._exit(0)  # DuckDB would first finish with rows that nobody asked for
    except MemoryError:
        refusal = OverLimitError("the query needs more memory than there is")
    except LineageError as error:
        refusal = error
    except BaseException as error:  # a value that Python or polars has no type for
        if (cause := system_cause(error)) and cause.errno in NO_ROOM:
            os._exit(FOUND_NO_ROOM)  # nor is there any for a refusal
        refusal = InputError(f"the query's result cannot be read: {error}", "Cast it to VARCHAR.")
    file.seek(0)
    file.truncate()
    file.write(json.dumps([type(refusal).__name__, refusal.message, refusal.hint]).encode())
    file.flush()
    os._exit(REFUSED)


if __name__ == "__main__":
    main()
