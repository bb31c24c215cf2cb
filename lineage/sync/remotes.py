"""The remotes that a store knows by name."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from lineage.errors import ConflictError, NotFoundError, UsageError, listed, quoted
from lineage.history.branches import is_name
from lineage.model.records import Record
from lineage.store.catalog import Catalog
from lineage.store.transaction import Transaction

KIND = "remote"
USUAL = "origin"


@dataclass(frozen=True)
class Remote:
    """`url` is a folder's full path, or s3://BUCKET/PREFIX. `endpoint` is a server not at AWS."""

    name: str
    url: str
    endpoint: str | None = None


def described(name: str, url: str, endpoint: str | None) -> Remote:
    if not is_name(name):
        raise UsageError(f"{quoted(name)} cannot name a remote", "Use a word such as origin.")
    if any(re.match(r"\w+://[^/]*@", each or "") for each in (url, endpoint)):
        raise UsageError(
            "a remote's address is kept in the store, so it may not hold a key",
            "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY instead.",
        )
    if re.match(r"s3://[^/]", url):
        if endpoint is not None and not re.match(r"https?://[^/]", endpoint):
            raise UsageError(f"the endpoint {quoted(endpoint)} is not an http or https address")
        return Remote(name, url.rstrip("/"), endpoint)
    if url.startswith("file://"):
        url = url2pathname(urlsplit(url).path)
    if "://" in url or not url or endpoint is not None:
        raise UsageError(
            f"{quoted(url)} is not {'a bucket' if endpoint else 'a folder or a bucket'}",
            "Give a folder's path, or s3://BUCKET/PREFIX with --endpoint for a server of your own.",
        )
    return Remote(name, str(Path(url).expanduser().resolve()))


def listing(catalog: Catalog) -> list[Remote]:
    latest = {record.body["name"]: record.body for record in catalog.records(KIND)}
    return [Remote(**body) for _, body in sorted(latest.items()) if body["url"] is not None]


def named(catalog: Catalog, name: str | None) -> Remote:
    """By default the only one, or else `origin`."""
    catalog.require_store()
    known = {remote.name: remote for remote in listing(catalog)}
    name = name or (next(iter(known)) if len(known) == 1 else USUAL)
    if name not in known:
        hint = (
            f"The store has: {listed(known)}." if known else "Add one: lineage remote add NAME URL"
        )
        raise NotFoundError(f"there is no remote {quoted(name)}", hint)
    return known[name]


def record_of(transaction: Transaction, remote: Remote) -> list[Record]:
    """The record that adds `remote`, unless the store has it."""
    same_name = [each for each in listing(transaction.catalog) if each.name == remote.name]
    if same_name and same_name[0] != remote:
        raise ConflictError(
            f"the remote {quoted(remote.name)} is {same_name[0].url} already",
            "Choose another name, or `lineage remote remove` it first.",
        )
    return [] if same_name else [Record.new(KIND, transaction.stamp, asdict(remote))]


def require_room_for_clone(catalog: Catalog, remote: Remote) -> None:
    """A clone that was interrupted may be run again."""
    if catalog.manifests and remote not in listing(catalog):
        raise ConflictError(
            f"there is a store at {catalog.path} already",
            "Clone into another folder, or use `lineage remote add` and `lineage pull` there.",
        )


def add(transaction: Transaction, remote: Remote) -> Remote:
    if records := record_of(transaction, remote):
        transaction.publish(*records)
    return remote


def remove(transaction: Transaction, name: str) -> Remote:
    remote = named(transaction.catalog, name)
    record = Record.new(KIND, transaction.stamp, asdict(remote) | {"url": None})
    seen = [each for each in transaction.catalog.head_ids if each.startswith(f"{name}/")]
    transaction.publish(record, heads=dict.fromkeys(seen))
    return remote
