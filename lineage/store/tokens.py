"""Tokens for the web service. `schemas/v1/records/token.json` describes the record."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass, field
from datetime import datetime
from typing import cast

from lineage.errors import ConflictError, NotFoundError, listed, quoted
from lineage.model.record_kinds import TOKEN, Access, TokenBody
from lineage.model.records import Record
from lineage.store.catalog import Catalog
from lineage.store.transaction import Transaction, checked_name

# Lets people and secret scanners tell what they have found.
_PREFIX = "lineage_"


@dataclass(frozen=True)
class Token:
    """`name` signs what the token writes. `time` and `author` are of its making or revoking."""

    name: str
    access: Access
    revoked: bool
    time: datetime
    author: str
    message: str | None


@dataclass(frozen=True)
class NewToken(Token):
    """`secret` is known only now, and is None after a dry run."""

    secret: str | None = field(repr=False)


def listing(catalog: Catalog) -> list[Token]:
    catalog.require_store()
    return [_token(record) for record in _latest(catalog)]


def holder_of(catalog: Catalog, secret: str) -> Token | None:
    digest = _digest(secret)
    matches = (r for r in _latest(catalog) if hmac.compare_digest(_stored(r) or "", digest))
    return next(map(_token, matches), None)


def add(transaction: Transaction, name: str, access: Access) -> NewToken:
    name = checked_name(name, "a token")
    if name in _in_force(transaction.catalog):
        raise ConflictError(
            f"{quoted(name)} has a token already",
            "To replace it, revoke it first with `lineage token revoke`.",
        )
    secret = _PREFIX + secrets.token_hex(24)
    body = {"name": name, "access": access, "sha256": None, _key(access): _digest(secret)}
    record = transaction.add(TOKEN, body)
    return NewToken(**vars(_token(record)), secret=None if transaction.dry_run else secret)


def revoke(transaction: Transaction, name: str) -> Token:
    known = _in_force(transaction.catalog)
    if (token := known.get(name.strip())) is None:
        raise NotFoundError(
            f"{quoted(name)} has no token", f"These have one: {listed(known) or 'nobody'}."
        )
    body = {"name": token.name, "access": token.access, "sha256": None}
    return _token(transaction.add(TOKEN, body))


def _in_force(catalog: Catalog) -> dict[str, Token]:
    return {token.name: token for token in listing(catalog) if not token.revoked}


def _latest(catalog: Catalog) -> list[Record[TokenBody]]:
    return [record for _, record in sorted(catalog.by_name(TOKEN).items())]


def _token(record: Record[TokenBody]) -> Token:
    return record.shown_as(Token, revoked=_stored(record) is None)


def _key(access: Access) -> str:
    """Release 0.1.0 lets any digest under `sha256` read everything, and takes none for revoked."""
    return "annotate_sha256" if access == "annotate" else "sha256"


def _stored(record: Record[TokenBody]) -> str | None:
    return cast(str | None, record.body.get(_key(record.body["access"])))


def _digest(secret: str) -> str:
    """192 random bits cannot be guessed, so they need neither salt nor a slow hash."""
    return hashlib.sha256(secret.strip().encode(errors="replace")).hexdigest()
