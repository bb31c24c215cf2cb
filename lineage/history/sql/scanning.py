"""Tables whose lines are read only when DuckDB scans them, and only in the columns that it uses."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from weakref import WeakSet

import pyarrow as pa
import pyarrow.dataset as ds

# Gives these columns of the lines that meet a filter.
Scan = Callable[[list[str], ds.Expression | None], Iterable[pa.RecordBatch]]

_failed: "WeakSet[LazyTable]" = WeakSet()


class LazyTable(ds.Dataset):  # type: ignore[misc]
    """DuckDB asks no more of a dataset than its `schema` and `scanner(...).to_reader()`."""

    def __init__(self, schema: pa.Schema, scan: Scan) -> None:
        self._schema, self._scan = schema, scan
        self.mark = f"(scan {id(self):x})"
        self.error: BaseException | None = None

    @property
    def schema(self) -> pa.Schema:
        return self._schema

    def scanner(
        self, columns: list[str] | None = None, filter: ds.Expression | None = None
    ) -> SimpleNamespace:
        names = self._schema.names if columns is None else columns
        schema = pa.schema(map(self._schema.field, names))
        reader = pa.RecordBatchReader.from_batches(schema, self._batches(names, filter))
        return SimpleNamespace(to_reader=lambda: reader)

    def _batches(self, names: list[str], rule: ds.Expression | None) -> Iterator[pa.RecordBatch]:
        try:
            yield from self._scan(names, rule)
        except (Exception, KeyboardInterrupt) as error:
            self.error = error
            _failed.add(self)
            raise RuntimeError(f"{error} {self.mark}") from None


@contextmanager
def own_errors() -> Iterator[None]:
    """Raise what ended a scan, of which DuckDB passes on only the words."""
    try:
        yield
    except Exception as error:
        for table in list(_failed):
            if table.error is not None and table.mark in str(error):
                raise table.error from None
        raise
