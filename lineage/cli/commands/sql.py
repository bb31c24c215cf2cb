from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lineage.cli import files, options, output, values
from lineage.errors import counted

if TYPE_CHECKING:
    from collections.abc import Iterable

    import polars as pl

    from lineage.history.sql.query import View

_LINES_SHOWN = 100


@click.command("sql")
@click.argument("query", type=values.FILE, required=False)
@click.option("-f", "--file", type=values.FILE, help="Read the query from a file.")
@click.option("--schema", is_flag=True, help="List the views, table functions and their columns.")
@options.at
@options.limit
@options.output
@options.common
def command(
    query: str | None,
    file: str | None,
    schema: bool,
    at: str,
    limit: int | None,
    target: str | None,
    as_json: bool,
) -> None:
    """Query the store in DuckDB's SQL. A query cannot change it, or read other files.

    QUERY is the text itself, a .sql file, or - for standard input.

    \b
      lineage sql "SELECT label, count(*) FROM dataset GROUP BY label"
      lineage sql --schema
    """
    from lineage.formats.json.writer import json_rows
    from lineage.history.sql import query as queries

    files.check_target(target, as_json)
    repository = options.repository()
    if schema:
        views = repository.schema(at=at)
        output.print_json(views) if as_json else _print_schema(views)
        return
    text = _query_text(query, file)
    with repository.connect(at=at) as connection:
        batches = queries.run(connection, text, keeps_json=as_json or target is not None)
        if target is not None and not as_json:
            files.write_rows(batches, target)
            return
        most = _LINES_SHOWN if limit is None and not as_json else limit
        rows, count = _first_rows(batches, most if target is None else None)
    if target is not None:
        files.write_rows([rows], target)
    if as_json:
        output.print_json(json_rows(rows[:limit]))
        return
    output.table(rows.columns, rows.iter_rows())
    if rows.height < count:
        output.line(
            f"and {counted(count - rows.height, 'more row')}: see them with --limit N or -o FILE"
        )


def _first_rows(batches: Iterable[pl.DataFrame], most: int | None) -> tuple[pl.DataFrame, int]:
    """And how many there are in all."""
    import polars as pl

    kept, count = [], 0
    for batch in batches:
        if most is None or count <= most:
            kept.append(batch)
        count += batch.height
    return pl.concat(kept)[:most], count


def _query_text(query: str | None, file: str | None) -> str:
    from lineage.formats.files.source import Source

    if query is not None and file is not None:
        raise click.UsageError("Give either a QUERY or --file.")
    if query is None and file is None and sys.stdin.isatty():
        raise click.UsageError("Give a QUERY, or --schema to see what there is to ask.")
    is_path = query is not None and query.lower().endswith(".sql") and len(query) < 255
    if (
        query is not None
        and query != "-"
        and not (is_path and (Path(query).is_file() or " " not in query))
    ):
        return query
    with Source(file or query or "-").text() as text:
        return text.read()


def _print_schema(views: list[View]) -> None:
    for view in views:
        output.line(f"{view.name}: {view.about}", bold=True)
        output.line("    " + ", ".join(f"{name} {kind}" for name, kind in view.columns.items()))
