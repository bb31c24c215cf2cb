"""Targets that take their input for a file, and the files that they start from."""

import io
import json
import sys
from pathlib import Path
from unittest.mock import patch
from zipfile import ZipFile

import pyarrow.parquet
import xlsxwriter

from lineage.errors import LineageError
from lineage.formats.columns.known import Known
from lineage.formats.csv import reader as delimited
from lineage.formats.csv import regular as regular_csv
from lineage.formats.files.source import Source
from lineage.formats.json import values as json_values
from lineage.formats.options import ReadOptions
from lineage.formats.records.reading import read_records
from lineage.formats.tables.spool import Spool
from lineage.model.columns import LINE

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
_PARTS = ("xl/worksheets/sheet1.xml", "xl/styles.xml", "xl/sharedStrings.xml", "xl/workbook.xml")


def saved(data: bytes, folder: Path, name: str) -> Path:
    (folder / name).write_bytes(data)
    return folder / name


def read(path: Path, options: ReadOptions | None = None) -> None:
    read_records(path, options or {}, Known(), Spool())


def tables() -> list[bytes]:
    tops = [b"".join(p.read_bytes().splitlines(True)[:4]) for p in sorted(EXAMPLES.glob("*.csv"))]
    odd = 'sep=;\r\nRound 2\r\n\r\nid;text;label\r\n007;"a ""b""\r\nc";é\r\n;;\r\n'.encode()
    return [*tops, odd, b'id\ttext\n1\t"a" b\n2\tc\n', b'id, text\n1, "a, b"\n', b"text\na\n\nb"]


def table(data: bytes, folder: Path) -> None:
    read(saved(data, folder, "a.tsv" if b"\t" in data else "a.csv"))


def both_csv_readers(data: bytes, folder: Path) -> None:
    """The fast reader, in blocks of a few lines, gives what the strict `csv` module does."""
    source = Source(saved(data, folder, "a.csv"))

    def rows(fast_from: int) -> list[tuple[object, ...]] | None:
        with (
            patch.object(delimited, "FAST_FROM_BYTES", fast_from),
            patch.object(regular_csv, "BLOCK_BYTES", 16 << len(data) % 7),
        ):
            try:
                batches = list(found.batches())
            except LineageError:
                return None
        return [row for batch in batches for row in batch.select(LINE, *found.columns).rows()]

    found = delimited.read_csv(source, {}, lambda header: None)
    assert rows(0) == rows(sys.maxsize)


def objects() -> list[bytes]:
    lines = (EXAMPLES / "round3.jsonl").read_bytes()
    records = [*map(json.loads, lines.splitlines()), {"id": 7, "label": ["a"], "n": {"m": 1.5}}]
    shapes = (json.dumps(records), json.dumps({"data": records}), json.dumps(records[0], indent=1))
    return [lines, *(each.encode() for each in shapes)]


def json_file(data: bytes, folder: Path) -> None:
    """Read a few characters at a time, a list is what the `json` module finds in the whole."""
    path = saved(data, folder, "a.json")
    with patch.object(json_values, "CHUNK_CHARACTERS", 1 + len(data) % 40):
        read(path)
        found = [each for _, each in json_values.JsonFile(Source(path)).objects()]
    if data.startswith(b"["):
        assert found == json_values.DECODER.decode(data.decode())


def export(tool: str, data: bytes, folder: Path) -> None:
    read(saved(data, folder, "ann1.json"), {"format": tool, "with_predictions": len(data) % 2 > 0})


def workbook() -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "text", "label", "day"])
        sheet.write_number(1, 0, 7, book.add_format({"num_format": "000"}))
        sheet.write_formula(1, 1, "=late", None, "#NAME?")
        sheet.merge_range(1, 2, 2, 2, "neg", book.add_format())
        sheet.write_number(1, 3, 45747.5, book.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.write_row(2, 0, [8.5, True])
    return file.getvalue()


_WORKBOOK = workbook()


def markup() -> list[bytes]:
    with ZipFile(io.BytesIO(_WORKBOOK)) as archive:
        return [b"\f".join(map(archive.read, _PARTS))]


def xlsx_markup(data: bytes, folder: Path) -> None:
    """The input is a workbook's parts, unpacked, with a form feed between them."""
    parts = dict(zip(_PARTS, data.split(b"\f"), strict=False))
    with ZipFile(io.BytesIO(_WORKBOOK)) as old, ZipFile(folder / "a.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, parts.get(name) or old.read(name))
    read(folder / "a.xlsx")


def packed() -> list[bytes]:
    file = io.BytesIO()
    rows = {"id": [1, 2], "text": ["a", "b"], "label": [[0], None], "n": [1.0, None]}
    features = {"label": {"feature": {"_type": "ClassLabel", "names": ["neg"]}}}
    about = {"huggingface": json.dumps({"info": {"features": features}}), "pandas": "{}"}
    pyarrow.parquet.write_table(pyarrow.table(rows, metadata=about), file, compression="none")
    return [_WORKBOOK, file.getvalue()]


def binary(data: bytes, folder: Path) -> None:
    """Without a suffix, the first bytes choose the reader."""
    read(saved(data, folder, "a"))
