from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from lineage.cli import files, options, output
from lineage.cli.summaries import reading_in_words
from lineage.errors import counted

if TYPE_CHECKING:
    from lineage.leakage.shortcuts.shortcuts import Predictor, ShortcutReport

_WEAK = 0.01


@click.command("shortcuts")
@options.source
@options.at
@options.where
@options.output
@options.reading
@options.common
def command(
    source: str | None,
    at: str,
    where: str | None,
    target: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Find metadata that gives the label away.

    Tests whether id order, file order, a time, text length or an attribute predicts the label out
    of fold, better than it predicts shuffled labels.

    \b
      lineage shortcuts train.csv
      lineage shortcuts v3 --where "split = 'train'"
    """
    files.check_target(target, as_json)
    files.refuse_overwriting([target], [source])
    report = options.repository().shortcuts(
        options.one_version(source, at), where=where, **options.stated(reading)
    )
    if as_json:
        output.print_json(report)
    elif target != "-":
        _print_report(report)
    if target is not None:
        files.write_rows([report.table], target)


def _print_report(report: ShortcutReport) -> None:
    for reading in report.read:
        output.line(reading_in_words(reading))
    about = f"{report.source}, {counted(report.rows, 'labelled row')}"
    if report.undefined:
        output.line(f"{about}: undefined, because {report.undefined}", bold=True)
        return
    names = ", ".join(each.feature for each in report.shortcuts)
    found = (
        f"{counted(len(report.shortcuts), 'shortcut')} ({names})" if names else "no shortcut found"
    )
    output.line(f"{about}: {found}", bold=True)
    output.line()
    output.sparse_table(
        ("feature", "kind", "explained", "accuracy", "p", "verdict"),
        (
            (
                each.feature,
                each.kind,
                None if each.explained is None else f"{max(0, each.explained):9.1%}",
                None if each.accuracy is None else f"{each.accuracy:8.1%}",
                None if each.p_value is None else f"{each.p_value:.3f}",
                _verdict(each),
            )
            for each in report.predictors
        ),
    )
    output.line()
    of = "ranks" if report.labels_as == "numbers" else "classes"
    output.line(f"explained: the share of the variance in the {of} of {report.task}, out of fold")
    if report.baseline_accuracy is not None:
        output.line(f"accuracy: always guessing the commonest gives {report.baseline_accuracy:.1%}")
    output.line("p: against shuffled labels, corrected for the number of features")


def _verdict(predictor: Predictor) -> str:
    if predictor.undefined:
        return f"undefined: {predictor.undefined}"
    if not predictor.shortcut:
        return "within chance"
    return "shortcut" if (predictor.explained or 0) >= _WEAK else "shortcut, but weak"
