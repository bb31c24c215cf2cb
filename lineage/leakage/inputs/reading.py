"""A file, table or version as what a search needs of it: ids, texts and labels."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from lineage.errors import InputError, UsageError, listed, quoted
from lineage.formats.columns.assigning import assign_roles
from lineage.formats.columns.claims import key_of
from lineage.formats.columns.known import Known
from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions, column_options, names
from lineage.formats.readers import open_table, opened
from lineage.formats.tables.cells import joined_ids, trimmed
from lineage.formats.tables.table import Table
from lineage.formats.tables.usual_names import IDS, LABELS, PAIRS, TEXTS
from lineage.formats.text_folder import PATH, holds_texts
from lineage.leakage.inputs import json_lines
from lineage.leakage.inputs.bare_questions import bare_questions
from lineage.leakage.inputs.cell_words import Cells
from lineage.leakage.inputs.fields import Fields, Use
from lineage.leakage.inputs.file_choices import all_records, meeting, require_task
from lineage.leakage.inputs.hints import CORPUS, reworded, rewording
from lineage.model.columns import LINE, Column, column_key
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

CHOSEN = "is chosen"

Batch = Mapping[str, Cells]


@dataclass
class Input:
    """Records to compare. `names` has the source's own name for each column's key.

    `source` is None for a table or a version, and `table` for a version.
    """

    name: str
    names: Mapping[str, str]
    records: Callable[[], Iterator[Batch]]
    fields: Fields
    ids: Sequence[str]
    labels: Sequence[str]
    extras: Sequence[str]
    table: Table | None = None
    source: Source | None = None
    notes: tuple[str, ...] = ()
    _used: dict[str, bool] = field(default_factory=dict)

    def batches(self) -> Iterator[pl.DataFrame]:
        """`LINE`, `id`, `label`, the columns of `Fields.read`, and an `extra_name` for each extra.

        Without an id column a record's number is its id. An empty id is null.
        """
        done = 0
        for batch in self.records():
            lines = pl.Series(LINE, batch[LINE])
            words, used = self.fields.read(
                {k: c for k, c in batch.items() if k != LINE}, len(lines)
            )
            self._used |= {
                key: is_main or self._used.get(key, False) for key, is_main in used.items()
            }
            nothing = pl.repeat(None, len(lines), dtype=pl.String, eager=True)
            plain = pl.DataFrame(
                {
                    key: json_lines.as_text(batch.get(key, nothing))
                    for key in (*self.ids, *self.labels, *self.extras)
                }
            )
            numbers = pl.int_range(done + 1, done + 1 + len(lines), eager=True).cast(pl.String)
            yield words.with_columns(
                lines,
                *([pl.Series(CHOSEN, batch[CHOSEN])] if CHOSEN in batch else []),
                *(plain[key].alias(extra_name(number)) for number, key in enumerate(self.extras)),
                id=joined_ids(plain, self.ids) if self.ids else numbers,
                label=trimmed(plain[self.labels[0]]) if self.labels else nothing,
            )
            done += len(lines)

    @property
    def unit(self) -> str:
        return self.table.unit if self.table else "row"

    @property
    def joined(self) -> tuple[str, ...]:
        """The columns that make the main text, as far as they are known before any is read."""
        return self._named(self.fields.lead)

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        """Which of the source's columns took each role, in the batches that have been read."""
        main = [key for key, is_main in self._used.items() if is_main]
        roles = {
            "id": self.ids,
            "text": dict.fromkeys([*(key for key in self.fields.lead if key in main), *main]),
            "with": [key for key, is_main in self._used.items() if not is_main],
            "label": self.labels,
        }
        return {role: self._named(list(keys)) for role, keys in roles.items() if keys}

    def no_text(self, problem: str, flag: str) -> InputError:
        return InputError(
            f"{self.name} has {problem}",
            f"Its columns are {listed(self.names.values(), most=20)}. "
            f"If one of them holds the texts, name it with {flag}text.",
        )

    def _named(self, keys: Sequence[str]) -> tuple[str, ...]:
        return tuple(self.names.get(key) or key for key in keys)


def extra_name(number: int) -> str:
    return f"extra {number}"


