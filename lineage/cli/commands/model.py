from __future__ import annotations

import json
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

import click

from lineage.cli import files, options, output, values
from lineage.cli.listing import ListingGroup
from lineage.errors import counted

if TYPE_CHECKING:
    from lineage.history.records.models import Model
    from lineage.release.models.impact import Impact

_SHOWN = 10


@click.group("model", cls=ListingGroup)
@options.store
def command() -> None:
    """Record what a model saw, and see what has changed since. Alone, list the models.

    \b
      lineage model add baseline --metrics eval.json --artifact model.bin
      lineage model impact baseline
    """


def _pairs(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> list[Any]:
    if not all("=" in each for each in given):
        raise click.BadParameter("write NAME=VALUE, as in accuracy=0.91")
    return [{name: value} for name, _, value in (each.rpartition("=") for each in given)]


def _settings(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> list[Any]:
    if not all("=" in each for each in given):
        raise click.BadParameter("write NAME=VALUE, as in lr=0.001")
    return [{name: _typed(value)} for name, _, value in (each.partition("=") for each in given)]


def _typed(value: str) -> Any:
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


@command.command("add")
@click.argument("name", type=values.MODEL)
@options.at
@options.task
@click.option("--train-where", metavar="SQL", help="The training rows. Default: split = 'train'.")
@click.option("--test-where", metavar="SQL", help="The test rows. Default: split = 'test'.")
@click.option("--train-ids", type=values.FILE, help="A file with the training rows' ids.")
@click.option("--test-ids", type=values.FILE, help="A file with the test rows' ids.")
@click.option(
    "--metric", metavar="NAME=VALUE", multiple=True, callback=_pairs, help="A score. Repeatable."
)
@click.option("--metrics", type=values.FILE, help="What `lineage eval --json` printed.")
@click.option(
    "--param",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_settings,
    help="A setting. Repeatable.",
)
@click.option("--params", type=values.FILE, help="The settings, in a JSON or YAML file.")
@click.option("--code", metavar="REVISION", help="The code's revision. Default: git's, if any.")
@click.option("--artifact", type=values.PATH, help="The model's file or folder, for its SHA-256.")
@click.option("--force", is_flag=True, help="Replace a model of this name.")
@options.id_column
@options.file_format
@options.writing
@options.common
def add(
    name: str,
    metric: list[Any],
    metrics: str | None,
    param: list[Any],
    params: str | None,
    dry_run: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Record a model: its version, rows, metrics, parameters, code and artifact.

    \b
      lineage model add baseline --metrics eval.json --artifact model.bin
      lineage model add fold-0 --test-where "fold = 0" --metric accuracy=0.81 --param lr=0.001
    """
    figures = [metrics, *metric] if metrics else metric
    settings = [params, *param] if params else param
    model = options.repository().add_model(
        name, metrics=figures, params=settings, dry_run=dry_run, **options.stated(given)
    )
    if as_json:
        output.print_json(model)
    else:
        _print_model(model, "Would record " if dry_run else "Recorded ")
    output.warnings(model.warnings)


@command.command("list")
@options.output
@options.common
def list_(target: str | None, as_json: bool) -> None:
    """List the models, oldest first.

    \b
      lineage model list -o models.csv
    """
    files.check_target(target, as_json)
    models = options.repository().models()
    if as_json:
        output.print_json(models)
    if target is not None:
        _write_models(models, target)
    elif models and not as_json:
        output.sparse_table(
            ("model", "version", "train", "test", "metrics", "recorded", "message"),
            (
                (*_brief(m), output.clipped(_metrics(m), 50), output.moment(m.time), m.message)
                for m in models
            ),
        )
    elif not as_json:
        output.note("There are no models yet. `lineage model add NAME` records one.")


@command.command("show")
@click.argument("name", type=values.MODEL)
@options.common
def show(name: str, as_json: bool) -> None:
    """Describe one model.

    \b
      lineage model show baseline
    """
    model = options.repository().model(name)
    if as_json:
        output.print_json(model)
    else:
        _print_model(model)


@command.command("impact")
@click.argument("name", type=values.MODEL)
@options.at
@options.output
@options.limit
@options.common
def impact(name: str, at: str, target: str | None, limit: int | None, as_json: bool) -> None:
    """See which of a model's rows were since relabelled, edited, removed, erased or leaked.

    \b
      lineage model impact baseline -o changed.csv
    """
    files.check_target(target, as_json)
    found = options.repository().impact(name, at=at)
    if as_json:
        output.print_json(found)
    elif target != "-":
        _print_impact(found, _SHOWN if limit is None else limit)
    if target is not None:
        files.write_rows([found.changes], target)


def _brief(model: Model) -> tuple[str, str, int, int]:
    return model.name, model.version, model.train_rows, model.test_rows


def _metrics(model: Model) -> str:
    return ", ".join(f"{name} {value:.4g}" for name, value in model.metrics.items())


def _write_models(models: list[Model], target: str) -> None:
    import polars as pl

    names = ("name", "version", "dataset_hash", "task", "train_rows", "test_rows", "time", "author")
    columns: dict[str, list[Any]] = {name: [getattr(m, name) for m in models] for name in names}
    columns["code"] = [m.code and m.code.revision for m in models]
    columns["artifact_sha256"] = [m.artifact and m.artifact.sha256 for m in models]
    for metric in dict.fromkeys(name for model in models for name in model.metrics):
        columns[f"metrics.{metric}"] = [model.metrics.get(metric) for model in models]
    for param in dict.fromkeys(name for model in models for name in model.params):
        columns[f"params.{param}"] = [model.params_in_words.get(param) for model in models]
    files.write_rows([pl.DataFrame(columns)], target)


def _print_model(model: Model, done: str = "") -> None:
    code, artifact = model.code, model.artifact
    both = f", {model.overlap:,} in both" if model.overlap else ""
    output.line(f"{done}{model.name} on {model.version} ({model.commit[:12]})", bold=True)
    facts = {
        "message": model.message,
        "dataset": model.dataset_hash,
        "task": model.task,
        "rows": f"{model.train_rows:,} training, {model.test_rows:,} test{both}",
        "metrics": _metrics(model),
        "params": ", ".join(f"{name}={value}" for name, value in model.params_in_words.items()),
        "code": code and code.revision + (" with uncommitted changes" if code.dirty else ""),
        "artifact": artifact
        and f"{artifact.name}, {counted(artifact.bytes, 'byte')}, SHA-256 {artifact.sha256}",
        "recorded": not done and f"{output.moment(model.time)} by {model.author}",
    }
    for name, fact in facts.items():
        if fact:
            output.line(f"{name:<9} {fact}")


def _print_impact(found: Impact, limit: int) -> None:
    train, test = found.train, found.test
    output.line(
        f"{found.model}, from {found.version} to {found.at}: {train.affected:,} of "
        f"{train.rows:,} training rows and {test.affected:,} of {test.rows:,} test rows affected",
        bold=True,
    )
    if found.causes:
        output.line()
        totals = zip(vars(train).items(), astuple(test), strict=True)
        output.table(
            ("change", "train", "test"),
            ((name.replace("_", " "), one, other) for (name, one), other in list(totals)[2:]),
        )
        output.line()
        output.sparse_table(
            ("change", "guideline", "by", "train", "test"), map(astuple, found.causes[:limit])
        )
        output.more(len(found.causes) - limit)
        shown = found.changes.head(limit).drop("column", "corpus_id")
        output.line()
        output.sparse_table(
            shown.columns, ([output.clipped(cell, 40) for cell in row] for row in shown.rows())
        )
        output.more(found.changes.height - limit)
    if not found.checks:
        output.line()
        output.line("No leak check is on record; `lineage leak --record` adds one.")
