"""The server's settings and limits."""

from dataclasses import dataclass, field
from pathlib import Path

from starlette.requests import HTTPConnection

MB = 1_000_000
API = "/api/v1"
ANNOTATORS_HOME = "/label"


@dataclass(frozen=True)
class Limits:
    """docs/service.md states these."""

    body_bytes: int = 10 * MB
    upload_bytes: int = 200 * MB
    unpacked_bytes: int = 500 * MB
    uploads_at_once: int = 2
    stalled_seconds: float = 60
    reports_at_once: int = 2
    sql_seconds: float = 30
    sql_memory_bytes: int = 2000 * MB
    sql_rows: int = 10_000
    sql_bytes: int = 20 * MB
    download_rows: int = 5_000_000
    download_bytes: int = 500 * MB
    sql_at_once: int = 2


@dataclass(frozen=True)
class ServerSettings:
    """`author` signs writes where there are no tokens. `hosts` are the names that it goes by.

    An `exposed` service can be reached from other machines, and asks for a token come what may.
    """

    store: Path
    author: str | None = None
    hosts: frozenset[str] = frozenset()
    exposed: bool = False
    limits: Limits = field(default_factory=Limits)


def settings_of(request: HTTPConnection) -> ServerSettings:
    settings: ServerSettings = request.app.state.settings
    return settings
