"""Normalise texts, so that copies altered by editors, tools and spreadsheets compare equal."""

from collections.abc import Sequence

import polars as pl

from lineage.formats.records.reading import Records
from lineage.formats.tables.spool import Spool
from lineage.formats.tables.table import with_all
from lineage.history.commit.rows.cell_damage import LINE_END
from lineage.model.hashing import text_hashes
from lineage.model.spreadsheets import unescaped

# The id of a row that came without one.
DERIVED_ID = "t" + pl.col("text_hash").bin.slice(0, 8).bin.encode("hex")
_FOLLOWING = "[\x80-¿€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
# UTF-8 that was read as Windows-1252 or Latin-1, and characters that were lost.
_GARBLED = f"[ÂÃÐÑØÙ]{_FOLLOWING}|[à-ô]{_FOLLOWING}{{2}}|â€|\ufffd"

# Unicode folds these into plain characters too, but 10² is not 102, nor is ℝ an R.
_MEANT_APART = r"[\p{No}ʰ-˿ᴬ-ᶿ⁰-₟ℂℍℕℙℚℝℤ𝐀-𝟿]"
# ASCII but for CR, and these quotation marks, ideographs and emoji, have one form.
_ONE_FORM = r"\x00-\x0c\x0e-\x7f‘’“”\u4e00-\u9fff\U0001f300-\U0001faff"
_MAY_CHANGE = rf"[^{_ONE_FORM}]|_x000[Dd]_|^'"
_START = 32
# A start that `plain_form` leaves as it is: no space or apostrophe first, and no _ of an _x000D_.
_SETTLED_START = r"^[!-&(-^`-~“][ -^`-~‘’“”]*$"


def plain_form(cell: pl.Expr) -> pl.Expr:
    """Normalise a text's Unicode form, line ends, outer space and protective apostrophe."""
    # Most texts are ASCII, and a null costs the steps below nothing.
    text = unescaped(pl.when(cell.str.contains(_MAY_CHANGE)).then(cell))
    text = text.str.replace_all(LINE_END, "\n").str.replace_all(_MEANT_APART, "\x01${0}")
    text = text.str.normalize("NFKD").str.strip_chars_start("\ufeff")
    return text.fill_null(cell).str.strip_chars().fill_null("")


def form_hash(keys: Sequence[str], where: pl.Expr | None = None) -> pl.Expr:
    """Hash the plain form of a row's texts. The hash is stable only within one process.

    Rows that are not `where` cost nothing, and have a null.
    """
    cells = {key: pl.col(key) if where is None else pl.when(where).then(key) for key in keys}
    form = pl.struct(plain_form(cell).alias(key) for key, cell in cells.items()).hash()
    return (form if where is None else pl.when(where).then(form)).alias("form")


def start_hash(keys: Sequence[str]) -> pl.Expr:
    """Hash how the plain forms begin: far quicker than `form_hash`, and equal wherever it is."""

    def start(cell: pl.Expr) -> pl.Expr:
        head = cell.str.head(_START)
        is_settled = head.str.contains(_SETTLED_START)
        plain = plain_form(pl.when(~is_settled).then(cell)).str.head(_START)
        return pl.when(is_settled).then(head).otherwise(plain).str.strip_chars_end()

    return pl.struct(start(pl.col(key)).alias(key) for key in keys).hash().alias("start")


def is_garbled(cell: pl.Expr) -> pl.Expr:
    # Its letters all begin with this byte, which is ten times as quick to find as the pattern.
    may_be = cell.cast(pl.Binary).bin.contains(b"\xc3") | cell.str.contains("\ufffd", literal=True)
    return pl.when(may_be).then(cell).str.contains(_GARBLED).fill_null(False)


def numbered(files: Sequence[Records]) -> pl.DataFrame:
    """The files' lines, each with its `record`: the index of its texts in the spool."""
    lines = (
        file.lines.with_columns(record=pl.int_range(file.start, file.start + pl.len()))
        for file in sorted(files, key=lambda file: file.start)
    )
    return pl.concat(lines)


def read_as(
    files: Sequence[Records], texts: Spool, records: pl.Series, originals: pl.DataFrame
) -> None:
    """Have the commit take these distinct records as showing `originals`, not copies of them."""
    if records.is_empty():
        return
    order = records.arg_sort()
    records, originals = records[order], originals[order]
    texts.amend(records, originals)
    set_cells(files, "text_hash", records, text_hashes(originals, originals.columns))


def set_cells(files: Sequence[Records], name: str, records: pl.Series, cells: pl.Series) -> None:
    """Replace these records' cells in one column of the files' `lines`."""
    for file in files:
        new = pl.DataFrame({"record": records, name: cells}).filter(is_in(file))
        if new.height:
            file.lines = numbered([file]).update(new, on="record").drop("record")


def is_in(file: Records) -> pl.Expr:
    return pl.col("record").is_between(file.start, file.start + file.lines.height, "left")


def texts_at(
    texts: Spool, records: pl.Series, keys: Sequence[str], as_read: bool = False
) -> pl.DataFrame:
    """The texts of these records, which may repeat and be in any order."""
    distinct = records.unique().sort()
    batches = (with_all(batch, keys).select(keys) for batch in texts.take(distinct, as_read))
    cells = pl.concat([pl.DataFrame(schema=dict.fromkeys(keys, pl.String)), *batches])
    return cells if distinct.equals(records) else cells[distinct.search_sorted(records, "left")]


def has_structured_text(file: Records) -> bool:
    """Whether a program wrote the file for a trainer, so that its spaces and repeats all count."""
    keys = file.table.structured.intersection(file.roles.keys("text"))
    return any(file.roles.columns[key].structured for key in keys)
