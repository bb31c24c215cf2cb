"""The remotes that a store knows by name."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from lineage.errors import ConflictError, NotFoundError, UsageError, listed, quoted
from lineage.history.records.branches import is_name
from lineage.model.record_kinds import COMMIT, REMOTE
from lineage.model.records import Record
from lineage.store.catalog import Catalog
from lineage.store.transaction import Transaction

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
        if re.search(r"[?#]", url):  # all that follows would be dropped, unseen
            raise UsageError(f"{quoted(url)} has a ? or # in it", "Choose a prefix without one.")
        return Remote(name, url.rstrip("/"), checked_endpoint(endpoint))
    with suppress(ValueError, RuntimeError):  # a NUL, a malformed host, or ~ of an unknown user
        path = url2pathname(urlsplit(url).path) if url.startswith("file://") else url
        if path and "://" not in path and endpoint is None:
            return Remote(name, str(Path(path).expanduser().resolve()))
    raise UsageError(
        f"{quoted(url)} is not {'a bucket' if endpoint else 'a folder or a bucket'}",
        "Give a folder's path, or s3://BUCKET/PREFIX with --endpoint for a server of your own.",
    )


def checked_endpoint(endpoint: str | None) -> str | None:
    if endpoint is not None and not re.fullmatch(
        r"https?://[\w.:\[\]-]+(/[\w./~%-]*)?", endpoint, re.ASCII
    ):
        raise UsageError(f"the endpoint {quoted(endpoint)} is not an http or https address")
    return endpoint


def listing(catalog: Catalog) -> list[Remote]:
    records = (record for _, record in sorted(catalog.by_name(REMOTE).items()))
    return [record.shown_as(Remote) for record in records if record.body["url"] is not None]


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


def named_or_at(catalog: Catalog, place: str | None) -> Remote:
    """A remote's name, or else the folder or address of any copy of the store."""
    is_known = place in {remote.name for remote in listing(catalog)}
    if place and not is_known and (not is_name(place) or Path(place).is_dir()):
        return described(USUAL, place, None)
    return named(catalog, place)


def heads_seen(catalog: Catalog, remote: str, heads: Mapping[str, str]) -> dict[str, str]:
    """The branches that a pull moves. A store without versions takes the remote's as its own."""
    theirs = {name: id for name, id in heads.items() if is_name(name)}
    seen = {f"{remote}/{name}": id for name, id in theirs.items()}
    seen |= {} if catalog.records(COMMIT) else theirs
    return {name: id for name, id in seen.items() if catalog.head_ids.get(name) != id}


def record_of(transaction: Transaction, remote: Remote) -> list[Record]:
    """The record that adds `remote`, unless the store has it."""
    same_name = [each for each in listing(transaction.catalog) if each.name == remote.name]
    if same_name and same_name[0] != remote:
        raise ConflictError(
            f"the remote {quoted(remote.name)} is {same_name[0].url} already",
            "Choose another name, or `lineage remote remove` it first.",
        )
    return [] if same_name else [REMOTE.new(transaction.stamp, asdict(remote))]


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
    record = REMOTE.new(transaction.stamp, asdict(remote) | {"url": None})
    seen = [each for each in transaction.catalog.head_ids if each.startswith(f"{name}/")]
    transaction.publish(record, heads=dict.fromkeys(seen))
    return remote
