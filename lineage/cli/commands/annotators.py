from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from lineage.cli import files, options, output, values
from lineage.cli.aliases import alias
from lineage.cli.summaries import reading_in_words
from lineage.errors import counted
from lineage.reports.figures import decimal, percent, points

if TYPE_CHECKING:
    from lineage.quality.annotators.results import Accuracy, Annotator, AnnotatorsReport

_LINES, _CLASSES = 15, 6


@click.group("annotators", invoke_without_command=True, subcommand_metavar="[alias ...]")
@click.option(
    "--gold", type=values.FILE_OR_COLUMN, help="Known answers: a file, or a column of the version."
)
@click.option("--adjudicated", is_flag=True, help="Take adjudicated rows as gold too.")
@click.option(
    "--by", type=values.COLUMN, help="Also look for leans within this attribute's values."
)
@click.option("--difficulty", type=values.FILE, help="Write each row's difficulty to a file.")
@options.at
@options.where
@options.output
@options.limit
@options.reading
@options.common
@click.pass_context
def command(
    ctx: click.Context,
    /,
    gold: str | None,
    adjudicated: bool,
    by: str | None,
    difficulty: str | None,
    at: str,
    where: str | None,
    target: str | None,
    limit: int | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """See how good each annotator is, or give them names.

    -o takes a table's format, or .html for a report. The reading options are for the gold file.

    \b
      lineage annotators --gold gold.csv -o annotators.html
      lineage annotators --by lang --difficulty rows.csv
      lineage annotators alias 17 ann1
    """
    if ctx.invoked_subcommand:
        if any(ctx.get_parameter_source(n) == ParameterSource.COMMANDLINE for n in ctx.params):
            raise click.UsageError(f"Put the options of {ctx.invoked_subcommand} after its name.")
        return
    files.check_target(target, as_json, html=True)
    files.check_target(difficulty, as_json)
    files.refuse_overwriting([target, difficulty], [gold])
    if target == difficulty == "-":
        raise click.UsageError("-o - and --difficulty - would both write to stdout.")
    report = options.repository().annotators(
        at, gold=gold, adjudicated=adjudicated, where=where, by=by, **options.stated(reading)
    )
    if as_json:
        output.print_json(report)
    elif "-" not in (target, difficulty):
        _print_report(report, _LINES if limit is None else limit)
    output.warnings(report.warnings)
    if target is not None and files.is_html(target):
        from lineage.reports.annotators import annotators_page

        files.write_document(annotators_page(report, limit), target, "the report")
    elif target not in (None, "-"):
        files.write_rows([report.table], str(target))
    if difficulty is not None:
        files.write_rows([report.difficulty], difficulty)
    if target == "-":  # last, because rows are not held back until the writes are done
        files.write_rows([report.table], target)


command.add_command(alias)


def _print_report(report: AnnotatorsReport, limit: int) -> None:
    for reading in report.read:
        output.line(reading_in_words(reading))
    flagged = sum(each.flag is not None for each in report.annotators)
    output.line(
        f"{report.version}, {report.task}: {counted(len(report.annotators), 'annotator')}, "
        f"{counted(report.votes, 'vote')}, {counted(report.gold_rows, 'gold row')}"
        + ("" if report.undefined else f"; {flagged or 'none'} flagged"),
        bold=True,
    )
    if any(each.marking for each in report.annotators):
        _print_markings(report, limit)
        output.report_notes(report.notes)
        return
    if report.undefined:
        output.line(f"Ability, lean and flags are undefined, because {report.undefined}.")
    header = ("annotator", "kind", "votes", "abstained", "gold", "with others", "ability")
    tendency = "bias" if report.ordinal else "leans to"
    output.some((*header, tendency, "flag"), map(_cells, report.annotators), limit, "annotator")
    if report.ordinal:
        output.line()
        output.line("Ability is the correlation with the others' ratings, and bias is in steps")
    elif not report.undefined:
        output.line()
        output.line("with others: against the consensus of the others alone. Ability 0 is guessing")
    output.some(
        ("model", "class", "rows", "precision", "recall", "a second person", "difference"),
        (
            (
                *(output.clipped(model.annotator, 40), output.clipped(each.label, 40), each.rows),
                *map(percent, (each.precision, each.recall, each.people)),
                points(each.difference, each.interval),
            )
            for model in report.models
            for each in sorted(model.classes, key=lambda each: each.difference or 0)
        ),
        limit,
        "line",
    )
    output.report_notes(report.notes)


def _print_markings(report: AnnotatorsReport, limit: int) -> None:
    classes = report.marked_classes[:_CLASSES]

    def cells(each: Annotator) -> tuple[object, ...]:
        who = (output.clipped(each.annotator, 40), None if each.kind == "person" else each.kind)
        if (marking := each.marking) is None:
            return (*who, each.votes, *[None] * (5 + len(classes)))
        whole, scores = marking.overall, map(marking.classes.get, classes)
        return (
            *(*who, each.votes, "gold" if marking is each.gold_marking else "others"),
            *map(percent, (whole.precision, whole.recall, whole.f1)),
            *(score and percent(score.f1) for score in scores),
            each.flag,
        )

    header = ("annotator", "kind", "votes", "against", "precision", "recall", "F1")
    names = (output.clipped(name, 14) for name in classes)
    output.some((*header, *names, "flag"), map(cells, report.annotators), limit, "annotator")
    output.line()
    output.line("Under each class is its F1; -o has every class's precision and recall too.")


def _cells(each: Annotator) -> tuple[object, ...]:
    lean = each.lean if each.lean and each.lean.clear else None
    tendency = lean and f"{output.clipped(lean.label, 30)} {points(lean.share - lean.others)}"
    return (
        output.clipped(each.annotator, 40),
        None if each.kind == "person" else each.kind,
        each.votes,
        each.abstentions or None,
        _score(each.gold),
        _score(each.consensus),
        decimal(each.ability, each.interval, places=2),
        f"{each.bias.steps:+z.2f}" if each.bias else tendency,
        each.flag,
    )


def _score(score: Accuracy | None) -> str | None:
    return f"{percent(score.accuracy)} of {score.rows:,}" if score else None
