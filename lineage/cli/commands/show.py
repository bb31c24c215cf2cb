from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lineage.cli import options, output, values
from lineage.cli.commands.log import print_version
from lineage.errors import counted

if TYPE_CHECKING:
    from lineage.history.records.checks import Check
    from lineage.history.records.details import TaskSummary

_LABELS_SHOWN = 15


@click.command("show")
@click.argument("version", type=values.VERSION, required=False)
@options.at
@options.common
def command(version: str | None, at: str, as_json: bool) -> None:
    """Describe one version: where it came from, its columns, its labels and its leak checks.

    \b
      lineage show v2
    """
    details = options.repository().show(options.one_version(version, at))
    if as_json:
        output.print_json(details)
        return
    print_version(details)
    output.line(f"    hash {details.dataset_hash}")
    if details.recorded != details.time:
        output.line(f"    recorded on {output.moment(details.recorded)}")
    if details.erased:
        output.line(f"    {counted(details.erased, 'row')} erased since")
    for source in details.sources:
        output.line(f"    read {counted(source.records, 'record')} from {source.name}")
    output.line()
    output.table(("column", "role", "type"), ((c.name, c.role, c.type) for c in details.columns))
    for summary in details.tasks:
        _print_task(summary, details.rows)
    for check in details.checks:
        _print_check(check)


def _print_task(summary: TaskSummary, rows: int) -> None:
    from lineage.history.query.in_words import label_in_words

    statuses = [f"{count:,} {status}" for status, count in summary.statuses.items()]
    statuses += [f"{summary.stale:,} stale"] if summary.stale else []
    output.heading(f"Task {summary.task.name} ({summary.task.kind}): {', '.join(statuses)}")
    task, by_class = summary.task, summary.classes
    if by_class is None:
        counts = [(label_in_words(task, label), n) for label, n in summary.labels.items()]
    else:
        counts = list(by_class.items())
    if shown := counts[:_LABELS_SHOWN]:
        lines = ((output.clipped(label), n, f"{n / rows:6.1%}") for label, n in shown)
        output.table(("label", "rows", " share"), lines)
    if rest := (summary.distinct_labels if by_class is None else len(by_class)) - len(shown):
        output.line(f"and {counted(rest, 'rarer label')}")


def _print_check(check: Check) -> None:
    output.heading(f"Leak check of {output.moment(check.time)} by {check.author}")
    for line in (check.message or "").splitlines():
        output.line(f"    {line}")
    rows = counted(check.rows, "chosen row" if check.filtered else "row")
    for corpus in check.corpora:
        output.line(
            f"    {corpus.matched_rows:,} of {rows} matched {corpus.name} "
            f"({counted(corpus.rows, 'record')}, hash {corpus.content_hash[:12]})"
        )
    settings = check.settings
    facts = [f"threshold {settings['threshold']:g}"]
    facts += [name for name in ("raw", "contained") if settings[name]]
    if settings["semantic"]:
        facts.append(f"semantic from cosine {settings['cosine']:g} by {settings['semantic']}")
    # Rounded down, so that a search that missed something never reads as complete.
    recall = None if check.recall is None else int(check.recall * 1000) / 1000
    facts.append("exhaustive" if recall is None else f"measured recall {recall:.1%}")
    output.line(f"    {'; '.join(facts)}")
