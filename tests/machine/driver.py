"""Runs one command on a store and on the plain model, and holds each to the other."""

import inspect
import random
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import lineage
from tests.machine import checks
from tests.plain_model.stores import Refused, Store
from tests.plain_model.versions import Version
from tests.support import files_in


@dataclass
class Given:
    """An argument that the product takes in another form than the model."""

    product: object
    model: object

    def __repr__(self):
        return repr(self.model)


@dataclass
class Clone:
    """`seen` has the versions whose rows were compared, each with the number erased by then."""

    name: str
    repo: lineage.Repository
    model: Store = field(default_factory=Store)
    seen: set = field(default_factory=set)


class Machine:
    """Clones of one store and their remote. `here` is the one that the next command runs in.

    `refusal` is the product's error, where it and the model both refused the last command.
    """

    def __init__(self, seed):
        self.rng, self.steps, self.called = random.Random(seed), [], set()
        self.clones, self.remote = [Clone("first", lineage.open("first"))], Store()
        self.here, self.up_to_date, self.refusal = self.clones[0], set(), None

    @property
    def repo(self):
        return self.here.repo

    @property
    def store(self):
        return self.here.model

    def chance(self, share):
        return self.rng.random() < share

    def some_version(self, among=None):
        """One of the branch's, unless others are given. Newer ones are likelier."""
        versions = sorted(among or self.store.head.made_of, key=lambda v: (v.clock, len(v.line)))
        return max(self.rng.choices(versions, k=2), key=versions.index)

    def run(self, method, /, *args, model=None, **options):
        """The product's result, or None if both refuse. Sometimes a dry run comes first.

        The model's side is its method of that name, or else the function `model` of its store.
        """
        parameters = inspect.signature(getattr(self.repo, method)).parameters
        if "override_lock" in parameters and self.store.named("lock") and self.chance(0.5):
            options["override_lock"] = "checked"
        self.note(method, *args, **options)
        after, made, refusal = self.store.copy(), None, None
        try:
            given = {name: _for_model(value) for name, value in options.items()}
            action = getattr(Store, method) if model is None else model
            made = action(after, *map(_for_model, args), **given)
        except Refused as error:
            refusal = error

        def call(**more):
            given = {name: _for_product(value) for name, value in options.items()}
            return getattr(self.repo, method)(*map(_for_product, args), **given, **more)

        before = files()
        if "dry_run" in parameters and self.chance(0.12):
            self.steps[-1] += "  # after a dry run"
            if method == "pull":  # it fetches nothing, so it cannot foresee its merge
                call(dry_run=True)
            elif result := self._unless(refusal, lambda: call(dry_run=True)):
                checks.result(result, made, self.store, after, dry_run=True)
            assert files() == before, "a dry run wrote"
        result = self._unless(refusal, call)
        if refusal:
            self.steps[-1] += f"  # {refusal.args[0]}"
            assert method == "pull" or files() == before, "a refused command wrote"
        else:
            old, self.here.model = self.store, after
            checks.result(result, made, old, after)
        self.check(before)
        return result

    def _unless(self, refusal, call):
        self.refusal = None
        if refusal is None:
            return call()
        name, *conflicts = refusal.args
        with pytest.raises(getattr(lineage, name)) as raised:
            call()
        self.refusal = raised.value
        for expected in conflicts:
            sheet = raised.value.conflicts
            assert set(sheet.filter(sheet["keep"].is_null())["id", "column"].rows()) == expected
            sheet.write_csv("conflicts.csv")
        return None

    def note(self, method, /, *args, **options):
        shown = [*map(repr, args), *(f"{k}={v!r}" for k, v in options.items() if v)]
        self.steps.append(f"{self.here.name}@{self.store.in_use}.{method}({', '.join(shown)})")
        self.called.add(method)

    def check(self, files_before):
        checks.records(self.repo, self.store)
        head = self.store.head
        if head and (state := (head, len(self.store.erased))) not in self.here.seen:
            self.steps[-1] += f"  # {head}"
            checks.rows(self.repo, self.store, head)
            if head.operation != "commit" or len(head.line) % 3 == 0:
                checks.export(self.repo, self.store, head)
            self.here.seen.add(state)
        if not self.store.erased:
            assert files_before.items() <= files().items(), "a file was changed or deleted"


def files():
    """Of every store and the remote. A cache is no part of one."""
    found = {path: data for each in Path().glob("*/") for path, data in files_in(each).items()}
    return {path: data for path, data in found.items() if "cache" not in path.parts}


def _for_model(value):
    return value.model if isinstance(value, Given) else value


def _for_product(value):
    if isinstance(value, Version):
        return value.commit
    return value.product if isinstance(value, Given) else value
