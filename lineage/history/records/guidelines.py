"""Guidelines and their documents."""

import difflib
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from lineage.errors import ConflictError, InputError, NotFoundError, listed, quoted
from lineage.model.display import Result
from lineage.model.record_kinds import BATCH, GUIDELINE, GuidelineBody
from lineage.model.records import Record, StoredFile
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit, first_uses
from lineage.store.transaction import Transaction, checked_name

MAX_DOCUMENT_BYTES = 100_000_000


@dataclass(frozen=True)
class Guideline(Result):
    """`rank` counts from 1 by first use, and is None until then. `file` names its document."""

    name: str
    rank: int | None
    first_version: str | None
    file: str | None
    sha256: str | None
    message: str | None


def listing(catalog: Catalog, at: Commit | None = None) -> tuple[Guideline, ...]:
    catalog.require_store()
    line = catalog.commits if at is None else at.line
    in_use = first_uses(line)
    reverted = [name for commit in line for name in commit.record.body["guidelines"]]
    records = _records(catalog)
    return tuple(
        _guideline(name, rank if name in in_use else None, in_use.get(name), records.get(name))
        for rank, name in enumerate(dict.fromkeys([*in_use, *reverted, *records]), 1)
    )


def _guideline(
    name: str, rank: int | None, version: str | None, record: Record[GuidelineBody] | None
) -> Guideline:
    if record is None:
        return Guideline(name, rank, version, None, None, None)
    digest = record.files[0].sha256 if record.files else None
    return Guideline(name, rank, version, record.body["file"], digest, record.message)


def _records(catalog: Catalog) -> dict[str, Record[GuidelineBody]]:
    """A document never changes, so where two clones each gave one the earlier holds."""
    documents = {r.body["name"]: r for r in reversed(catalog.records(GUIDELINE)) if r.files}
    return catalog.by_name(GUIDELINE) | documents


def handed_out(catalog: Catalog) -> dict[str, datetime]:
    """When each guideline first went out with a batch."""
    batches = reversed(catalog.records(BATCH))
    return {name: batch.time for batch in batches if (name := batch.body["guideline"])}


def _added(catalog: Catalog) -> dict[str, datetime]:
    return {record.body["name"]: record.time for record in reversed(catalog.records(GUIDELINE))}


def _committed(catalog: Catalog) -> dict[str, datetime]:
    records = (commit.record for commit in reversed(catalog.versions))
    return {name: record.time for record in records for name in record.body["guidelines"]}


def _earliest(*dates: dict[str, datetime]) -> dict[str, datetime]:
    return {name: min(d[name] for d in dates if name in d) for each in dates for name in each}


def in_order(catalog: Catalog, used: Sequence[str], named: Sequence[str]) -> list[str]:
    """The `used` guidelines, and then the `named` ones that are new.

    A batch may come back late, so its guideline goes before those that were unknown in its day.
    """
    order, new = list(used), [name for name in dict.fromkeys(named) if name not in used]
    out = handed_out(catalog) if new else {}
    known = _earliest(out, _added(catalog), _committed(catalog)) if out else {}
    for name in new:
        place = len(order)
        while name in out and place and known.get(order[place - 1], known[name]) >= known[name]:
            place -= 1
        order.insert(place, name)
    return order


def newest(catalog: Catalog) -> str | None:
    """The last to be committed or handed out, unless a new one has been added since."""
    used, out = list(first_uses(catalog.commits)), handed_out(catalog)
    since = _added(catalog) | _earliest(out, _committed(catalog))
    unused = [name for name in {**_added(catalog), **out} if name not in used]
    return max([*used[-1:], *unused], key=since.__getitem__, default=None)


def named(catalog: Catalog, name: str) -> Guideline:
    known = {guideline.name: guideline for guideline in listing(catalog)}
    if name not in known:
        hint = f"The store has: {listed(known, most=12) or 'none yet'}."
        raise NotFoundError(f"there is no guideline {quoted(name)}", hint)
    return known[name]


def add(transaction: Transaction, name: str, document: Path | None) -> Guideline:
    catalog, name = transaction.catalog, checked_name(name, "a guideline")
    data = None if document is None else _read(document)
    old = next((g for g in listing(catalog) if g.name == name), None) if catalog.manifests else None
    if old is not None and old.sha256 is not None:
        if data is None or hashlib.sha256(data).hexdigest() == old.sha256:
            return old
        raise ConflictError(
            f"the guideline {quoted(name)} already has a document, and that never changes",
            "Labels were given under it. Add the new document under a new name.",
        )
    files: tuple[StoredFile, ...] = ()
    if document is not None and data is not None:
        suffix = document.suffix.lower() if re.fullmatch(r"\.[A-Za-z0-9]+", document.suffix) else ""
        files = (transaction.write_file("documents", suffix, data),)
    body = {"name": name, "file": document and document.name}
    record = GUIDELINE.new(transaction.stamp, body, *files)
    transaction.publish(record)
    return _guideline(name, old.rank if old else None, old.first_version if old else None, record)


def _read(document: Path) -> bytes:
    try:
        with document.open("rb") as file:
            data = file.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        raise InputError(f"{document} cannot be read: {error.strerror}") from None
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(f"{document} is larger than the limit of {MAX_DOCUMENT_BYTES:,} bytes")
    return data


def document_of(catalog: Catalog, name: str) -> bytes | None:
    record = _records(catalog).get(name)
    if record is None or not record.files:
        return None
    return catalog.read(record.files[0])


def as_text(data: bytes | None) -> str | None:
    """Decode a guideline's document, or return None if there is none or it is not UTF-8 text."""
    try:
        return None if data is None else data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None


def difference(catalog: Catalog, old: str, new: str) -> str:
    """A unified diff of two documents."""
    texts = []
    for name in (old, new):
        has_document = named(catalog, name).file is not None
        if (text := as_text(document_of(catalog, name))) is None:
            lacking = "UTF-8 text" if has_document else "document"
            raise InputError(
                f"the guideline {quoted(name)} has no {lacking} to compare",
                "`lineage guideline show -o FILE` saves a document, and `guideline add` adds one.",
            )
        texts.append(text.splitlines())
    return "\n".join(difflib.unified_diff(texts[0], texts[1], old, new, lineterm=""))
