"""Track the files that erasures replaced, since the records that name them never change."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from lineage.errors import counted
from lineage.model.record_kinds import ERASURE, ErasureBody
from lineage.model.records import Record, StoredFile
from lineage.store.manifests import is_file_path

UNDELETED = "holds erased content, and has not been deleted"
WHO_DELETES = "`lineage gc` deletes such files. In a sticky folder, their owner must run it."


@dataclass(frozen=True)
class Erasures:
    """`current` gives, by a file's original path, the file that now stands for it.

    `discarded` are the paths that hold erased content, and must not exist.
    """

    ids: frozenset[str] = frozenset()
    current: Mapping[str, StoredFile] = field(default_factory=dict)
    discarded: frozenset[str] = frozenset()

    @classmethod
    def of(cls, records: Iterable[Record[ErasureBody]]) -> Self:
        """`records` are oldest first. Where two rewrote one file, the later holds."""
        ids: set[str] = set()
        current: dict[str, StoredFile] = {}
        named: set[str] = set()
        for record in records:
            ids.update(record.body["ids"])
            files = {file.path: file for file in record.files}
            current |= {each["original"]: files[each["new"]] for each in record.body["rewritten"]}
            named.update(files, record.body["discarded"])
        discarded = (named | current.keys()) - {file.path for file in current.values()}
        return cls(frozenset(ids), current, frozenset(filter(is_file_path, discarded)))

    def applied(self, record: Record) -> Record:
        """`record` with the files that it has now. An erasure's own belong to other records."""
        if record.kind == ERASURE.name:
            return replace(record, files=())
        if not any(file.path in self.current for file in record.files):
            return record
        return replace(record, files=tuple(self.current.get(f.path, f) for f in record.files))


def still_there(place: object, paths: Sequence[str]) -> str:
    files = counted(len(paths), "file")
    more = " and others" * (len(paths) > 3)
    return f"{place} would not delete {files} with erased content: {', '.join(paths[:3])}{more}"
