"""An index of a store's manifests: its branches, versions and their names, and its tasks."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from lineage.errors import NotFoundError, UsageError, advice, listed, quoted
from lineage.model.aliases import with_alias
from lineage.model.columns import AnnotatorKind, Task, column_key
from lineage.model.dates import span_of
from lineage.model.kind_registry import are_alike
from lineage.model.record_kinds import ALIASES, COMMIT, ERASURE, SWITCH, TAG, TASK, RecordKind
from lineage.model.records import Body, CommitBody, Record, StoredFile, task_from_json
from lineage.store import manifests
from lineage.store.blocks import blocks_of, era_of
from lineage.store.commits import Commit, CommitBlock, Fetch, checked_bytes, order_of
from lineage.store.erasures import Erasures
from lineage.store.manifests import FOLDER, Heads, Manifest, damaged

MAIN = "main"
MIN_ID_PREFIX = 4


@dataclass(frozen=True)
class Catalog:
    """It is seen from one branch: `chosen_branch`, or else the one last switched to.

    Without `checkpoints`, its commits are read from the stored files alone.
    """

    path: Path
    manifests: tuple[Manifest, ...] = ()
    chosen_branch: str | None = None
    checkpoints: bool = False
    fetch: Fetch | None = field(default=None, compare=False)

    @cached_property
    def published(self) -> dict[str, Record]:
        """Every record as it was written, by id. The oldest is first, in any copy of the store."""
        records = (record for manifest in self.manifests for record in manifest.records)
        return {r.id: r for r in sorted(records, key=lambda record: (record.time, record.id))}

    @cached_property
    def erasures(self) -> Erasures:
        return Erasures.of(r for r in self.published.values() if r.kind == ERASURE.name)

    @property
    def erased_ids(self) -> frozenset[str]:
        return self.erasures.ids

    @property
    def era(self) -> str:
        """What the names of its checkpoints begin with."""
        return era_of(r.id for r in self.published.values() if r.kind == ERASURE.name)

    def records(self, kind: RecordKind[Body], of: Commit | None = None) -> list[Record[Body]]:
        """Oldest first, each with the files that it has now. `of` keeps those about one commit."""
        found = (self.erasures.applied(r) for r in self.published.values() if r.kind == kind.name)
        return [record for record in found if of is None or record.body["commit"] == of.id]

    def by_name(self, kind: RecordKind[Body]) -> dict[str, Record[Body]]:
        """The newest record of each name."""
        return {record.body["name"]: record for record in self.records(kind)}

    def files(self) -> list[StoredFile]:
        """Every file that the store must hold, besides its manifests."""
        return [file for r in self.published.values() for file in self.erasures.applied(r).files]

    def read(self, file: StoredFile) -> bytes:
        if self.fetch:
            self.fetch([file])
        return checked_bytes(self.path, file)

    def discarded_paths(self) -> frozenset[str]:
        """Where erased content was, and no file may be."""
        discarded = self.erasures.discarded
        return discarded and discarded - {file.path for file in self.files()}

    def unnamed(self, paths: Iterable[str]) -> list[str]:
        """Those that no record names: a killed writer's files, or a running one's."""
        named = {file.path for record in self.published.values() for file in record.files}
        return sorted(path for path in paths if manifests.is_file_path(path) and path not in named)

    def next_manifest(self, records: Sequence[Record], heads: Heads) -> tuple[str, bytes]:
        """The path and bytes that publish one more write."""
        number, previous = (
            len(self.manifests) + 1,
            self.manifests[-1].seal if self.manifests else None,
        )
        return manifests.path_of(number), manifests.encode(number, previous, heads, records)

    def with_write(self, records: Sequence[Record], heads: Heads) -> "Catalog":
        """What this would be after one more write."""
        manifest = Manifest(len(self.manifests) + 1, "", None, heads, tuple(records))
        return replace(self, manifests=(*self.manifests, manifest), checkpoints=False)

    @cached_property
    def switched_to(self) -> str:
        return next((r.body["branch"] for r in reversed(self.records(SWITCH))), MAIN)

    @property
    def branch(self) -> str:
        return self.chosen_branch or self.switched_to

    @cached_property
    def head_ids(self) -> dict[str, str]:
        """Each branch's newest commit. `origin/main` is a remote's branch, as last seen."""
        heads = {name: id for manifest in self.manifests for name, id in manifest.heads.items()}
        return {name: id for name, id in sorted(heads.items()) if id is not None}

    @property
    def remote_head_ids(self) -> dict[str, str]:
        return {name: id for name, id in self.head_ids.items() if "/" in name}

    @cached_property
    def all_commits(self) -> dict[str, Commit]:
        """Those of every branch, by id, each after its parents."""
        commits: dict[str, Commit] = {}
        names: dict[str, str] = {}
        blocks: dict[str, CommitBlock] = {}
        try:
            for record in sorted(self.records(COMMIT), key=order_of):
                parents = tuple(commits[id] for id in record.body["parents"])
                commits[record.id] = Commit(
                    record, self.path, parents, self.erased_ids, names, blocks, self.fetch
                )
            heads = {name: commits[id] for name, id in self.head_ids.items()}
        except KeyError as error:
            raise damaged(FOLDER, f"lacks commit {error.args[0][:12]}") from None
        for branch in sorted(heads, key=lambda name: (name != self.branch, "/" in name)):
            prefix = "" if branch == self.branch else f"{branch}:"
            for number, commit in enumerate(heads[branch].versions, 1):
                names.setdefault(commit.id, f"{prefix}v{number}")
        names |= {id: id[:12] for id in commits.keys() - names.keys()}
        if self.checkpoints:
            # The same on every branch, or each would delete the others' checkpoints.
            branches = sorted(heads, key=lambda name: (name != MAIN, "/" in name))
            tips = [*(heads[name] for name in branches), *reversed(commits.values())]
            blocks |= blocks_of(tips, self.era)
        return commits

    def head_of(self, branch: str) -> Commit | None:
        return self.all_commits.get(self.head_ids.get(branch, ""))

    @cached_property
    def commits(self) -> tuple[Commit, ...]:
        """The line that the next commit builds on."""
        if (head := self.head_of(self.branch)) is None and self.branch != MAIN:
            raise self.no_branch(self.branch)
        return head.line if head else ()

    @property
    def versions(self) -> tuple[Commit, ...]:
        """The branch's versions from v1: its line, and the commits that it has merged."""
        return self.commits[-1].versions if self.commits else ()

    @cached_property
    def standing(self) -> tuple[Commit, ...]:
        """Those of `versions` that are not undone. Undoing a revert brings back what it undid."""
        undone: set[str] = set()
        for commit in reversed(self.versions):
            undone.update(() if commit.id in undone else commit.record.body["reverts"])
        return tuple(commit for commit in self.versions if commit.id not in undone)

    def no_branch(self, name: str) -> NotFoundError:
        known = listed(self.head_ids, most=12) or "none yet"
        return NotFoundError(f"there is no branch {quoted(name)}", f"The store has: {known}.")

    @cached_property
    def tags(self) -> dict[str, str]:
        """Each tag's commit id."""
        return {name: id for name, tag in self.by_name(TAG).items() if (id := tag.body["commit"])}

    def tags_of(self, commit: Commit) -> tuple[str, ...]:
        return tuple(sorted(name for name, target in self.tags.items() if target == commit.id))

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The tasks that the next commit works with, by column key."""
        return self.tasks_at(self.commits[-1] if self.commits else None)

    def tasks_at(self, commit: Commit | None) -> dict[str, Task]:
        """Each task as last declared. That may have been on another clone, so one that `commit`
        has labels for keeps its spelling, and its kind unless the two are alike."""
        body = commit.body if commit else CommitBody()
        tasks = {column_key(task.name): task for task in body.tasks}
        # A merge keeps its own side's tasks, and only the other may know a source's order.
        for task in (t for p in commit.parents[1:] for t in p.body.tasks) if commit else ():
            own = tasks.get(key := column_key(task.name))
            if own and task.open_labels and not own.labels:
                tasks[key] = replace(own, labels=task.labels, open_labels=True)
        labelled = {c.key for c in body.columns if c.role == "label" and c.filled}
        declared = {column_key(record.body["name"]): record.body for record in self.records(TASK)}
        for key, stated in declared.items():
            task = task_from_json(stated).under(tasks[key].remaps if key in tasks else ())
            used = tasks.get(key, task)
            # What the declaration leaves open is as the files have shown it.
            if stated.get("open_kind") and not used.open_kind:
                task = replace(task, kind=used.kind, open_kind=False)
            if used.open_labels and (task.open_labels or not task.labels):
                task = replace(task, labels=used.labels, open_labels=True)
            if key not in labelled or are_alike(used.kind, task.kind):
                tasks[key] = replace(task, name=used.name)
        return {k: replace(t, open_kind=False) if k in labelled else t for k, t in tasks.items()}

    @cached_property
    def annotator_kinds(self) -> dict[str, AnnotatorKind]:
        """The kind last stated for each annotator. Anyone else is a person."""
        stated = (commit.record.body["annotator_kinds"] for commit in self.standing)
        return {name: kind for kinds in stated for name, kind in kinds.items()}

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The name that each alias stands for, on every branch."""
        aliases: dict[str, str] = {}
        for record in self.records(ALIASES):
            for alias, name in record.body["changes"]:
                aliases = with_alias(aliases, alias, name)
        return aliases

    @cached_property
    def column_names(self) -> dict[str, list[tuple[str, ...]]]:
        """For each role or column, the file columns that have filled it, the newest first."""
        known: dict[str, dict[tuple[str, ...], None]] = {}
        for commit in reversed(self.versions):
            for target, keys in commit.record.body["column_names"].items():
                known.setdefault(target, {})[tuple(keys)] = None
        return {target: list(keys) for target, keys in known.items()}

    def versions_with(self, dataset_hash: str) -> tuple[str, ...]:
        return tuple(c.version for c in self.versions if c.body.dataset_hash == dataset_hash)

    def awaiting_labels(self, commit: Commit) -> list[Task]:
        """The declared tasks that no version of the branch, nor `commit`, has had a column for."""
        bodies = (each.record.body for each in (*self.commits, commit))
        had = set(
            map(column_key, {column["name"] for body in bodies for column in body["columns"]})
        )
        return [task for key, task in self.tasks.items() if key not in had]

    def task_named(self, name: str, at: Commit | None = None) -> Task:
        tasks = self.tasks if at is None else self.tasks | self.tasks_at(at)
        if column_key(name) not in tasks:
            known = listed(task.name for task in tasks.values()) or "none yet"
            raise NotFoundError(f"there is no task {quoted(name)}", f"The store has: {known}.")
        return tasks[column_key(name)]

    def require_store(self) -> None:
        if not self.manifests:
            raise NotFoundError(
                f"there is no store at {self.path}",
                advice("`lineage commit FILE` makes one; {--store} DIR names one elsewhere."),
            )

    def resolve(self, name: str) -> Commit:
        """The commit that a version, tag, branch, date, id, hash, `HEAD` or `NAME~N` names."""
        self.require_store()
        if not self.commits:
            raise NotFoundError("the store has no versions yet", "`lineage commit FILE` makes v1.")
        commit = self.find(name)
        if commit is None and span_of(str(name)):
            oldest = min(each.time for each in self.commits).astimezone()
            raise NotFoundError(
                f"there is no version as old as {name}",
                f"The oldest is of {oldest:%Y-%m-%d %H:%M}.",
            )
        if commit is None:
            newest = self.commits[-1].version
            known = "The only version is v1" if newest == "v1" else f"Versions run v1 to {newest}"
            raise NotFoundError(
                f"there is no version {quoted(name)}",
                f"{known}; `lineage log` lists them and tags.",
            )
        return commit

    def find(self, name: str) -> Commit | None:
        start, tilde, steps = str(name).partition("~")
        commit = self._named(start)
        if commit is None or not re.fullmatch(r"[0-9]{0,9}", steps):
            return None
        back = int(steps or 1) if tilde else 0
        return commit.line[-1 - back] if back < commit.depth else None

    def _named(self, name: str) -> Commit | None:
        if name.upper() == "HEAD":
            return self.commits[-1] if self.commits else None
        numbered = re.fullmatch(r"(?:(.+):)?[vV]([0-9]{1,9})", name)
        if numbered and (head := self.head_of(numbered[1] or self.branch)):
            number = int(numbered[2])
            return head.versions[number - 1] if 0 < number <= len(head.versions) else None
        if id := self.tags.get(name) or self.head_ids.get(name):
            return self.all_commits.get(id)
        if span := span_of(name):
            return next((each for each in reversed(self.commits) if each.time <= span[1]), None)
        return self._beginning_with(name.lower()) if len(name) >= MIN_ID_PREFIX else None

    @cached_property
    def by_digest(self) -> dict[str, Commit]:
        """Each commit by its id and by its dataset hash, which names the first that had it."""
        commits = reversed((*self.versions, *self.all_commits.values()))
        return {c.record.body["dataset_hash"]: c for c in commits} | self.all_commits

    def _beginning_with(self, start: str) -> Commit | None:
        meant = {c.version: c for digest, c in self.by_digest.items() if digest.startswith(start)}
        if len(meant) > 1:
            raise UsageError(
                f"{quoted(start)} begins the id or hash of {listed(meant)}", "Give more of it."
            )
        return next(iter(meant.values()), None)
