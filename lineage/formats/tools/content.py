"""An opened file, which a tool's reader may take as objects or as a table."""

from collections.abc import Collection
from functools import cached_property
from itertools import islice
from typing import Any

from lineage.formats.json_records import read_json
from lineage.formats.json_values import JsonFile, Objects, parsed
from lineage.formats.source import Source
from lineage.formats.table import Table
from lineage.model import progress
from lineage.model.columns import LINE, column_key

_SAMPLED_OBJECTS = 20


class Content:
    """`at` is the number of the object last given out."""

    def __init__(self, file: Table | JsonFile, source: Source | None) -> None:
        self._file, self.source = file, source
        self.name = file.name if isinstance(file, Table) else file.source.name
        self.notes = file.notes if isinstance(file, Table) else ()
        self.unit, self.at = file.unit, 0

    @cached_property
    def fields(self) -> dict[str, Any]:
        """The first objects' fields, each with a value; in a table, the header without values."""
        if isinstance(self._file, Table):
            return dict.fromkeys(self._file.columns.values())
        fields: dict[str, Any] = {}
        for _, each in islice(self._file.objects(), _SAMPLED_OBJECTS):
            fields |= {name: value for name, value in each.items() if fields.get(name) is None}
        return fields

    def has(self, *names: str) -> bool:
        return all(name in self.fields for name in names)

    def has_only(self, keys: Collection[str]) -> bool:
        return all(column_key(name) in keys or name == "id" for name in self.fields)

    @cached_property
    def table(self) -> Table:
        return self._file if isinstance(self._file, Table) else read_json(self._file)

    def objects(self, nested: Collection[str] = ()) -> Objects:
        """Each record by field name. In a table, the cells of `nested` columns hold JSON."""
        objects = self._file.objects() if isinstance(self._file, JsonFile) else self._rows(nested)
        with progress.step(f"Parsing {self.name}") as advance:
            for done, (self.at, each) in enumerate(objects, 1):
                yield self.at, each
                if done % 1000 == 0:
                    advance(1000)

    def _rows(self, nested: Collection[str]) -> Objects:
        names = [name or key for key, name in self.table.columns.items()]
        for batch in self.table.batches():
            for line, *cells in batch.select(LINE, *self.table.columns).iter_rows():
                row = dict(zip(names, cells, strict=True))
                yield line, row | {name: parsed(row[name]) for name in nested if name in row}
