"""Names for versions."""

import re
from dataclasses import dataclass

from lineage.errors import ConflictError, NotFoundError, UsageError, advice, quoted
from lineage.model.display import Result
from lineage.model.record_kinds import TAG
from lineage.store.catalog import Catalog
from lineage.store.transaction import Transaction, checked_name


@dataclass(frozen=True)
class Tag(Result):
    name: str
    version: str
    commit: str
    message: str | None


def listing(catalog: Catalog) -> tuple[Tag, ...]:
    catalog.require_store()
    records = catalog.by_name(TAG)
    return tuple(
        Tag(name, commit.version, commit.id, records[name].message)
        for commit in catalog.all_commits.values()
        for name in catalog.tags_of(commit)
    )


def add(transaction: Transaction, name: str, version: str, force: bool) -> Tag:
    catalog, name = transaction.catalog, checked_name(name, "a tag")
    if (
        re.fullmatch(r"(.+:)?v[0-9]+|head|.*~.*|-.*", name, re.IGNORECASE)
        or name in catalog.head_ids
    ):
        raise UsageError(
            f"{quoted(name)} cannot be a tag, because it would read as a version, branch or option",
            "Choose a name such as submission-1.",
        )
    commit, current = catalog.resolve(version), catalog.tags.get(name)
    if current not in (None, commit.id) and not force:
        raise ConflictError(
            f"the tag {quoted(name)} already names {catalog.resolve(name).version}",
            advice("Pass {--force} to move it."),
        )
    if current != commit.id:
        transaction.add(TAG, {"name": name, "commit": commit.id})
    return Tag(name, commit.version, commit.id, transaction.stamp.message)


def delete(transaction: Transaction, name: str) -> Tag:
    tag = next((tag for tag in listing(transaction.catalog) if tag.name == name), None)
    if tag is None:
        raise NotFoundError(f"there is no tag {quoted(name)}", "`lineage tag` lists them.")
    transaction.add(TAG, {"name": name, "commit": None})
    return tag
