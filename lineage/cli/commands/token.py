from typing import Any

import click

from lineage.cli import options, output
from lineage.cli.listing import ListingGroup, print_listing
from lineage.store.tokens import Token


@click.group("token", cls=ListingGroup)
@options.store
def command() -> None:
    """Let teammates and programs into `lineage serve`. Alone, list the tokens.

    From the first token on, the service lets nobody in without one.

    \b
      lineage token add ann1 --write
      lineage token revoke ann1
    """


@command.command("add")
@click.argument("name")
@click.option("--write", is_flag=True, help="Let it write too, with NAME as the author.")
@click.option("--annotate", is_flag=True, help="Let it label NAME's batches, and see nothing else.")
@options.writing
@options.common
def add(name: str, as_json: bool, **given: Any) -> None:
    """Make a token, and print it. The store keeps only its hash.

    \b
      lineage token add ann1 --write
      lineage token add ann2 --annotate
    """
    token = options.repository().add_token(name, **given)
    kind = "an annotator's" if token.access == "annotate" else f"a {token.access}"
    if as_json:
        output.print_json(token)
    elif token.secret is None:
        output.line(f"Would make {kind} token for {token.name}")
    else:
        output.note(f"{kind.capitalize()} token for {token.name}. It is shown only this once:")
        output.line(token.secret)


@command.command("list")
@options.output
@options.common
def list_(target: str | None, as_json: bool) -> None:
    """List who has a token, or had one.

    \b
      lineage token list
    """
    print_listing(
        options.repository().tokens(),
        Token,
        ("name", "access", "since", "by", "message"),
        lambda t: (
            t.name,
            "revoked" if t.revoked else t.access,
            output.moment(t.time),
            t.author,
            t.message,
        ),
        "There are no tokens yet.",
        target,
        as_json,
    )


@command.command("revoke")
@click.argument("name")
@options.writing
@options.common
def revoke(name: str, message: str | None, dry_run: bool, as_json: bool) -> None:
    """End a token, also on a service that is running.

    \b
      lineage token revoke ann1
    """
    repository = options.repository()
    token = repository.revoke_token(name, message=message, dry_run=dry_run)
    said = f"{'Would revoke' if dry_run else 'Revoked'} the token of {token.name}"
    output.print_json(token) if as_json else output.line(said)
    if all(each.revoked for each in repository.tokens()):
        output.note("No token is left, so the service lets nobody in until you add one.")
