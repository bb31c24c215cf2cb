"""Every file format: how it is recognised, read and written. All lists of formats come from here.

`--help` imports this, so a format's own module is imported only when its function is called.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

if TYPE_CHECKING:
    from polars import DataFrame

    from lineage.formats.files.source import Source
    from lineage.formats.json.values import JsonFile
    from lineage.formats.options import ReadOptions
    from lineage.formats.tables.table import Table
    from lineage.formats.tables.writing import Details
    from lineage.formats.tools.answers import Answers
    from lineage.formats.tools.content import Content
    from lineage.formats.tools.task_files import Dataset


class Tool(NamedTuple):
    """A labelling tool's export, which is known by its fields, whatever kind of file holds it."""

    title: str
    recognises: Callable[[Content], bool]
    read: Callable[[Content, Answers], None]
    # Given a CSV header, how many cells a row must have, if the tool leaves out the last ones.
    required_cells: Callable[[tuple[str, ...]], int | None] = lambda header: None
    # Whether anybody's table may have the columns that it is known by.
    common_columns: bool = False


class Format(NamedTuple):
    """What `--format` names: a kind of file with `read`, or a tool's export with `tool`."""

    name: str
    suffixes: Sequence[str] = ()
    read: Callable[[Source, ReadOptions], Table | JsonFile] | None = None
    # Writes any table, such as a diff or a query's result. There is at least one batch.
    write: Callable[[Iterable[DataFrame], BinaryIO, Details], None] | None = None
    # Writes only a version's rows, for it must know their roles. It is given a file, or a folder.
    write_dataset: Callable[[Iterable[DataFrame], Any, Dataset], None] | None = None
    tool: Tool | None = None
    # The first bytes by which a pipe, or a file without a suffix, is known.
    beginnings: tuple[bytes, ...] = ()
    # Whether a text file has this format under any name, to judge by its first lines.
    recognises: Callable[[Source], bool] | None = None
    media_type: str = "application/octet-stream"
    # Whether an export has numbers as numbers. If not, every cell is the text that is stored.
    typed: bool = False
    # Whether naming it with `--format` says that the file is no tool's export.
    plain: bool = True
    binary: bool = False
    folder: bool = False
    spreadsheet: bool = False
    # Whether it holds tagged tokens and no other labels.
    tags_only: bool = False

    @property
    def runs_formulas(self) -> bool:
        """Whether a spreadsheet would run a cell that looks like a formula."""
        return self.spreadsheet and not self.binary


FORMATS: dict[str, Format] = {}
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def register(format: Format) -> None:
    """Add a format. Where several fit a file, the first one wins."""
    FORMATS[format.name] = format


def format_names(test: Callable[[Format], object]) -> list[str]:
    return [name for name, each in FORMATS.items() if test(each)]


def with_suffix(suffix: str) -> str | None:
    return next((name for name, each in FORMATS.items() if suffix in each.suffixes), None)


def late(path: str, *more: Any) -> Callable[..., Any]:
    """The function at `module.name` under `lineage.formats`, imported when it is called."""
    module, _, name = f"lineage.formats.{path}".rpartition(".")
    return lambda *arguments: getattr(import_module(module), name)(*arguments, *more)


def _required_cells(header: tuple[str, ...]) -> int | None:
    tools = (each.tool for each in FORMATS.values() if each.tool)
    return next(filter(None, (tool.required_cells(header) for tool in tools)), None)


def _tool(name: str, title: str, tasks: bool = False, **facts: Any) -> Format:
    """A tool with a module of its name, a signature, and with `tasks` a writer of its tasks."""
    own = name.replace("-", "_")
    tool = Tool(title, late(f"tools.signatures.{own}"), late(f"tools.{own}.read"), **facts)
    write = late(f"tools.task_files.write_{own}") if tasks else None
    return Format(name, write_dataset=write, tool=tool, plain=False)


# fmt: off
register(Format("csv", (".csv", ".txt"), late("csv.reader.read_csv", _required_cells),
                late("csv.writer.write_csv", ","), media_type="text/csv", spreadsheet=True))
register(Format("tsv", (".tsv", ".tab"), late("csv.reader.read_tsv", _required_cells),
                late("csv.writer.write_csv", "\t"), media_type="text/tab-separated-values",
                spreadsheet=True))
register(Format("json", (".json",), late("json.values.open_json"), late("json.writer.write_json"),
                beginnings=(b"{", b"["), media_type="application/json", typed=True))
register(Format("jsonl", (".jsonl", ".ndjson", ".manifest"), late("json.values.open_json"),
                late("json.writer.write_jsonl"), media_type="application/jsonl", typed=True))
register(Format("parquet", (".parquet", ".pq"), late("arrow.parquet.read_parquet"),
                late("arrow.parquet.write_parquet"), beginnings=(b"PAR1",),
                media_type="application/vnd.apache.parquet", typed=True, binary=True))
register(Format("xlsx", WORKBOOK_SUFFIXES, late("xlsx.reader.read_xlsx"),
                late("xlsx.writer.write_xlsx"), beginnings=(b"PK\x03\x04",),
                media_type="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
                plain=False, binary=True, spreadsheet=True))
register(Format("huggingface", read=late("huggingface.reader.read_huggingface"),
                write_dataset=late("huggingface.writer.write_huggingface"),
                typed=True, plain=False, folder=True))
register(Format("fasttext", read=late("csv.fasttext.read_fasttext"),
                recognises=late("csv.fasttext.is_fasttext")))
register(Format("conll", (".conll", ".conllu", ".iob", ".iob2", ".bio"),
                late("tokens.conll.read_conll"), tags_only=True,
                write_dataset=late("tokens.conll_writer.write_conll"),
                recognises=late("tokens.conll_shape.is_conll"), media_type="text/plain"))
register(Format("squad", write_dataset=late("tools.squad.write_squad"),
                media_type="application/json", plain=False))
register(_tool("label-studio", "Label Studio", tasks=True))
register(_tool("prodigy", "Prodigy", tasks=True))
register(_tool("argilla", "Argilla"))
register(_tool("mturk", "MTurk", required_cells=late("tools.signatures.mturk_cells")))
register(_tool("toloka", "Toloka"))
register(_tool("sagemaker", "SageMaker Ground Truth"))
register(_tool("doccano", "doccano", tasks=True, common_columns=True,
               required_cells=late("tools.signatures.doccano_cells")))
# fmt: on
