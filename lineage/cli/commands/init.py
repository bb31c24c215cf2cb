import json
from contextlib import suppress

import click

from lineage.cli import options, output, values
from lineage.cli.summaries import counts_in_words
from lineage.errors import NotFoundError
from lineage.model.kind_registry import KINDS, TaskKind


class _Kinds(click.Choice[str]):
    """Reads the registry when it is asked, so that a kind may be registered at any time."""

    choices = property(lambda _: tuple(KINDS), lambda *_: None)


def _labels(ctx: click.Context, param: click.Parameter, value: str | None) -> list[str]:
    if not (value or "").startswith('["'):
        return options.comma_separated(ctx, param, value)
    try:
        return [str(label) for label in json.loads(value or "")]
    except ValueError:
        raise click.BadParameter("it is not a whole JSON list") from None


@click.command("init")
@click.option("--task", type=values.TASK, default="label", help="The task's name. Default: label.")
@click.option(
    "--kind",
    type=_Kinds(KINDS),
    help="What a label is. Default: what the first labels show.",
)
@click.option(
    "--labels",
    metavar="A,B,C",
    callback=_labels,
    help="The allowed labels; for an ordinal task, from low to high. "
    "Labels that hold commas go in a JSON list.",
)
@click.option("--abstain", metavar="LABEL", help="A label that is stored but never counted.")
@options.writing
@options.common
def command(
    task: str,
    kind: TaskKind | None,
    labels: list[str],
    abstain: str | None,
    message: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Declare a task, so that commits refuse labels that it does not have.

    This is optional. Run it once for each task, and again to change one's labels.

    \b
      lineage init --labels pos,neg,neu --abstain unsure
    """
    repository = options.repository()
    existed = repository.path.exists()
    before = []
    with suppress(NotFoundError):
        before = repository.log(limit=1)
    declared = repository.init(
        task, kind=kind, labels=labels or None, abstain=abstain, message=message, dry_run=dry_run
    )
    if as_json:
        output.print_json(declared)
        return
    if not existed and not dry_run:
        output.line(f"Created a store in {repository.path}")
    allowed = ", ".join(declared.labels) or "any label"
    abstaining = f"; {declared.abstain} abstains" if declared.abstain else ""
    verb = "Would declare" if dry_run else "Declared"
    of_kind = "" if declared.open_kind else f" ({declared.kind})"
    output.line(f"{verb} the task {declared.name}{of_kind}: {allowed}{abstaining}")
    if before and (head := repository.log(limit=1)[0]).commit != before[0].commit:
        output.line(f"Counted the votes again as {head.version}: {counts_in_words(head.counts)}")
