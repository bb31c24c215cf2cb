from __future__ import annotations

from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING

import click

from lineage.cli import files, options, output, values
from lineage.errors import counted

if TYPE_CHECKING:
    from rich.text import Text

    from lineage.history.query.blame import Entry, LabelState

_LONGEST = 2000
_VERBS = {
    "set": "set",
    "vote": "voted",
    "consensus": "weighed the votes as",
    "adjudication": "adjudicated",
    "gold_vote": "answered, as a test on gold,",
    "gold": "gave the known answer",
    "retract": "retracted",
    "restore": "restored",
    "remap": "remapped",
}


@click.command("blame")
@click.argument("row_id", metavar="ID")
@options.at
@options.task
@options.output
@options.common
def command(row_id: str, at: str, task: str | None, target: str | None, as_json: bool) -> None:
    """Tell one row's whole story: every label, vote and edit, with who, when and why.

    A row without an id of its own is named by its text, or by a part that no other row has.

    \b
      lineage blame r07
    """
    files.check_target(target, as_json)
    story = options.repository().blame(row_id, at=at, task=task)
    if target is not None:
        from lineage.history.query.blame import as_table

        files.write_rows([as_table(story)], target)
    if as_json:
        output.print_json(story)
    if as_json or target is not None:
        return
    gone = " (erased)" if story.erased else "" if story.present else " (removed)"
    output.line(f"Row {story.id}{gone}", bold=True)
    for name, words in story.cells_in_words.items():
        if (cell := story.cells[name]) and cell != words:
            _print_structured(name, cell)
        elif cell is not None:
            output.line(f"  {name}: {output.clipped(cell, _LONGEST)}")
    for state in story.labels:
        output.line(f"  {state.task}: {_state_in_words(state)}")
    catalog = values.catalog_of(click.get_current_context())
    tasks = [state.task for state in story.labels]
    for version, group in groupby(story.history, lambda entry: entry.version):
        committed = catalog.resolve(version).time
        output.heading(f"{version}  {output.moment(committed)}")
        # Votes without a name are alike, and may be hundreds.
        for entry, alike in groupby(group):
            name_task, times = tasks != [entry.column], len(list(alike))
            output.styled(_sentence(entry, committed, name_task, times))


def _print_structured(name: str, cell: str) -> None:
    from lineage.model.cell_words import parts_in_words

    parts = [output.safe_lines(output.clipped(part, _LONGEST)) for part in parts_in_words(cell)]
    lead = "\n    " if len(parts) > 1 else " "
    hanging = (lead + part.replace("\n", "\n      ") for part in parts)
    output.echo(f"  {output.safe(name)}:{''.join(hanging)}")


def _state_in_words(state: LabelState) -> str:
    facts = [state.status, *(["stale"] if state.stale else [])]
    if state.label is not None:
        facts += [f"by {', '.join(state.annotators)}"] if state.annotators else []
        facts += [f"under {state.guideline}"] if state.guideline else []
    return f"{state.in_words or '(none)'} ({'; '.join(facts)})"


def _sentence(entry: Entry, committed: datetime, name_task: bool, times: int) -> Text:
    from rich.text import Text

    from lineage.cli.marks import coloured

    value = coloured(entry.in_words)
    if entry.kind == "relabelled":
        return Text.assemble(f"  {output.safe(entry.column)} changed: ", value)
    is_event = entry.kind in _VERBS
    verb = _VERBS.get(entry.kind) or ("edited" if entry.column else f"{entry.kind} the row")
    verb = "cleared the label" if entry.kind == "set" and entry.new is None else verb
    subject = f"{entry.annotator} {verb}"
    if entry.annotator is None and entry.kind == "vote":
        subject = f"{counted(times, 'vote')} without a name for"
    elif times > 1:
        subject += f" {times:,} times"
    column = f" {entry.column}:" if entry.column and (name_task or not is_event) else ""
    details = [
        f"under {entry.guideline}" if entry.guideline else "",
        f"on {output.moment(entry.time)}" if entry.time != committed else "",
        "retracted" if entry.retracted else "not counted" if entry.counted is False else "",
    ]
    return Text.assemble(
        output.safe(f"  {subject}{column}{' ' if value else ''}"),
        value,
        (output.safe(f" ({', '.join(filter(None, details))})") if any(details) else "", "dim"),
        output.safe(f": {entry.reason}") if entry.reason else "",
    )
