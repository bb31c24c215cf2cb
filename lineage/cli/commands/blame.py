import click

from lineage.cli import options, output
from lineage.cli.marks import changed_cell
from lineage.history.blame import Entry, LabelState, as_table


@click.command("blame")
@click.argument("row_id", metavar="ID")
@options.at
@options.task
@options.output
@options.common
def command(row_id: str, at: str, task: str | None, target: str | None, as_json: bool) -> None:
    """Tell one row's whole story: every label, vote and edit, with who, when and why.

    \b
      lineage blame r07
    """
    output.check_target(target, as_json)
    story = options.repository().blame(row_id, at=at, task=task)
    if target is not None:
        output.write_rows([as_table(story)], target)
    if as_json:
        output.print_json(story)
    if as_json or target is not None:
        return
    output.line(f"Row {story.id}{'' if story.present else ' (removed)'}", bold=True)
    for name, cell in story.cells.items():
        if cell is not None:
            output.line(f"  {name}: {output.clipped(cell, 2000)}")
    for state in story.labels:
        output.line(f"  {state.task}: {_state_in_words(state)}")
    output.line()
    output.sparse_table(
        ("version", "when", "what", "column", "value", "annotator", "guideline", "reason"),
        (
            (
                entry.version,
                output.moment(entry.time),
                _what(entry),
                entry.column,
                changed_cell(entry.kind, entry.old, entry.new),
                entry.annotator,
                entry.guideline,
                entry.reason,
            )
            for entry in story.history
        ),
    )


def _state_in_words(state: LabelState) -> str:
    facts = [state.status, *(["stale"] if state.stale else [])]
    if state.label is not None:
        facts.append(f"by {', '.join(state.annotators)}")
        facts += [f"under {state.guideline}"] if state.guideline else []
    return f"{state.label or '(none)'} ({'; '.join(facts)})"


def _what(entry: Entry) -> str:
    remark = (
        " (retracted)" if entry.retracted else " (not counted)" if entry.counted is False else ""
    )
    return entry.kind.replace("_", " ") + remark
