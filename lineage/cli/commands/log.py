import click

from lineage.api.reading import Reading
from lineage.cli import files, options, output
from lineage.cli.summaries import counts_in_words
from lineage.errors import counted
from lineage.history.records.log import Version


@click.command("log")
@options.at
@options.limit
@options.output
@options.common
def command(at: str, limit: int | None, target: str | None, as_json: bool) -> None:
    """List the versions, the newest first.

    \b
      lineage log --limit 5
    """
    files.check_target(target, as_json)
    versions = options.opened(Reading).log(at, limit=limit)
    if target is not None:
        commits = options.repository().sql("FROM commits ORDER BY number DESC", at=at)
        files.write_rows([commits[:limit]], target)
    if as_json:
        output.print_json(versions)
    elif target is None:
        for version in versions:
            print_version(version)
        if not versions and limit != 0:
            output.note("There are no versions yet.")


def print_version(version: Version) -> None:
    tags = "".join(f" [{tag}]" for tag in version.tags)
    name = click.style(output.safe(version.version + tags), fg="yellow", bold=True)
    signed = f"{version.commit[:12]}  {output.moment(version.time)}  {version.author}"
    output.echo(f"{name}  {output.safe(signed)}")
    if version.message:
        for line in version.message.splitlines():
            output.line(f"    {line}")
    facts = [] if version.operation == "commit" else [_operation_in_words(version)]
    facts.append(counts_in_words(version.counts))
    facts += [counted(version.votes, "vote")] if version.votes else []
    facts += [f"under {', '.join(version.guidelines)}"] if version.guidelines else []
    output.line(f"    {'; '.join(facts)}; {counted(version.rows, 'row')}")
    if version.lock_override:
        output.line(f"    overrode a lock: {version.lock_override}")


def _operation_in_words(version: Version) -> str:
    if version.reverts:
        return f"reverts {', '.join(version.reverts)}"
    if len(version.parents) > 1:
        return f"merges {version.parents[1]} into {version.parents[0]}"
    if version.operation == "remap":
        names = ", ".join(f"{old}={new}" for old, new in version.settings["names"].items())
        return f"remaps {version.settings['task']}: {names}"
    settings = ", ".join(
        f"{name} {' and '.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in version.settings.items()
        if value not in (None, [])
    )
    return f"{version.operation} ({settings})" if settings else version.operation
