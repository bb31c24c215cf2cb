"""Reading the tables of a run of commits.

A commit holds only the lines that it changed, so the state at its end is each key's last line.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial

import polars as pl

from lineage.history.read.parts import Folded, Part, parts, unreadable
from lineage.model.columns import DEPTH, RANK
from lineage.model.frames import among, is_among, last_per_id, without
from lineage.model.records import CommitBody
from lineage.model.tables import TableName, frame_schema
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit, first_uses, in_order, shared_depth

_NAME_LENGTH = 40
# A filter skips more of a file than a join, but hashes its ids again for every row group.
_FEW_IDS = 10_000
NARROW: tuple[TableName, ...] = ("rows", "labels", "events")
_PLACE: dict[str, pl.DataType] = {DEPTH: pl.Int32()}


@dataclass(frozen=True)
class Timeline:
    """Reads the tables of `commits`, a line from v1. Those in `loaded` come from memory.

    `new_aliases` are the annotators' aliases, if they have changed since the last commit.
    The rows in `hidden` are left out of every table. `merging` is the next commit's second parent.
    """

    commits: Sequence[Commit] = ()
    loaded: Mapping[TableName, pl.DataFrame] = field(default_factory=dict)
    new_aliases: Mapping[str, str] | None = None
    hidden: frozenset[str] = frozenset()
    merging: Commit | None = None

    @classmethod
    def of(cls, catalog: Catalog) -> "Timeline":
        """What the next commit builds on."""
        return cls(catalog.commits).with_aliases(catalog.aliases)

    @classmethod
    def at(cls, catalog: Catalog, commit: Commit) -> "Timeline":
        """The history up to `commit` as users read it: without the rows erased since."""
        return cls(commit.line, hidden=catalog.erased_ids)

    @classmethod
    def of_every_branch(cls, catalog: Catalog) -> "Timeline":
        """A timeline of all commits. They are not one line, so only `lines` and `scan` work."""
        return cls(tuple(catalog.all_commits.values()))

    def with_aliases(self, aliases: Mapping[str, str]) -> "Timeline":
        unchanged = replace(self, new_aliases=None)
        return unchanged if aliases == unchanged.aliases else replace(self, new_aliases=aliases)

    @property
    def aliases(self) -> Mapping[str, str]:
        stated = [self.new_aliases, *(c.record.body["aliases"] for c in reversed(self.commits))]
        return next((aliases for aliases in stated if aliases is not None), {})

    @property
    def voter(self) -> pl.Expr:
        """Who an event's annotator is: two aliases of one name have one vote."""
        annotator = pl.col("annotator").alias("voter")
        return annotator.replace(self.aliases) if self.aliases else annotator

    @property
    def head(self) -> CommitBody:
        return self.commits[-1].body if self.commits else CommitBody()

    @property
    def guidelines(self) -> list[str]:
        """The guidelines, in order of first use."""
        return list(first_uses(self.commits))

    def until(self, depth: int) -> "Timeline":
        loaded = {
            table: lines.head(lines[DEPTH].search_sorted(depth, "right"))
            for table, lines in self.loaded.items()
        }
        return Timeline(self.commits[:depth], loaded, hidden=self.hidden)

    def back_to(self, commit: Commit) -> "Timeline":
        """The timeline of another version, which keeps what was read if that is on this line."""
        if shared_depth(self.commits, commit.line) == commit.depth:
            return self.until(commit.depth)
        return Timeline(commit.line, hidden=self.hidden)

    def narrowed(self, ids: pl.Series | None) -> "Timeline":
        """A timeline that has read these rows' history once, and is to be asked about no others."""
        return replace(self, loaded={table: self.lines(table, ids) for table in NARROW})

    def held(self, earlier: "Timeline") -> "Timeline":
        """A timeline with the narrow tables in memory, for making many commits in a row.

        Only the commits since `earlier` are read, if that was held too.
        """
        since = len(earlier.commits) if earlier.loaded else 0
        if since and list(self.commits[:since]) != list(earlier.commits):
            since = 0
        with reading_store():
            new = {table: self.scan(table, since=since).collect() for table in NARROW}
        if since:
            new = {
                t: pl.concat([earlier.loaded[t], lines], rechunk=True) for t, lines in new.items()
            }
        return replace(self, loaded=new)

    def lines(
        self,
        table: TableName,
        ids: pl.Series | None = None,
        keys: Sequence[str] = (),
        columns: Sequence[str] | None = None,
        task: str | None = None,
    ) -> pl.DataFrame:
        """Every line ever written for `ids` and `task`, oldest first, with its commit's `DEPTH`."""
        if table in self.loaded:
            lines = self.loaded[table] if task is None else self.loaded[table].filter(task=task)
            lines = lines if ids is None else among(lines, ids)
            return lines if columns is None else lines.select(*columns, DEPTH)
        if not self.commits or (ids is not None and ids.is_empty()):
            lines = pl.DataFrame(schema=frame_schema(table, keys) | _PLACE)
            return lines if columns is None else lines.select(*columns, DEPTH)
        scan = self.scan(table, keys, ids=ids)
        if task is not None:
            scan = scan.filter(task=task)
        with reading_store():
            return (scan if columns is None else scan.select(*columns, DEPTH)).collect()

    def scan(
        self,
        table: TableName,
        keys: Sequence[str] = (),
        since: int = 0,
        ids: pl.Series | None = None,
    ) -> pl.LazyFrame:
        schema = frame_schema(table, keys)
        with ExitStack() as held:
            scans = [scan_of(part, schema) for part in parts(self.commits, table, since, held)]
        lines = pl.concat([pl.LazyFrame(schema=schema | _PLACE), *scans])
        if self.hidden:
            lines = lines.filter(~pl.col("id").is_in(list(self.hidden)))
        if ids is not None and len(ids) > _FEW_IDS:
            return lines.join(ids.to_frame("id").lazy(), on="id", how="semi", maintain_order="left")
        return lines if ids is None else lines.filter(is_among(ids))

    def rows(self, ids: pl.Series | None = None) -> pl.DataFrame:
        """The rows that are present: id, position, text_hash and content_hash."""
        columns = ("id", "position", "text_hash", "content_hash")
        latest = last_lines(self.lines("rows", ids, columns=columns))
        return latest.filter(pl.col("text_hash").is_not_null()).with_columns(
            pl.coalesce("content_hash", "text_hash")
        )

    @property
    def erased(self) -> pl.Series:
        """The ids of the store's erased rows, whose texts, attributes and reasons are gone."""
        ids = self.commits[0].erased_ids if self.commits else ()
        return pl.Series("id", sorted(ids), dtype=pl.String)

    def erased_rows(self) -> pl.Series:
        """Those of `erased` that the last commit had, and that its hash still covers."""
        return Timeline(self.commits).rows(self.erased)["id"]

    def cells(self, table: TableName, ids: pl.Series, keys: Sequence[str]) -> pl.DataFrame:
        """The texts or attributes of those of `ids` that ever had any."""
        return last_lines(self.lines(table, ids if keys else ids.clear(), keys)).select("id", *keys)

    def has_text(self, key: str, edits: pl.DataFrame) -> bool:
        """Whether any row has a cell in this text column, once `edits` replace their rows'."""
        lines = self.scan("texts", [key]).select("id", filled=pl.col(key).is_not_null())
        with reading_store():
            stored = lines.unique("id", keep="last").filter("filled").collect()
        edited = key in edits.columns and edits[key].count()
        return bool(edited or without(stored, edits["id"]).height)

    def labels(
        self, task: str, ids: pl.Series | None = None, columns: Sequence[str] | None = None
    ) -> pl.DataFrame:
        wanted = None if columns is None else ("id", "task", *columns)
        return last_lines(self.lines("labels", ids, columns=wanted, task=task).drop("task"))

    @cached_property
    def ancestry(self) -> list[Commit]:
        """Every commit whose events it holds, in the order of those."""
        heads = [*self.commits[-1:], *([self.merging] if self.merging else [])]
        return in_order(commit for head in heads for commit in head.versions)

    def events(self, ids: pl.Series | None, task: str | None = None) -> pl.DataFrame:
        """Events in their one order, with `text_hash` and what `placed` adds."""
        events = self.lines("events", ids, task=task)
        # An event names no text where its own commit's line in `rows` does.
        texts = self.lines("rows", ids, columns=("id", "text_hash"))
        events = events.join(texts, on=["id", DEPTH], how="left", maintain_order="left")
        events = events.with_columns(pl.coalesce("text_hash", "text_hash_right"))
        return self._placed_as_stored(events.drop("text_hash_right"))

    def events_of_kinds(self, kinds: Sequence[str]) -> pl.DataFrame:
        """The events of these kinds, in order, with the columns that `placed` adds."""
        with reading_store():
            events = self.scan("events").filter(pl.col("kind").is_in(kinds)).collect()
        return self._placed_as_stored(events)

    def _placed_as_stored(self, events: pl.DataFrame) -> pl.DataFrame:
        commits = pl.Series([commit.id for commit in self.commits], dtype=pl.String)
        return self.placed(events, commits[events[DEPTH] - 1])

    def placed(
        self, events: pl.DataFrame, stored_in: pl.Series, pending: datetime | None = None
    ) -> pl.DataFrame:
        """Adds `voter`, `time`, and the `commit`, `seq` and `RANK` that they were first given.

        Events stored in "" belong to the next commit, whose time is `pending`.
        """
        known = [*((c.id, c.record.time) for c in self.ancestry), ("", pending)]
        times = pl.Series([time and time.replace(tzinfo=None) for _, time in known])
        commit, rank = stored_in, events[DEPTH]
        if len(self.ancestry) > len(self.commits):
            commit = events["origin_commit"].fill_null(stored_in)
            ranks = {id: rank for rank, (id, _) in enumerate(known, 1)}
            rank = commit.replace_strict(ranks, return_dtype=pl.Int32).cast(pl.Int32)
        events = events.with_columns(
            self.voter,
            rank.alias(RANK),
            commit=commit,
            seq=pl.coalesce("origin_seq", "seq"),
            time=pl.col("labelled_at").fill_null(times.cast(pl.Datetime("us"))[rank - 1]),
        )
        return in_event_order(events)


