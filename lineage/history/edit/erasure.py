"""Erasing rows from every version: the one exception to a store that only grows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from lineage.errors import NotFoundError, UsageError, counted, listed, quoted
from lineage.history.commit.committing import prepared
from lineage.history.edit.removal import removal
from lineage.history.read.timeline import Timeline, reading_store
from lineage.history.records.models import models_using
from lineage.history.write.outcome import settle
from lineage.history.write.scrubbing import scrub, without_erased_cells
from lineage.model.columns import DEPTH
from lineage.model.display import Result
from lineage.model.frames import is_among
from lineage.model.hashing import NO_TEXT
from lineage.model.kinds.base import class_names, kind_of
from lineage.model.records import Record
from lineage.store import git
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction, checked_text

# Several words, a name, an address, a long number, or a run in a script without spaces.
_TELLING = r"(?s)\s.*\s|\p{Lu}\pL+ \p{Lu}|@|(?:\d\D?){7}|[^\x00-\x7f]{8}"


@dataclass(frozen=True)
class Erasure(Result):
    """What `erase` did. `version` removes the rows, and is None if the newest lacked them.

    `versions` had one of the rows, and `models` were trained or tested on one. `files` counts the
    files rewritten or deleted.
    """

    ids: tuple[str, ...]
    already_erased: tuple[str, ...]
    version: str | None
    commit: str | None
    versions: tuple[str, ...]
    models: tuple[str, ...]
    files: int
    warnings: tuple[str, ...]
    dry_run: bool


def erase(transaction: Transaction, names: Sequence[str], reason: str | None) -> Erasure:
    catalog = transaction.catalog
    catalog.resolve("HEAD")
    if not names or (reason := checked_text(reason, "the reason")) is None:
        raise UsageError("an erasure needs the ids of rows and a reason")
    given = sorted({checked_text(name, "an id") or "" for name in names})
    ids = pl.Series("id", given, dtype=pl.String)
    everywhere = Timeline.of_every_branch(catalog)
    lines = everywhere.lines("rows", ids)
    if unknown := sorted(set(given) - set(lines["id"]) - catalog.erased_ids):
        raise NotFoundError(
            f"no version has ever had the row {listed(unknown)}", "Nothing was erased."
        )

    removals = _removals(transaction, ids, behind=True)
    commit = removals.get(catalog.branch)
    erasure = scrub(transaction, catalog, given, reason)
    result = Erasure(
        ids=tuple(id for id in given if id not in catalog.erased_ids),
        already_erased=tuple(id for id in given if id in catalog.erased_ids),
        version=commit.version if commit else None,
        commit=commit.id if commit and not transaction.dry_run else None,
        versions=tuple(_versions_having(everywhere, lines)),
        models=tuple(models_using(catalog, ids)),
        files=len(erasure.body["rewritten"] + erasure.body["discarded"]) if erasure else 0,
        warnings=(
            *copies(catalog, ids),
            *_own_classes(catalog, everywhere, ids),
            *_in_git(catalog),
        ),
        dry_run=transaction.dry_run,
    )
    # Before, so that no kill leaves it behind; after, for what was cached meanwhile.
    transaction.clear_cache()
    _publish(transaction, removals, *filter(None, [erasure]))
    transaction.clear_cache()
    return result


def remove_erased(transaction: Transaction) -> None:
    """Remove from this clone's branches the rows that another clone has erased."""
    if ids := transaction.catalog.erased_ids:
        _publish(transaction, _removals(transaction, pl.Series("id", sorted(ids)), behind=False))


def _publish(transaction: Transaction, removals: dict[str, Commit], *erasure: Record) -> None:
    if records := [*{each.id: each.record for each in removals.values()}.values(), *erasure]:
        transaction.publish(*records, heads={name: each.id for name, each in removals.items()})