def file_input(
    data: Any,
    options: ReadOptions,
    known: Known,
    use: Use,
    extras: Sequence[str],
    flag: str = "--",
    where: str | None = None,
) -> Input:
    """`flag` begins the options' names.

    With `where` the file is one batch, in which `CHOSEN` tells the records that meet it.
    """
    with rewording(flag):
        data = opened(data, options)
        source = data if isinstance(data, Source) else None
        if source and flag == CORPUS and json_lines.is_blank(source):
            nothing = Table(source.name, {}, lambda: iter(()))
            return Input(
                source.name, {}, lambda: iter(()), Fields((), use), (), (), (), nothing, source
            )
        if source and flag == CORPUS and holds_texts(source.path, options):
            options = {"id": PATH, **options}
        beginning = None if source is None or where else _streamable(source, options, extras)
        table = beginning or (source and bare_questions(source, options))
        table = table or open_table(data, options)[0]
        require_task(table, options, known)
        ignored = [*names(options.get("ignore")), *_rivals(table, options, known)]
        roles = assign_roles(table, {**options, "ignore": ignored}, known)
    if len(names(options.get("label"))) > 1:
        raise UsageError("labels are compared in one column", f"Give {flag}label once.")
    given = [key_of(table, name) or name for name in names(options.get("text"))]
    found = [key for key in roles.keys("text") if known.columns or key not in TEXTS[3][2:]]
    # A corpus's `target` may be a class, or a translation that is a test sentence.
    aside = {*roles.id, *roles.details.values(), CHOSEN}
    aside |= set() if use == "corpus" else set(roles.keys("label"))
    left_out = {column_key(name) for name in names(options.get("ignore"))}

    def records() -> Iterator[Batch]:
        with rewording(flag):
            batches: Iterator[Batch]
            if source and beginning:
                batches = json_lines.streamed(source, with_blanks=flag == CORPUS)
            elif where is None:
                batches = (batch.to_dict() for batch in table.batches() if batch.height)
            else:
                whole = all_records(table)
                chosen = {CHOSEN: meeting(whole, roles, where)}
                batches = iter([whole.to_dict() | chosen] if whole.height else [])
            for batch in batches:
                yield {key: cells for key, cells in batch.items() if key not in left_out}

    return Input(
        table.name,
        table.columns,
        records,
        Fields(given or _in_usual_order(found), use, bool(given), aside),
        roles.id,
        roles.keys("label")[:1],
        [_key_of(name, table.columns, table.name) for name in extras],
        table,
        source,
        tuple(filter(None, (reworded(note, flag) for note in table.notes))),
    )


def version_input(
    name: str,
    catalog: Catalog,
    commit: Commit,
    options: ReadOptions,
    use: Use,
    extras: Sequence[str],
    where: str | None = None,
) -> Input:
    from lineage.history.query.export import exported_columns, rows_of

    stored = {"id": "id"} | {column.key: column.name for column in commit.body.columns}

    def chosen(given: Any) -> list[str]:
        return [_key_of(each, stored, name) for each in names(given)]

    columns = exported_columns(catalog, commit, options.get("task"))
    labels = (chosen(options.get("label")) or [c.key for c in columns if c.role == "label"])[:1]
    given, extra_keys = chosen(options.get("text")), chosen(extras)
    fields = Fields(given, use, named=True) if given else stored_fields(columns, use)
    keys = {*stored_words(fields, commit.body.columns), *labels, *extra_keys}
    if not stored_words(fields, commit.body.columns):
        raise InputError(f"{name} has no texts to compare", "Commit them, or name a file.")
    wanted = [column for column in commit.body.columns if column.key in keys]

    def records() -> Iterator[Batch]:
        for batch in rows_of(catalog, commit, wanted, where, typed=False):
            if batch.height:
                cells = {key: batch[stored[key]] for key in ("id", *(c.key for c in wanted))}
                yield cells | {LINE: pl.zeros(batch.height, pl.Int64, eager=True)}

    return Input(name, stored, records, fields, ["id"], labels, extra_keys)


def stored_fields(columns: Sequence[Column], use: Use) -> Fields:
    """How the rows of a version with these columns are read."""
    texts = _in_usual_order([column.key for column in columns if column.role == "text"])
    searched = ("text", "label") if use == "corpus" else ("text",)
    return Fields(texts, use, aside={"id", *(c.key for c in columns if c.role not in searched)})


def stored_words(fields: Fields, columns: Sequence[Column]) -> list[str]:
    """The keys of the columns that `fields` may read. A class is no part of a row's words."""
    keys = fields.wanted([c.key for c in columns if c.role != "label" or not fields.gives_one_text])
    return list(fields.texts) if fields.gives_one_text and fields.texts else keys


def _streamable(source: Source, options: ReadOptions, extras: Sequence[str]) -> Table | None:
    table = json_lines.first_records(source, options)
    named = [*column_options(options), *extras, *names(options.get("task"))]
    return table if table and all(column_key(name) in table.columns for name in named) else None


def _rivals(table: Table, options: ReadOptions, known: Known) -> list[str]:
    """Usual names that would stop a commit by standing side by side, and need not stop a check.

    It can do without ids and labels, and each record can have its text under another name.
    """
    spoken_for = {*map(column_key, column_options(options)), *(c.key for c in known.columns)}
    rivals = []
    for option, tiers in (("id", IDS), ("label", LABELS), ("text", TEXTS)):
        for tier in () if options.get(option) else tiers:
            keys = [key for key in tier if key in table.columns and key not in spoken_for]
            if len(keys) > 1 and (option != "text" or _tell_themselves_apart(table, keys)):
                rivals += keys
    return rivals


def _tell_themselves_apart(table: Table, keys: Sequence[str]) -> bool:
    first = next(table.batches(), None)
    filled = pl.sum_horizontal(pl.col(keys).is_not_null())
    return "question" in keys or first is None or first.filter(filled > 1).is_empty()


def _in_usual_order(texts: list[str]) -> list[str]:
    """A premise comes before its hypothesis, however a file orders its columns."""
    is_reversed = tuple(map(column_key, texts[::-1])) in PAIRS
    return texts[::-1] if is_reversed else texts


def _key_of(name: str, columns: Mapping[str, str], source: str) -> str:
    if column_key(name) not in columns:
        raise InputError(
            f"{source} has no column {quoted(name)}",
            f"Its columns are {listed(columns.values(), most=20)}.",
        )
    return column_key(name)
