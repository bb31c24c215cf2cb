"""An opened file, which a tool's reader may take as objects or as a table."""

from collections.abc import Collection
from functools import cached_property
from itertools import islice
from typing import Any

from lineage.formats.files.source import Source
from lineage.formats.json.keyed import read_keyed
from lineage.formats.json.records import read_json, table_of
from lineage.formats.json.values import JsonFile, Objects, parsed
from lineage.formats.tables.table import Table
from lineage.model import progress
from lineage.model.columns import LINE, column_key

_SAMPLED_OBJECTS = 20


class Content:
    """`fields` names the file's fields: in JSON only those of the first objects, until `widen`.

    `at` is the number of the object last given out.
    """

    def __init__(self, file: Table | JsonFile, source: Source | None) -> None:
        sample = [] if isinstance(file, Table) else list(islice(file.objects(), _SAMPLED_OBJECTS))
        if isinstance(file, JsonFile) and len(sample) == 1 and (keyed := read_keyed(file)):
            file = table_of(enumerate(keyed.records, 1), file.source.name, "record")
        self._file, self.source = file, source
        self.name = file.name if isinstance(file, Table) else file.source.name
        self.notes = file.notes if isinstance(file, Table) else ()
        self.unit, self.at = file.unit, 0
        self.is_json = self._is_sample = isinstance(file, JsonFile)
        self._values: dict[str, Any] = {}
        if isinstance(file, Table):
            self.fields = [name for name in file.columns.values() if name]
            return
        for _, each in sample:
            for name, value in each.items():
                if self._values.get(name) is None or (value and not self._values[name]):
                    self._values[name] = value
        self.fields = list(self._values)

    def widen(self) -> bool:
        """Look at every object, as the first answer may stand anywhere. False if that was done."""
        if not self._is_sample:
            return False
        names = [name for name in self.table.columns.values() if name]
        if not set(map(column_key, self.fields)) <= self.table.columns.keys():
            self._file, self.unit = self.table, self.table.unit  # one object around the records
        self.fields, self._values, self._is_sample = names, {}, False
        return True

    def has(self, *names: str) -> bool:
        return all(name in self.fields for name in names)

    def has_only(self, keys: Collection[str]) -> bool:
        return all(column_key(name) in keys or name == "id" for name in self.fields)

    def value(self, name: str) -> Any:
        """A field's first value that holds anything, or else an empty one, or else None."""
        if name in self.fields and name not in self._values:
            self._values[name] = None
            for batch in self.table.batches():
                cells = batch[column_key(name)].drop_nulls()
                filled = cells.filter(~cells.is_in(["[]", "{}"]))
                if len(cells):
                    self._values[name] = parsed((filled if len(filled) else cells)[0])
                if len(filled):
                    break
        return self._values.get(name)

    @cached_property
    def table(self) -> Table:
        return self._file if isinstance(self._file, Table) else read_json(self._file)

    def objects(self, nested: Collection[str] = (), used: type | None = None) -> Objects:
        """Each record by field name. In a table, the cells of `nested` columns hold JSON.

        For `used`, see `JsonFile.objects`.
        """
        file = self._file
        objects = file.objects(used=used) if isinstance(file, JsonFile) else self._rows(nested)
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
                yield line, row | {n: _without_nulls(parsed(row[n])) for n in nested if n in row}


def _without_nulls(value: Any) -> Any:
    """A table's struct has a null for every key that only other rows have."""
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value] if isinstance(value, list) else value
