"""Branches: making, listing and deleting them, and choosing the one in use."""

import re
from dataclasses import dataclass

from lineage.errors import ConflictError, UsageError, advice, counted, quoted
from lineage.model.display import Result
from lineage.model.record_kinds import SWITCH
from lineage.store.catalog import MAIN, Catalog
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction

_NAME = re.compile(r"(?!(v[0-9]+|head)$)\w[\w.-]{0,99}", re.IGNORECASE)


@dataclass(frozen=True)
class Branch(Result):
    """`version` is its newest, by its own count. `ahead` and `behind` count versions against the
    `current` branch."""

    name: str
    current: bool
    version: str
    commit: str
    ahead: int
    behind: int


def is_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def listing(catalog: Catalog) -> list[Branch]:
    """List the branches, with a remote's, such as `origin/main`, last."""
    catalog.require_store()
    names = sorted(catalog.head_ids, key=lambda name: "/" in name)
    return [_branch(catalog, name, head_of(catalog, name)) for name in names]


def head_of(catalog: Catalog, name: str) -> Commit:
    catalog.require_store()
    if (head := catalog.head_of(name)) is None:
        raise catalog.no_branch(name)
    return head


def create(transaction: Transaction, name: str, version: str) -> Branch:
    head = _start_of_new(transaction.catalog, name, version)
    transaction.publish(heads={name: head.id})
    return _branch(transaction.catalog, name, head)


def switch(transaction: Transaction, name: str, create: bool) -> Branch:
    """Make a branch the one in use, creating it here if only one remote has it."""
    catalog = transaction.catalog
    remote = [each for each in catalog.head_ids if each.partition("/")[2] == name]
    if create or (name not in catalog.head_ids and len(remote) == 1):
        head = _start_of_new(catalog, name, "HEAD" if create else catalog.head_ids[remote[0]])
    elif "/" in name:
        raise UsageError(
            f"{quoted(name)} is a remote's branch, which only a pull moves",
            advice(
                "Switch to {own}", ", or read it with {--at}.", own=quoted(name.partition("/")[2])
            ),
        )
    else:
        head = head_of(catalog, name)
    if name != catalog.switched_to or name not in catalog.head_ids:
        transaction.publish(SWITCH.new(transaction.stamp, {"branch": name}), heads={name: head.id})
    return Branch(name, True, f"v{len(head.versions)}", head.id, 0, 0)


def delete(transaction: Transaction, name: str, force: bool) -> Branch:
    """Delete a branch. Its commits stay in the store, under their ids."""
    catalog = transaction.catalog
    head = head_of(catalog, name)
    if name in (MAIN, catalog.branch, catalog.switched_to):
        why = "every store has it" if name == MAIN else "it is in use"
        raise UsageError(f"the branch {quoted(name)} cannot be deleted, because {why}")
    elsewhere = (head_of(catalog, each).made_of for each in catalog.head_ids if each != name)
    if (own := len(head.made_of.difference(*elsewhere))) and not force:
        raise ConflictError(
            f"the branch {quoted(name)} has {counted(own, 'version')} that no other has",
            advice("Merge it first", ", or pass {--force}."),
        )
    transaction.publish(heads={name: None})
    return _branch(catalog, name, head)


def _start_of_new(catalog: Catalog, name: str, version: str) -> Commit:
    if not is_name(name):
        raise UsageError(
            f"{quoted(name)} cannot name a branch",
            "Use letters, digits, dots and dashes, as in try-g3, and no version's name.",
        )
    if name in catalog.head_ids or name in catalog.tags:
        taken = "tag" if name in catalog.tags else "branch"
        raise ConflictError(f"there is a {taken} {quoted(name)} already")
    return catalog.resolve(version)


def _branch(catalog: Catalog, name: str, head: Commit) -> Branch:
    here = frozenset(commit.id for commit in catalog.versions)
    ahead, behind = len(head.made_of - here), len(here - head.made_of)
    return Branch(name, name == catalog.branch, f"v{len(head.versions)}", head.id, ahead, behind)
