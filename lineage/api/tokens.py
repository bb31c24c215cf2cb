"""Tokens for the web service."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lineage.api.base import Base

if TYPE_CHECKING:
    from lineage.store.tokens import NewToken, Token


class Tokens(Base):
    def add_token(
        self, name: str, *, write: bool = False, message: str | None = None, dry_run: bool = False
    ) -> NewToken:
        """Let `name` read through the service, or write too. Only the secret's hash is kept.

        From the first token on, the service lets nobody in without one.
        """
        from lineage.store import tokens

        return self._write(lambda t: tokens.add(t, name, write), message, dry_run)

    def tokens(self) -> list[Token]:
        """Each name's latest token, revoked or not."""
        from lineage.store import tokens

        return tokens.listing(self._catalog())

    def revoke_token(
        self, name: str, *, message: str | None = None, dry_run: bool = False
    ) -> Token:
        """A running service refuses it from the next request on."""
        from lineage.store import tokens

        return self._write(lambda t: tokens.revoke(t, name), message, dry_run)

    def authenticate(self, secret: str) -> Token | None:
        """The token in force that has this secret."""
        from lineage.store import tokens

        return tokens.holder_of(self._catalog(), secret)