def _removals(transaction: Transaction, ids: pl.Series, behind: bool) -> dict[str, Commit]:
    """A commit for each branch that has one of the rows. Branches at one commit stay together.

    Those that are only `behind` a remote's may be left out, to catch up with it instead.
    """
    catalog, stamp = transaction.catalog, transaction.stamp
    seen = catalog.remote_head_ids
    ahead = {
        (name.partition("/")[2], id)
        for name, head in seen.items()
        for id in catalog.all_commits[head].made_of - {head}
    }
    heads = {
        n: id
        for n, id in catalog.head_ids.items()
        if n not in seen and (behind or (n, id) not in ahead)
    }
    made: dict[str, Commit] = {}
    for head in (catalog.all_commits[id] for id in set(heads.values())):
        timeline = Timeline(head.line).with_aliases(catalog.aliases).narrowed(ids)
        if timeline.rows().height:
            draft = removal(timeline, catalog.tasks_at(head), ids, stamp.author, None)
            outcome = settle(timeline, draft, stamp).made_by("erase")
            # Its lines name the labels that the rows had, and are written before the erasure is.
            labels = without_erased_cells(outcome.labels, "labels", ids.to_list())
            made[head.id] = prepared(transaction, timeline, replace(outcome, labels=labels))
    return {branch: made[head] for branch, head in heads.items() if head in made}


def _versions_having(timeline: Timeline, lines: pl.DataFrame) -> Iterator[str]:
    step = pl.col("change").replace_strict({"added": 1, "removed": -1}, default=0)
    gained = dict(lines.group_by(DEPTH).agg(step.sum()).iter_rows())
    present: dict[str, int] = {}
    for place, commit in enumerate(timeline.commits, 1):
        present[commit.id] = gained.get(place, 0) + sum(present[p.id] for p in commit.parents[:1])
        if present[commit.id]:
            yield commit.version


def _own_classes(catalog: Catalog, everywhere: Timeline, ids: pl.Series) -> Iterator[str]:
    """Warn about classes that stay and may be personal, where only erased rows have them."""
    tasks = {task.name: task for commit in everywhere.commits for task in commit.body.tasks}
    erased = pl.concat([ids, pl.Series(list(catalog.erased_ids), dtype=pl.String)])
    for name, task in sorted(tasks.items()):
        if not kind_of(task).names_classes or kind_of(task).marks_text:
            continue
        events = everywhere.scan("events").filter(pl.col("label").str.contains(_TELLING), task=name)
        uses = events.filter(pl.col("label").ne_missing(task.abstain)).group_by("label")
        with reading_store():
            found = uses.agg(is_theirs=is_among(ids).any(), is_own=is_among(erased).all()).collect()
        found = found.with_columns(label=class_names(found["label"], task)).explode("label")
        found = found.group_by("label").agg(pl.col("is_theirs").any(), pl.col("is_own").all())
        if kept := found.filter(
            "is_theirs", "is_own", pl.col("label").str.contains(_TELLING)
        ).height:
            yield (
                f"The task {quoted(name)} keeps {counted(kept, 'label')} that no other row has: "
                "classes are part of each version's hash, and cannot be erased. If that is "
                "personal, export the dataset and commit it to a new store, after "
                "`lineage init --kind text`, and delete this one."
            )


def _in_git(catalog: Catalog) -> Iterator[str]:
    if git.is_tracked(catalog.path):
        yield "This store is kept in git, whose history holds what is erased until you rewrite it."


def copies(catalog: Catalog, ids: pl.Series) -> Iterator[str]:
    """Warn about other rows that share a text with these."""
    timeline = Timeline.of_every_branch(catalog)
    lines = timeline.lines("rows", ids, columns=("id", "text_hash"))
    texts = lines.filter(pl.col("text_hash") != NO_TEXT)["text_hash"]
    others = timeline.scan("rows").filter(
        pl.col("text_hash").is_in(texts.implode()),
        ~is_among(pl.concat([lines["id"], timeline.erased])),
    )
    with reading_store():
        ids = others.select("id").collect()["id"].unique().sort()
    if len(ids):
        yield (
            f"An erased text also stands, or once stood, in {counted(len(ids), 'other row')}: "
            f"{listed(ids, len(ids), most=20)}. It stays there unless you erase those too."
        )
