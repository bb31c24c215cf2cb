from contextlib import suppress
from importlib.util import find_spec

import click

from lineage.cli import options, output
from lineage.errors import LineageError, how_to_install


@click.command("serve")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    metavar="N",
    help="Default: 8000. 0 takes any free port.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Default: 127.0.0.1, this machine alone. Any other needs tokens.",
)
@click.option(
    "--allow-host",
    "allowed_hosts",
    metavar="NAME",
    multiple=True,
    help="A name that people reach the service by, such as a proxy's. Needs tokens.",
)
@click.option(
    "--author",
    metavar="NAME",
    help="Who signs writes while there are no tokens. Default: $LINEAGE_AUTHOR, else your login.",
)
@options.common
def command(
    port: int, host: str, allowed_hosts: tuple[str, ...], author: str | None, as_json: bool
) -> None:
    """Open the store as web pages and an HTTP API, until Ctrl-C.

    \b
      lineage serve
      lineage token add ann1 --write
      lineage serve --host 0.0.0.0
    """
    if not all(map(find_spec, ("fastapi", "uvicorn", "python_multipart"))):
        raise LineageError(
            "the service needs packages that are not installed", how_to_install("server")
        )
    from lineage.server.running import Service

    repository = options.repository()
    service = Service(repository, host, port, allowed_hosts=allowed_hosts, author=author)
    if as_json:
        output.print_json({"url": service.url, "needs_token": service.needs_token})
    else:
        output.line(f"Serving {repository.path.parent} at {service.url}")
        if not repository.path.exists():
            output.note("There is no store here yet. The first upload makes it.")
        who = "Sign in with a token" if service.needs_token else "Open to this machine's users"
        output.note(f"{who}. Ctrl-C stops it.")
    output.flush()
    with suppress(KeyboardInterrupt):
        service.run()
