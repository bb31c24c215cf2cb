"""A store's branches and records. Its methods are named and called as the API's are."""

import copy
from collections import Counter
from dataclasses import dataclass, field

from tests.plain_model import locks
from tests.plain_model.committing import Committing
from tests.plain_model.labels import ABSTAIN, basis_of
from tests.plain_model.merging import Merging
from tests.plain_model.reverting import undo
from tests.plain_model.versions import Version, clock


class Refused(Exception):
    """The name of the error that the product must raise, and any conflicts in it."""


def require(condition, error):
    if not condition:
        raise Refused(error)


@dataclass(eq=False)
class Record:
    """Something that takes no version number. It travels only with the `version` that it names."""

    kind: str
    name: object
    value: object
    version: Version | None = None
    clock: int = field(default_factory=lambda: next(clock))


@dataclass
class Store:
    """A command that writes returns the version that it made, if any."""

    heads: dict = field(default_factory=dict)
    in_use: str = "main"
    versions: set = field(default_factory=set)
    records: set = field(default_factory=set)
    tokens: set = field(default_factory=set)
    has_remote: bool = False

    def copy(self):
        return Store(**{name: copy.copy(value) for name, value in vars(self).items()})

    @property
    def head(self):
        return self.heads.get(self.in_use)

    def recorded(self, kind):
        return sorted((r for r in self.records if r.kind == kind), key=lambda r: r.clock)

    def named(self, kind):
        """The latest under each name holds, and None deletes."""
        latest = {record.name: record.value for record in self.recorded(kind)}
        return {name: value for name, value in latest.items() if value is not None}

    @property
    def erased(self):
        return set(self.named("erasure"))

    @property
    def aliases(self):
        found = {}
        for record in self.recorded("alias"):
            alias, name = record.name, found.get(record.value, record.value)
            if name is None:
                found.pop(alias, None)
            elif name != alias:
                found = {a: name if n == alias else n for a, n in found.items()} | {alias: name}
        return found

    @property
    def documents(self):
        """A guideline's earliest holds."""
        return {r.name: r.value for r in reversed(self.recorded("guideline"))}

    def _draft(self, operation, *parents):
        return Version(parents or tuple(filter(None, [self.head])), self.aliases, operation)

    def _publish(self, new, override_lock, branches=None):
        for id in {event.id for event in new.events()} - new.rows.keys():
            if new.label(id).status != "unlabelled":
                new.clear(id)
        if not new.is_news():
            return None
        if locks.are_broken_by(self, new):
            require(override_lock, "LockedError")
            new.overrides_lock = True
        self.versions.add(new)
        self.heads |= dict.fromkeys(branches or [self.in_use], new)
        return new

    def commit(self, lines, override_lock=None, **options):
        if declared := self.named("task").get("label"):
            require({line["label"] for line in lines} <= {*declared, ABSTAIN, None}, "InputError")
        new = self._draft("commit")
        new.source = lines
        kept = [line for line in lines if line["id"] not in self.erased]
        had = {
            (id, v.rows[id]["text"]) for v in self.versions for id in self.erased & v.rows.keys()
        }
        kept = [line for line in kept if line.get("text") not in {text for _, text in had}]
        # Among new rows, another text under an erased id may be another row.
        shown = {(x["id"], x["text"]) for x in lines if x["id"] in self.erased and "text" in x}
        require(shown <= had or (kept and all(x["id"] in new.rows for x in kept)), "InputError")
        committing = Committing(new, **options)
        committing.run(kept)
        require(all(row["text"] for row in new.rows.values()), "InputError")
        require(committing.prefer or not committing.conflicts, "ConflictError")
        return self._publish(new, override_lock)

    def revert(self, version=None, to=None, override_lock=None):
        version, to = (version, False) if to is None else (to, True)
        require(version in self.head.made_of, "UsageError")
        require(to or version.operation not in ("alias", "erase"), "UsageError")
        new = self._draft("revert")
        undo(new, *((version, self.head) if to else (version.before, version)), self.erased)
        return self._publish(new, override_lock)

    def set(self, id, label, override_lock=None):
        require(id in self.head.table(self.erased), "NotFoundError")
        is_final = self.head.label(id).status in ("adjudicated", "contested")
        return self.commit([{"id": id, "label": label}], override_lock, adjudicate=is_final)

    def rm(self, id, override_lock=None):
        require(id in self.head.table(self.erased), "NotFoundError")
        new = self._draft("rm")
        del new.rows[id]
        return self._publish(new, override_lock)

    def remap(self, names, override_lock=None):
        """Nothing may be built on the version that this makes."""
        new = self._draft("remap")
        new.rename(names)
        return self._publish(new, override_lock)

    def withdraw(self, annotator, reason, override_lock=None):
        new = self._draft("withdraw")
        voter = self.aliases.get(annotator, annotator)
        votes = [e for e in new.events() if e.kind == "vote" and new.rules.voter(e) == voter]
        require(votes, "NotFoundError")
        for vote in new.live():
            if vote in votes:
                new.mark(vote, "withdraw")
        return self._publish(new, override_lock)

    def alias(self, names, override_lock=None):
        [(alias, name)], old = names.items(), self.aliases
        require(name or alias in old, "NotFoundError")
        require(old.get(name, name) != alias, "UsageError")
        record = Record("alias", alias, name)
        self.records.add(record)
        if self.aliases == old:
            self.records.remove(record)
        return self._publish(self._draft("alias"), override_lock)

    def aggregate(self, method, commit, override_lock=None):
        """By majority: an exact tie, and an adjudicated row, are left as they are."""
        new = self._draft("aggregate")
        for id in new.rows.keys() - self.erased:
            votes, now = new.rules.counted(new.live(id)), self.head.label(id)
            tally = Counter(vote.label for vote in votes)
            leaders = [label for label, n in tally.items() if n == max(tally.values())]
            stands = now.status == "consensus" and [now.label] == leaders
            if len(leaders) == 1 and not stands and now.status not in ("adjudicated", "contested"):
                new.add(id, "consensus", label=leaders[0], basis=basis_of(votes))
        return self._publish(new, override_lock)

    def assign(self, sides, override_lock):
        """Which side a split gives to each row is the product's to say."""
        new = self._draft("split")
        for id, side in sides.items():
            new.rows[id]["split"] = side
        return self._publish(new, override_lock)

    def remove_leaked(self, report, override_lock=None):
        new = self._draft("commit")
        for id in report.matched & new.rows.keys():
            if new.rows[id]["text"] == report.version.rows[id]["text"]:
                del new.rows[id]
        return self._publish(new, override_lock)

    def erase(self, id, reason, override_lock=None):
        require(id in self.erased or any(id in v.rows for v in self.versions), "NotFoundError")
        made = self.remove_everywhere({id}, self.own_heads, override_lock)
        if id not in self.erased:
            self.records.add(Record("erasure", id, reason))
        return made

    @property
    def own_heads(self):
        return {name: head for name, head in self.heads.items() if "/" not in name}

    def remove_everywhere(self, ids, heads, override_lock=None):
        """Branches at one version stay together."""
        old, now = self.head, next(clock)
        for head in {head for head in heads.values() if ids & head.rows.keys()}:
            new = self._draft("erase", head)
            new.rows, new.clock = {id: row for id, row in new.rows.items() if id not in ids}, now
            self._publish(new, override_lock, [name for name in heads if heads[name] is head])
        return None if self.head is old else self.head

    def merge(self, version, prefer=None, settle=(), override_lock=None, pulled=False):
        """`settle` maps the id and column of conflicts to a side. A pull keeps their numbers."""
        sides = {"ours": self.head, "theirs": version}
        first, second = (version, self.head) if pulled else (self.head, version)
        if second in first.made_of:
            self.heads[self.in_use] = first
        elif first in second.line and not locks.were_missed(self, second, first.made_of):
            self.heads[self.in_use] = second
        else:
            new, answers = self._draft("merge", first, second), dict(settle)
            merging = Merging(new, lambda *cell: sides[answers.get(cell, prefer or "ours")])
            conflicts = merging.run(self.erased)
            if not prefer and conflicts - answers.keys():
                raise Refused("MergeConflictError", conflicts - answers.keys())
            self._publish(new, override_lock)
        return None if self.head is sides["ours"] else self.head

    def branch(self, name, version):
        require(name not in self.heads, "ConflictError")
        self.heads[name] = version

    def switch(self, name, create=False):
        if create or (name not in self.heads and f"origin/{name}" in self.heads):
            self.branch(name, self.head if create else self.heads[f"origin/{name}"])
        require(name in self.heads, "NotFoundError")
        self.in_use = name

    def delete_branch(self, name, force=False):
        require(name in self.heads, "NotFoundError")
        require(name not in ("main", self.in_use), "UsageError")
        head = self.heads.pop(name)
        require(force or any(head in v.made_of for v in self.heads.values()), "ConflictError")

    def init(self, labels=None, abstain=None):
        if labels and labels != self.named("task").get("label"):
            self.records.add(Record("task", "label", labels))

    def tag(self, name, version, force=False):
        if (named := self.named("tag").get(name)) is not version:
            require(force or named is None, "ConflictError")
            self.records.add(Record("tag", name, version, version))

    def delete_tag(self, name):
        require(name in self.named("tag"), "NotFoundError")
        self.records.add(Record("tag", name, None))

    def add_guideline(self, name, document):
        require(self.documents.get(name, document) == document, "ConflictError")
        if name not in self.documents:
            self.records.add(Record("guideline", name, document))

    def lock(self, value, column):
        require(
            any(r[column] == value for r in self.head.table(self.erased).values()), "NotFoundError"
        )
        if (column, value) not in self.named("lock"):
            self.records.add(Record("lock", (column, value), self.head))

    def unlock(self, value, column):
        require((column, value) in self.named("lock"), "NotFoundError")
        self.records.add(Record("lock", (column, value), None))

    def add_model(self, name, at, train_ids, code, force=False):
        require(set(train_ids) <= at.rows.keys(), "InputError")
        require(force or name not in self.named("model"), "ConflictError")
        self.records.add(Record("model", name, (at, len(train_ids)), at))

    def record_check(self, report):
        self.records.add(Record("check", None, len(report.matched), report.version))

    def add_token(self, name, write=False):
        require(name not in self.tokens, "ConflictError")
        self.tokens.add(name)

    def revoke_token(self, name):
        require(name in self.tokens, "NotFoundError")
        self.tokens.remove(name)

    def add_remote(self, name, url):
        self.has_remote = True

    def remove_remote(self, name):
        require(self.has_remote, "NotFoundError")
        self.has_remote, self.heads = False, self.own_heads