def scan_of(part: Part, schema: dict[str, pl.DataType]) -> pl.LazyFrame:
    """A part's lines with just these columns, and `DEPTH`."""
    scan = partial(
        pl.scan_parquet,
        glob=False,
        hive_partitioning=False,
        missing_columns="insert",
        extra_columns="ignore",
    )
    depth = pl.col(DEPTH)
    if isinstance(part, Folded):
        lines = scan([each.data for each in part.checkpoints], schema=schema | _PLACE)
        return lines.filter(depth.is_between(part.first, part.last)).with_columns(
            depth + part.shift
        )
    if len(set(part.values())) == 1:
        place = pl.lit(max(part.values()), pl.Int32)
        return scan(list(part), schema=schema).with_columns(place.alias(DEPTH))
    # Paths are looked up by their random names, however polars spells their folders.
    named = {path[-_NAME_LENGTH:]: place for path, place in part.items()}
    place = depth.str.tail(_NAME_LENGTH).replace_strict(named, return_dtype=pl.Int32)
    return scan(list(part), schema=schema, include_file_paths=DEPTH).with_columns(place)


def in_event_order(events: pl.DataFrame) -> pl.DataFrame:
    return events if events[RANK].is_sorted() else events.sort(RANK, maintain_order=True)


def touched_apart(
    one: Timeline, other: Timeline, *tables: TableName, tasks: Sequence[str] | None = None
) -> pl.Series:
    """The rows that have lines in these tables, for these `tasks`, after the timelines part."""
    since = shared_depth(one.commits, other.commits)
    is_meant = pl.lit(True) if tasks is None else pl.col("task").is_in(tasks)
    scans = (each.scan(t, since=since).filter(is_meant) for each in (one, other) for t in tables)
    with reading_store():
        return (
            pl.concat(scan.select("id") for scan in scans)
            .unique(maintain_order=True)
            .collect()["id"]
        )


def last_lines(lines: pl.DataFrame) -> pl.DataFrame:
    """Each id's last line. The first commit is most of a store, and need not be searched itself."""
    if lines.is_empty():
        return lines.drop(DEPTH)
    first = lines[DEPTH].search_sorted(lines[DEPTH][0], "right")
    later = last_per_id(lines.slice(first)).drop(DEPTH)
    oldest = lines.head(first).drop(DEPTH)
    return pl.concat([oldest.filter(~is_among(later["id"])), later]) if later.height else oldest


@contextmanager
def reading_store() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.ComputeError, pl.exceptions.PanicException) as error:
        raise unreadable(error) from None
