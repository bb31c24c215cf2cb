from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from lineage.cli import files, options, output
from lineage.cli.summaries import print_commit
from lineage.errors import counted
from lineage.quality.aggregation.settings import CHAINS, DRAWS, METHODS

if TYPE_CHECKING:
    import polars as pl

    from lineage.quality.aggregation.results import Aggregation, Sampling

_LINES_SHOWN = 20


@click.command("aggregate")
@click.option(
    "--method",
    type=click.Choice(METHODS),
    help="Default: auto, or dawid-skene with --bayesian.",
)
@options.ordinal
@click.option("--bayesian", is_flag=True, help="Sample dawid-skene or glad, and give intervals.")
@click.option("--chains", type=int, metavar="N", help=f"For --bayesian. Default: {CHAINS}.")
@click.option("--draws", type=int, metavar="N", help=f"From each chain. Default: {DRAWS}.")
@click.option("--seed", type=int, metavar="N", help="For --bayesian. Default: 0.")
@click.option("--commit", is_flag=True, help="Make a version with these labels.")
@options.at
@options.task
@options.where
@options.output
@options.limit
@options.committing
@options.common
def command(at: str, target: str | None, limit: int | None, as_json: bool, **given: Any) -> None:
    """Weigh the votes into labels, trusting each annotator as far as the votes warrant.

    Nothing changes without --commit. Adjudicated rows are left alone, and anchor the fit. -o has
    each row's label, confidence, and probability of every class or span.

    \b
      lineage aggregate -o labels.csv
      lineage aggregate --commit -m "Weigh the first round"
      lineage aggregate --method dawid-skene --bayesian
    """
    files.check_target(target, as_json)
    if not given["commit"] and (given["message"] or given["override_lock"]):
        raise click.UsageError("-m and --override-lock are for a commit. Add --commit.")
    repository = options.repository()
    result = repository.aggregate(at, **given)
    if as_json:
        output.print_json(result)
    elif target == "-":
        if result.undefined:
            output.warnings([_undefined(result)])
        if result.committed is not None and result.committed.commit is not None:
            output.note(f"Committed {result.version}.")
    else:
        _print_summary(result)
        lines = _LINES_SHOWN if limit is None else limit
        if result.sampling is not None:
            _print_sampling(result.sampling, lines)
        if result.spans is not None and result.rows:
            _print_doubtful_spans(result.spans, lines if target is None else 0)
        elif target is None:
            _print_changes(result, lines)
        if result.committed is not None:
            output.line()
            nothing = "Nothing to commit: this consensus stands already."
            nothing = nothing if result.rows > result.tied else "Nothing to commit."
            print_commit(result.committed, repository.path, False, nothing)
        elif result.changed or result.newly_labelled:
            output.note("No label is changed in the store until you add --commit.")
    output.notes(result.notes)
    output.warnings(result.warnings)
    if target is not None:
        files.write_rows([result.table], target)


def _undefined(result: Aggregation) -> str:
    instead = " Labels and confidence are a plain count of the votes." if result.rows else ""
    return f"Weights are undefined, because {result.undefined}.{instead}"


def _print_summary(result: Aggregation) -> None:
    from lineage.quality.aggregation.results import SURE

    form = "ordinal " if result.ordinal else "Bayesian " if result.sampling else ""
    whose = f" from {counted(len(result.annotators), 'annotator')}" if result.annotators else ""
    output.line(
        f"{result.source}, {counted(result.votes, 'vote')} on {counted(result.rows, 'row')}"
        f"{whose}: {form}{result.method}",
        bold=True,
    )
    if result.undefined:
        output.line(_undefined(result))
    if not result.rows:
        return
    output.line(
        f"Against the present labels: {result.changed:,} changed, "
        f"{result.newly_labelled:,} newly labelled"
    )
    below = f"with under {SURE:.0%} " + (
        "of the votes" if result.method == "majority" else "confidence"
    )
    tied = f", and {result.tied:,} tied and given no label" if result.tied else ""
    output.line(f"Unsure: {counted(result.unsure, 'row')} {below}{tied}")
    if result.adjudicated or result.gold:
        output.line(f"Known already: {result.adjudicated:,} adjudicated, {result.gold:,} gold")
    if result.log_likelihood is not None:
        output.line(f"Log-likelihood: {result.log_likelihood:.4f}")


def _print_sampling(sampling: Sampling, lines: int) -> None:
    output.line(
        f"{sampling.chains} chains of {sampling.draws:,} draws: R-hat at most "
        f"{sampling.r_hat:.4f}, effective sample size at least {sampling.ess:,.0f}"
    )
    shown = [each for each in sampling.parameters if each.annotator and each.true == each.said]
    if not lines:
        return
    output.line()
    what = "ability" if shown[0].kind == "ability" else "right"
    output.sparse_table(
        ("annotator", "class", what, "95% interval", "R-hat", "ESS"),
        (
            (
                each.annotator,
                each.true,
                f"{each.mean:.2f}",
                f"{each.interval[0]:.2f} to {each.interval[1]:.2f}",
                f"{each.r_hat:.3f}",
                round(each.ess),
            )
            for each in shown[:lines]
        ),
    )
    if len(shown) > lines:
        output.line(f"and {len(shown) - lines:,} more; --json has them all")


def _print_doubtful_spans(spans: pl.DataFrame, lines: int) -> None:
    from lineage.quality.aggregation.results import SURE

    doubtful = spans.filter(spans["probability"] < SURE).sort("probability", maintain_order=True)
    output.line(f"Spans: {spans.height:,}, of which {doubtful.height:,} under {SURE:.0%}")
    shown = doubtful.head(lines).select("id", "text", "start", "end", "label", "probability")
    if shown.is_empty():
        return
    output.line()
    output.table(
        shown.columns,
        (
            (id, output.clipped(text, 40), *span, f"{probability:11.1%}")
            for id, text, *span, probability in shown.iter_rows()
        ),
    )
    output.more(doubtful.height - shown.height)


def _print_changes(result: Aggregation, lines: int) -> None:
    labels = result.labels.drop_nulls("label")
    changes = labels.filter(labels["label"].ne_missing(labels["old_label"]))
    if not (lines and changes.height):
        return
    shown = changes.sort("confidence", descending=True, maintain_order=True).head(lines)
    output.line()
    output.table(
        ("id", "old", "new", "confidence", "votes"),
        (
            (id, output.clipped(old, 40), output.clipped(new, 40), f"{confidence:10.1%}", votes)
            for id, new, confidence, old, votes in shown.iter_rows()
        ),
    )
    output.more(changes.height - shown.height)
