from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import click

from lineage.cli import files, options, output, values
from lineage.errors import counted
from lineage.reports.figures import decimal, percent

if TYPE_CHECKING:
    from lineage.release.stats.results import Spread, Stats, Summary

_MOST_CLASSES, _MOST_CLASS_COLUMNS = 30, 8


@click.command("stats")
@click.argument("versions", metavar="[VERSION] [LATER]", type=values.VERSION, nargs=-1)
@options.subgroups
@click.option(
    "--sample-where",
    metavar="SQL",
    help="The random sample that people labelled, where a model labelled every row.",
)
@options.at
@options.task
@options.where
@options.output
@options.common
def command(
    versions: tuple[str, ...],
    by: list[str],
    sample_where: str | None,
    at: str,
    task: str | None,
    where: str | None,
    target: str | None,
    as_json: bool,
) -> None:
    """Count a version's classes, text lengths and coverage, or set two versions side by side.

    \b
      lineage stats
      lineage stats --by lang --where "split = 'train'"
      lineage stats v1 v3
    """
    if len(versions) > 2:
        raise click.UsageError("Name one version, or two to compare.")
    files.check_target(target, as_json)
    stats = options.repository().stats(
        options.one_version(versions[-1] if versions else None, at),
        since=versions[0] if len(versions) == 2 else None,
        by=by,
        task=task,
        where=where,
        sample_where=sample_where,
    )
    if as_json:
        output.print_json(stats)
    elif target != "-":
        _print([each for each in (stats.before, stats) if each])
    if target is not None:
        files.write_rows([stats.table], target)


def _print(versions: Sequence[Stats]) -> None:
    now = versions[-1]
    for each in versions:
        labelled = f"{each.labelled:,} labelled" if each.task else "no labels"
        task = f" for {each.task}" if each.task not in (None, "label") else ""
        output.line(f"{each.version}: {counted(each.rows, 'row')}, {labelled}{task}", bold=True)
    _print_counts(
        "class", versions, lambda s: {c.label: c.rows for c in s.classes}, of_labelled=True
    )
    if now.labels_as == "fractions":
        output.line("Labels are fractions: class 1 has those of 0.5 and more.")
    if now.class_shift is not None:
        output.line(f"The class balance has shifted by {now.class_shift:.1%} of the labelled rows.")
    _print_estimates(now)
    _print_spreads(versions)
    if now.task:
        _print_counts("status", versions, lambda s: {**s.statuses, **_stale(s)})
    _print_counts("guideline", versions, lambda s: s.guidelines, of_labelled=True)
    _print_counts("filled cells", versions, lambda s: s.filled)
    if now.subgroups:
        _print_subgroups(versions)
    output.report_notes(now.notes)


def _print_estimates(stats: Stats) -> None:
    if (whole := stats.estimates) is None:
        return
    output.heading(
        f"As people would label every row, from {whole.model}'s labels and a sample of "
        f"{whole.sample:,}"
    )
    commonest = sorted(whole.figures, key=lambda each: -each.value)[:_MOST_CLASSES]
    shown = {each.label for each in commonest}
    written = decimal if None in shown else percent
    parts = [(None, whole), *((each.name, each.estimates) for each in stats.subgroups)]
    output.sparse_table(
        ("subgroup", "class", "estimate (95% interval)", "from the sample alone"),
        (
            (
                name and output.clipped(name, 40),
                each.label and output.clipped(each.label, 40),
                written(each.value, each.interval),
                written(each.alone, each.interval_alone),
            )
            for name, part in parts
            for each in (part.figures if part else ())
            if each.label in shown
        ),
    )


def _stale(stats: Stats) -> dict[str, int]:
    return {"(of these, stale)": stats.stale} if stats.stale else {}


def _print_counts(
    title: str,
    versions: Sequence[Stats],
    counts_of: Callable[[Stats], Mapping[str, int]],
    of_labelled: bool = False,
) -> None:
    counts = [counts_of(each) for each in versions]
    totals = [each.labelled if of_labelled else each.rows for each in versions]
    names = list({name: None for each in reversed(counts) for name in each})
    if not names:
        return
    left_out = len(names) - _MOST_CLASSES
    if left_out > 0:
        names = sorted(names, key=lambda name: -counts[-1].get(name, 0))[:_MOST_CLASSES]
    compared = len(versions) > 1

    def line(name: str) -> Iterable[object]:
        yield output.clipped(name, 40)
        for each, total in zip(counts, totals, strict=True):
            yield from (each.get(name, 0), _share(each.get(name, 0), total))
        change = counts[-1].get(name, 0) - counts[0].get(name, 0)
        yield f"{change:+6}" if change else None

    header = [word for each in versions for word in (each.version if compared else "rows", "share")]
    output.line()
    output.sparse_table([title, *header, "change"], (list(line(name)) for name in names))
    if left_out > 0:
        output.line(f"... and {left_out:,} smaller ones, which --json and -o give")


def _print_spreads(versions: Sequence[Stats]) -> None:
    def spreads(stats: Summary) -> dict[str, Spread | None]:
        lengths = {f"characters in {name}": each for name, each in stats.lengths.items()}
        return {"label": stats.values, **lengths, "votes a voted row": stats.votes}

    lines = [
        (name, each.version if len(versions) > 1 else None, *map(_short, vars(spread).values()))
        for name in spreads(versions[-1])
        for each in versions
        if (spread := spreads(each).get(name))
    ]
    if lines:
        output.line()
        header = ("", "version", "rows", "mean", "min", "5%", "median", "95%", "max")
        output.sparse_table(header, lines)


def _print_subgroups(versions: Sequence[Stats]) -> None:
    commonest = sorted(versions[-1].classes, key=lambda each: -each.rows)[:_MOST_CLASS_COLUMNS]
    classes = [each.label for each in versions[-1].classes if each in commonest]
    texts = list(versions[-1].lengths)

    def figures(part: Summary) -> Iterable[object]:
        yield from (part.rows, part.labelled)
        rows = {each.label: each.rows for each in part.classes}
        yield from (_share(rows.get(name, 0), part.labelled) for name in classes)
        yield part.values and _short(part.values.mean)
        yield from (x and _short(x.median) for x in map(part.lengths.get, texts))
        yield part.votes and _short(part.votes.mean)

    lines: dict[str, list[list[object]]] = {}
    for stats in versions:
        version = stats.version if len(versions) > 1 else None
        for part in stats.subgroups:
            line = [output.clipped(part.name, 40), version, *figures(part)]
            lines.setdefault(part.name, []).append(line)
    header = ["subgroup", "version", "rows", "labelled", *(output.clipped(c, 18) for c in classes)]
    header += ["mean label", *(f"median {name} length" for name in texts), "mean votes"]
    output.line()
    output.sparse_table(header, (line for each in lines.values() for line in each))


def _share(rows: int, total: int) -> str | None:
    return f"{rows / total:6.1%}" if total else None


def _short(number: float) -> float:
    return int(number) if number == int(number) else round(number, 1 if abs(number) >= 10 else 3)
