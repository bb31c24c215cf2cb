import click

from lineage.cli import options, output
from lineage.store.tokens import Token


@click.group("token", invoke_without_command=True)
@options.common
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """Let teammates and programs into `lineage serve`. Alone, list the tokens.

    From the first token on, the service lets nobody in without one.

    \b
      lineage token add ann1 --write
      lineage token revoke ann1
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_tokens, as_json=as_json)


@command.command("add")
@click.argument("name")
@click.option("--write", is_flag=True, help="Let it write too, with NAME as the author.")
@options.writing
@options.common
def add(name: str, write: bool, message: str | None, dry_run: bool, as_json: bool) -> None:
    """Make a token, and print it. The store keeps only its hash."""
    token = options.repository().add_token(name, write=write, message=message, dry_run=dry_run)
    if as_json:
        output.print_json(token)
    elif token.secret is None:
        output.line(f"Would make a {token.access} token for {token.name}")
    else:
        output.note(f"A {token.access} token for {token.name}. It is shown only this once:")
        output.line(token.secret)


@command.command("list")
@options.output
@options.common
def list_tokens(target: str | None, as_json: bool) -> None:
    """List who has a token, or had one."""
    output.check_target(target, as_json)
    tokens = options.repository().tokens()
    if target is not None:
        output.write_records(tokens, Token, target)
    if as_json:
        output.print_json(tokens)
    elif not tokens:
        output.note("There are no tokens yet.")
    elif target is None:
        lines = (
            (
                t.name,
                "revoked" if t.revoked else t.access,
                output.moment(t.time),
                t.author,
                t.message,
            )
            for t in tokens
        )
        output.sparse_table(("name", "access", "since", "by", "message"), lines)


@command.command("revoke")
@click.argument("name")
@options.writing
@options.common
def revoke(name: str, message: str | None, dry_run: bool, as_json: bool) -> None:
    """End a token, also on a service that is running."""
    repository = options.repository()
    token = repository.revoke_token(name, message=message, dry_run=dry_run)
    said = f"{'Would revoke' if dry_run else 'Revoked'} the token of {token.name}"
    output.print_json(token) if as_json else output.line(said)
    if all(each.revoked for each in repository.tokens()):
        output.note("No token is left, so the service lets nobody in until you add one.")
