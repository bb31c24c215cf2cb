"""Run the HTTP server."""

import contextvars
import errno
import ipaddress
import re
import socket
from collections.abc import Sequence

import uvicorn

from lineage.errors import LineageError, UsageError, quoted
from lineage.repository import Repository
from lineage.server.access import tokens_of
from lineage.server.app import create_app
from lineage.server.settings import Limits, ServerSettings

LOOPBACK = "127.0.0.1"


class Service:
    """Listens from the moment it is made, and answers once it is run. Port 0 is any free one."""

    def __init__(
        self,
        repository: Repository,
        host: str = LOOPBACK,
        port: int = 0,
        *,
        allowed_hosts: Sequence[str] = (),
        author: str | None = None,
        limits: Limits | None = None,
    ) -> None:
        host = LOOPBACK if host == "localhost" else host
        exposed = bool(allowed_hosts) or not _is_loopback(host)
        tokens = tokens_of(repository)
        if exposed and all(token.revoked for token in tokens):
            first = "" if repository.path.exists() else "They need a store: run `lineage init`. "
            raise UsageError(
                "without tokens, anyone who can reach this machine could read and change the store",
                f"{first}Make one for each person with `lineage token add NAME`, "
                "or keep to 127.0.0.1.",
            )
        names = (host, socket.gethostname(), *allowed_hosts) if exposed else ()
        hosts = frozenset(map(_bare_name, names)) - {""}
        app = create_app(
            ServerSettings(repository.path, author, hosts, exposed, limits or Limits())
        )
        self._server = uvicorn.Server(
            # No log of requests, whose addresses hold ids and searches that `erase` cannot reach.
            uvicorn.Config(
                app,
                access_log=False,
                log_level="warning",
                log_config=None,  # its own would close every handler that the process has
                server_header=False,
                proxy_headers=False,
                ws="none",
                timeout_graceful_shutdown=5,
            )
        )
        self._socket = _listen(host, port)
        self.needs_token = bool(tokens)
        self.host, self.port = host, self._socket.getsockname()[1]

    @property
    def url(self) -> str:
        host = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}"

    def run(self) -> None:
        with self._socket:
            # In a context of its own, so that requests do not report progress to the caller.
            contextvars.Context().run(self._server.run, [self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _bare_name(name: str) -> str:
    """People also give it with a port, or as a whole address."""
    return re.split(r"[:/]", name.lower().rpartition("://")[2])[0].removesuffix(".")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise LineageError(
                f"port {port} is in use",
                "Choose another with --port, or any free one with --port 0.",
            ) from None
        raise LineageError(
            f"cannot listen on {quoted(host)}, port {port}: {getattr(error, 'strerror', error)}",
            "--host takes an address of this machine, or 0.0.0.0 for all of them.",
        ) from None
    # Connections inherit this. Without it, each response after the first waits 40 ms for an ACK.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
