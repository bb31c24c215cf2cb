from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import click

from lineage.cli import files, options, output, values
from lineage.errors import counted
from lineage.reports.figures import decimal, percent, points, signed

if TYPE_CHECKING:
    from lineage.quality.judging.results import Judgement, JudgeReport, Part, Pick

_LINES = 3


@click.command("judge")
@click.argument("annotators", metavar="[ANNOTATOR]...", nargs=-1)
@click.option(
    "--epsilon",
    type=float,
    default=0.1,
    show_default=True,
    help="How far a model may lag behind a person, for being cheaper.",
)
@options.ordinal
@click.option("--by", type=values.COLUMN, help="Also look for errors by this attribute's values.")
@options.at
@options.task
@options.where
@options.output
@options.limit
@options.common
def command(
    annotators: tuple[str, ...],
    epsilon: float,
    ordinal: bool,
    by: str | None,
    at: str,
    task: str | None,
    where: str | None,
    target: str | None,
    limit: int | None,
    as_json: bool,
) -> None:
    """Say whether each model can label in place of people, and where it errs.

    It judges the annotators of the kind model, or those that you name. --limit is for each
    model's classes and subgroups.

    \b
      lineage judge --by lang -o verdicts.csv
      lineage judge model-c --epsilon 0.2
    """
    files.check_target(target, as_json)
    report = options.repository().judge(
        at, annotators=annotators, epsilon=epsilon, ordinal=ordinal, by=by, task=task, where=where
    )
    if as_json:
        output.print_json(report)
    elif target != "-":
        _print(report, _LINES if limit is None else limit)
    if target is not None:
        files.write_rows([report.table], target)


def _print(report: JudgeReport, limit: int) -> None:
    people = f"{report.people:,} {'person' if report.people == 1 else 'people'}"
    models = counted(len(report.models), "model")
    output.line(f"{report.version}, {report.task}: {models} against {people}", bold=True)
    output.report_notes([each.sentence for each in report.models])
    if tested := [each for each in report.models if each.by_epsilon]:
        output.heading("Winning rate by epsilon: the share of people beaten, of which half passes")
        epsilons = [f"{each.epsilon:g}" for each in tested[0].by_epsilon]
        header = ("model", *epsilons, "passes from", "advantage", "a constant answer")
        output.sparse_table(header, map(_test, tested))
    if compared := [each for each in report.models if each.overall]:
        by_rmse = report.measure == "rmse"
        output.heading(f"{'Error (RMSE) against' if by_rmse else 'Agreement with'} one person")
        header = ("model", "rows", "model's", "a second person's", "difference")
        header += ("bias", "Spearman", "of people", "picks the first", "picks the longer")
        output.sparse_table(header, (list(_habits(each, by_rmse)) for each in compared))
        _print_parts("class", compared, lambda each: each.classes, by_rmse, limit)
        _print_parts(report.by or "", compared, lambda each: each.subgroups, by_rmse, limit)
    output.report_notes(report.notes)


def _test(each: Judgement) -> Sequence[object]:
    constant = each.constant
    return (
        output.clipped(each.annotator, 40),
        *(decimal(at.winning_rate, places=2) for at in each.by_epsilon),
        decimal(each.least_epsilon, places=2),
        decimal(each.advantage, places=2),
        constant
        and f"{output.clipped(constant.label, 20)}: wins {constant.winning_rate:.2f}, "
        f"advantage {constant.advantage:.2f}",
    )


def _habits(each: Judgement, by_rmse: bool) -> Iterator[object]:
    assert each.overall
    yield from (output.clipped(each.annotator, 40), *_figures(each.overall, by_rmse))
    scale = each.scale
    yield scale and signed(scale.bias, scale.interval)
    yield scale and decimal(scale.spearman, places=2)
    yield scale and decimal(scale.spearman_of_people, places=2)
    yield from map(_pick, (each.picks_first, each.picks_longer))


def _pick(pick: Pick | None) -> str | None:
    if pick is None:
        return None
    people = "" if pick.people is None else f"; people {percent(pick.people)}"
    return percent(pick.model, pick.interval) + people


def _figures(part: Part, by_rmse: bool) -> Sequence[object]:
    if by_rmse:
        figures = (decimal(each, places=2) for each in (part.model, part.people))
        return part.rows, *figures, signed(part.difference, part.interval)
    shares = map(percent, (part.model, part.people))
    return part.rows, *shares, points(part.difference, part.interval)


def _print_parts(
    title: str,
    models: Sequence[Judgement],
    parts_of: Callable[[Judgement], Sequence[Part]],
    by_rmse: bool,
    limit: int,
) -> None:
    lines = [
        (
            output.clipped(each.annotator, 40),
            "(none)" if part.name is None else output.clipped(part.name, 40),
            *_figures(part, by_rmse),
            part.instead and output.clipped(part.instead, 40),
        )
        for each in models
        for part in parts_of(each)[:limit]
    ]
    if lines:
        output.heading(f"By {title}, each model's weakest first")
        header = ("model", title, "rows", "model's", "a second person's", "difference")
        output.sparse_table((*header, "says instead"), lines)
        if left_out := sum(len(parts_of(each)) for each in models) - len(lines):
            output.line(f"... and {left_out:,} more: see them with --limit or --json")
