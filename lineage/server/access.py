"""Authenticate a request, and open the store for its caller."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query
from starlette.requests import Request

import lineage
from lineage.errors import NotFoundError
from lineage.model.record_kinds import Access
from lineage.repository import Repository
from lineage.server.problems import AnnotatorsOnlyError, RefusedError
from lineage.server.settings import ANNOTATORS_HOME, API, settings_of
from lineage.store.tokens import Token

# All that an annotator's token reaches. Any other route is closed to it, a new one too.
FOR_ANNOTATORS = frozenset(
    {
        ("GET", ANNOTATORS_HOME),
        ("GET", f"{ANNOTATORS_HOME}/guideline"),
        ("GET", f"{API}/me"),
        ("GET", f"{API}/sheets"),
        ("GET", f"{API}/sheet"),
        ("POST", f"{API}/answers"),
    }
)


@dataclass(frozen=True)
class Identity:
    """`name` is the token's, and None where the store has no tokens."""

    name: str | None
    access: Access

    @property
    def may_write(self) -> bool:
        return self.access == "write"


@dataclass(frozen=True)
class Visit:
    """One request's view of the store. `branch` is None unless the request names one."""

    repository: Repository
    who: Identity
    branch: str | None

    @property
    def name(self) -> str | None:
        return self.who.name

    @property
    def is_remote(self) -> bool:
        """The next pull would drop whatever was committed to a branch such as `origin/main`."""
        return "/" in (self.branch or "")

    @property
    def may_write(self) -> bool:
        return self.who.may_write and not self.is_remote

    def commit_of(self, version: str) -> str:
        """A version's commit id. `diff`, `hash` and others would take a bare name for a file's."""
        versions = self.repository.log(at=version) or [self.repository.show(version)]
        return versions[0].commit


def cookie_name(request: Request) -> str:
    """Browsers share a host's cookies among its ports, and each port may serve another store."""
    return f"lineage_{request.scope['server'][1]}"


def tokens_of(repository: Repository) -> list[Token]:
    """There are none before the first upload has made the store."""
    try:
        return repository.tokens()
    except NotFoundError:
        return []


def identify(request: Request) -> Identity:
    settings = settings_of(request)
    repository = lineage.open(settings.store)
    # Revoked tokens count here, so that revoking the last one does not let everybody in.
    if not (settings.exposed or tokens_of(repository)):
        return Identity(None, "write")
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        secret = request.cookies.get(cookie_name(request), "")
    if (token := repository.authenticate(secret)) is None:
        raise RefusedError(
            401,
            "the token is unknown or revoked" if secret else "this service asks for a token",
            "`lineage token add NAME` makes one. Send it as `Authorization: Bearer TOKEN`.",
        )
    route = request.method, request.scope["path"]
    if token.access == "annotate" and route not in FOR_ANNOTATORS:
        raise AnnotatorsOnlyError
    return Identity(token.name, token.access)


AnyBranch = Annotated[str | None, Query(description="Default: the store's own.")]


async def _visit(request: Request, branch: AnyBranch = None) -> Visit:
    settings, branch = settings_of(request), branch or None
    who: Identity = request.state.identity
    if who.access == "annotate":  # should a route be listed for them by mistake
        raise AnnotatorsOnlyError
    repository = lineage.open(settings.store, author=who.name or settings.author, branch=branch)
    return Visit(repository, who, branch)


Reading = Annotated[Visit, Depends(_visit)]


async def _writing(visit: Reading) -> Visit:
    if not visit.who.may_write:
        raise RefusedError(
            403, "this token can only read", "`lineage token add NAME --write` makes one to write."
        )
    if visit.is_remote:
        raise RefusedError(
            403, "a remote's branch moves only by a pull", "Write to one of the store's own."
        )
    return visit


Writing = Annotated[Visit, Depends(_writing)]
