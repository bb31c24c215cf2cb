import click

from lineage.cli import options, output
from lineage.errors import counted


@click.command("status")
@options.common
def command(as_json: bool) -> None:
    """See where the store stands, and what to do next.

    It lists committed files that have changed, rows that wait for a label or a decision, batches
    that are out, and unpushed versions. It writes nothing, and asks no remote.

    \b
      lineage status
    """
    status = options.repository().status()
    if as_json:
        output.print_json(status)
        return
    output.line(f"Store {status.path}")
    if status.version is not None:
        at = f"On {status.branch} at {status.version}, {counted(status.rows, 'row')}"
        output.line(at, bold=True)
    output.line()
    for step in status.steps:
        output.line(step.what)
        output.line(f"  {step.command}", colour="cyan")
    if not status.steps:
        output.line("Nothing is open.")
