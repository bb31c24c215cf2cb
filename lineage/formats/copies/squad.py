"""Copying a file of SQuAD's shape, less some of its questions."""

from collections.abc import Collection, Iterator
from itertools import count
from typing import Any, BinaryIO

from lineage.errors import InputError
from lineage.formats.files.source import Source
from lineage.formats.json.records import wrapped_records
from lineage.formats.json.values import JsonFile, dump
from lineage.formats.tables.table import Table

Record = dict[str, Any]
_LEVELS = ("paragraphs", "qas")


def copy_questions(source: Source, table: Table, unwanted: Collection[int], file: BinaryIO) -> None:
    """A paragraph or an article goes with the last of its questions."""
    given, numbers = JsonFile(source), count(1)

    def stays(record: Record) -> bool:
        level = next((key for key in _LEVELS if key in record), None)
        if level is None:
            return next(numbers) not in unwanted
        if not (inner := record[level]) or not isinstance(inner, list):
            return True
        inner[:] = [each for each in inner if (level != "qas" and "qas" not in each) or stays(each)]
        return bool(inner)

    def kept() -> Iterator[str]:
        for _, record in given.objects():
            is_wrapper = record.keys().isdisjoint(_LEVELS)
            if is_wrapper and (articles := wrapped_records(record, source.name)):
                articles[:] = filter(stays, articles)
                yield dump(record)
            elif stays(record):
                yield dump(record)

    if given.is_list:
        file.write(("[\n" + ",\n".join(kept()) + "\n]\n").encode())
    else:
        file.writelines(f"{record}\n".encode() for record in kept())
    if next(numbers) - 1 != sum(batch.height for batch in table.batches()):
        raise InputError(
            f"{source.name} does not hold its questions as SQuAD does, so they cannot be taken out",
            "Check it as the rows, and export the clean ones.",
        )
