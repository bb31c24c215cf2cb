"""A version: all of its rows, and every event that led to them."""

import itertools
from dataclasses import replace

from tests.plain_model.hashes import dataset_hash
from tests.plain_model.labels import Event, Rules, live

CELLS = ("text", "note", "split")
clock = itertools.count()


class Version:
    """It starts as a copy of its first parent, and is left alone once it is published.

    `rows` maps each id to its `CELLS`. `commit` is the id that the product gave it.
    """

    def __init__(self, parents=(), aliases=(), operation="commit"):
        self.parents, self.operation = parents, operation
        self.clock, self.commit = next(clock), ""
        self.line = [*parents[0].line, self] if parents else [self]
        self.made_of = {self}.union(*(parent.made_of for parent in parents))
        self.rows = {id: dict(row) for each in parents[:1] for id, row in each.rows.items()}
        self.rules = Rules(list(parents[0].rules.guidelines) if parents else [], dict(aliases))
        self._inherited = [e for v in in_order(self.made_of - {self}) for e in v.own_events]
        self.rules.unseen = {(e.target, e.predates) for e in self._inherited if e.target}
        self.own_events = []
        self.guideline = None
        self.kinds = {}
        self.undoes = set()
        self.source = None
        self.overrides_lock = False

    def __repr__(self):
        return f"<v{len(self.made_of)} {self.commit[:6]}>"

    @property
    def before(self):
        return self.parents[0] if self.parents else EMPTY

    @property
    def numbered(self):
        """What a merge brings in takes the next numbers, and the merge the one after them."""
        return list(dict.fromkeys(v for each in self.line for v in in_order(each.made_of)))

    def add(self, id, kind, **details):
        self.own_events.append(Event(self, id, kind, **details))

    def mark(self, event, kind):
        self.add(event.id, kind, target=event)

    def rename(self, names):
        """As if every event had been given with these names."""
        copies = {}
        for event in self._inherited:
            basis = event.basis and sorted((who, names.get(x, x)) for who, x in event.basis)
            if basis and len({x for _, x in basis}) < len({x for _, x in event.basis}):
                basis = None
            label, target = names.get(event.label, event.label), copies.get(event.target)
            copies[event] = replace(event, label=label, basis=basis, target=target)
        self._inherited = list(copies.values())
        self.rules.unseen = {(copies[event], version) for event, version in self.rules.unseen}

    def clear(self, id):
        self.add(id, "set", snapshot=True)

    def events(self, id=None):
        return [e for e in self._inherited + self.own_events if id in (None, e.id)]

    def live(self, id=None):
        return live(self.events(id))

    def label(self, id):
        return self.rules.resolve(self.live(id))

    def status(self, id):
        label, status, text, *_ = self.label(id)
        return label, status, bool(label and text != self.rows[id]["text"])

    def table(self, hidden=()):
        rows = {id: row for id, row in self.rows.items() if id not in hidden}
        return {id: row | {"label": self.label(id).label} for id, row in rows.items()}

    def hash(self):
        def parts(text, label, **attributes):
            return {"text": text}, attributes, {"label": label}

        return dataset_hash({id: parts(**row) for id, row in self.table().items()})

    def is_news(self):
        """Any new event makes a version, and so does a recount under another alias."""
        old = self.before
        recounted = any(self.label(id) != old.label(id) for id in self.rows)
        return bool(
            self.own_events
            or self.rows != old.rows
            or recounted
            or self.parents[1:]
            or self.operation == "remap"
        )

    def stated_kinds(self):
        """The last for each annotator, among the versions that are not undone."""
        undone, kinds = set(), {}
        for version in reversed(self.numbered):
            if version not in undone:
                undone |= version.undoes
                kinds = version.kinds | kinds
        return kinds


def in_order(versions):
    return sorted(versions, key=lambda v: (len(v.made_of), v.clock, v.commit))


def changes(old, new):
    """{(id, change, column, old, new)} between two tables."""
    found = {(id, "added", None, None, new[id]["label"]) for id in new.keys() - old.keys()}
    found |= {(id, "removed", None, old[id]["label"], None) for id in old.keys() - new.keys()}
    names = {"label": "relabelled", "text": "text_edited"}
    return found | {
        (id, names.get(column, "attributes_edited"), column, old[id][column], new[id][column])
        for id in old.keys() & new.keys()
        for column in old[id]
        if old[id][column] != new[id][column]
    }


def reverted(tables):
    """The rows whose label changed and came back, or that changed only to end as they were."""
    found = set()
    for id in {id for table in tables for id in table}:
        rows = [table.get(id) for table in tables]
        labels = [row and row["label"] for row in rows]
        if (rows[0] == rows[-1] and any(row != rows[0] for row in rows)) or (
            rows[0] and rows[-1] and labels[0] == labels[-1] and len(set(labels)) > 1
        ):
            found.add(id)
    return found


EMPTY = Version()
