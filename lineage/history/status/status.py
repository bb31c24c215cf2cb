"""Where a store stands, and what there is to do next."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import polars as pl

from lineage.errors import counted
from lineage.history.read.timeline import Timeline
from lineage.history.records import batches
from lineage.history.status.changed_files import ChangedFiles, changed_files
from lineage.model.batches import BatchProgress
from lineage.model.columns import Task
from lineage.model.display import Result
from lineage.model.record_kinds import REMOTE
from lineage.store import conflicted
from lineage.store.catalog import Catalog
from lineage.store.store import Store


@dataclass(frozen=True)
class OpenRows:
    """A task's rows that wait for someone."""

    task: str
    tied: int
    contested: int
    stale: int
    unlabelled: int


@dataclass(frozen=True)
class RemoteState:
    """The versions that only one side has, as of the last push or pull."""

    remote: str
    unpushed: int
    unmerged: int


@dataclass(frozen=True)
class NextStep:
    what: str
    command: str


@dataclass(frozen=True)
class Status(Result):
    """`version` is None before the first commit. `steps` says all that is open, with commands."""

    path: str
    branch: str
    version: str | None
    rows: int
    files: tuple[ChangedFiles, ...]
    tasks: tuple[OpenRows, ...]
    batches: tuple[BatchProgress, ...]
    remotes: tuple[RemoteState, ...]
    steps: tuple[NextStep, ...]


def status(store: Store, author: str | None) -> Status:
    """It writes nothing, and asks no remote."""
    catalog = store.catalog()
    if not catalog.commits:
        has_remote = any(r.body["url"] for r in catalog.by_name(REMOTE).values())
        first = NextStep("No version yet", "lineage pull" if has_remote else "lineage commit FILE")
        return Status(str(store.path), catalog.branch, None, 0, (), (), (), (), (first,))
    head = catalog.commits[-1]
    files = tuple(changed_files(store, catalog, author))
    tasks, remotes = tuple(_open_rows(catalog)), tuple(_remotes(catalog))
    handed = batches.progress(catalog)
    out = tuple(batch for batch in handed if batch.is_out)
    steps = (
        *(
            NextStep(f"{path} {conflicted.PROBLEM}", "lineage verify --repair")
            for path in conflicted.copies_in(catalog)
        ),
        *map(_file_step, files),
        *map(_batch_step, out),
        *(step for rows in tasks for step in _row_steps(rows, len(tasks) > 1, handed)),
        *(step for remote in remotes for step in _remote_steps(remote)),
    )
    facts = (str(store.path), catalog.branch, head.version, head.body.rows)
    return Status(*facts, files, tasks, out, remotes, steps)


def _open_rows(catalog: Catalog) -> Iterator[OpenRows]:
    timeline = Timeline.at(catalog, catalog.commits[-1])
    state = pl.col("status")
    for task in list(catalog.tasks.values()) or [Task()]:
        # A removed row's last line says that it is unlabelled.
        labels = timeline.labels(task.name, columns=("status", "stale")).filter(
            state != "unlabelled"
        )
        tied, contested, stale = labels.select(
            tied=(state == "tied").sum(),
            contested=(state == "contested").sum(),
            stale=pl.col("stale").sum(),
        ).row(0)
        yield OpenRows(task.name, tied, contested, stale, timeline.head.rows - labels.height)


def _remotes(catalog: Catalog) -> Iterator[RemoteState]:
    own = catalog.commits[-1].made_of
    for name in (name for name, record in catalog.by_name(REMOTE).items() if record.body["url"]):
        head = catalog.head_of(f"{name}/{catalog.branch}")
        seen = (id for each, id in catalog.remote_head_ids.items() if each.startswith(f"{name}/"))
        # What the remote has only on another branch is unpushed, once it has this branch too.
        held = (
            head.made_of
            if head
            else frozenset().union(*(catalog.all_commits[id].made_of for id in seen))
        )
        yield RemoteState(name, len(own - held), len(head.made_of - own) if head else 0)


def _file_step(files: ChangedFiles) -> NextStep:
    changes = [f"{n:,} {name.replace('_', ' ')}" for name, n in vars(files.counts).items() if n]
    changes += [counted(files.votes, "new vote")] * bool(files.votes)
    what = f"{', '.join(files.paths)} changed after {files.version}"
    if files.problem:
        return NextStep(
            f"{what}, and would be refused: {files.problem}", f"{files.command} --dry-run"
        )
    return NextStep(f"{what}: {', '.join(changes) or 'no row would change'}", files.command)


def _batch_step(batch: BatchProgress) -> NextStep:
    owed = ", ".join(f"{each.blank:,} from {each.annotator}" for each in batch.sheets if each.blank)
    return NextStep(f"The batch {batch.name} waits for answers: {owed}", "lineage commit SHEET")


def _row_steps(
    rows: OpenRows, name_task: bool, handed: Sequence[BatchProgress]
) -> Iterator[NextStep]:
    of, flag = (f" in {rows.task}", f" --task {shlex.quote(rows.task)}") if name_task else ("", "")
    for name in ("tied", "contested", "stale"):
        if number := getattr(rows, name):
            what = f"{counted(number, f'{name} row')}{of}"
            yield NextStep(what, f"lineage review{flag} -o queue.xlsx")
    if rows.unlabelled:
        what = f"{counted(rows.unlabelled, 'unlabelled row')}{of}"
        # Some of them may be out already, which the list of batches shows.
        is_out = any(batch.is_out and batch.task == rows.task for batch in handed)
        folder = next(n for i in count(1) if (n := f"batch{i}") not in {b.name for b in handed})
        yield NextStep(
            what, "lineage assign" + ("" if is_out else f"{flag} --to NAME,NAME -o {folder}/")
        )


def _remote_steps(state: RemoteState) -> Iterator[NextStep]:
    remote = shlex.quote(state.remote)
    if state.unmerged:
        what = f"{counted(state.unmerged, 'version')} from {state.remote} not merged"
        yield NextStep(what, f"lineage pull {remote}")
    if state.unpushed:
        what = f"{counted(state.unpushed, 'version')} not pushed to {state.remote}"
        yield NextStep(what, f"lineage push {remote}")
