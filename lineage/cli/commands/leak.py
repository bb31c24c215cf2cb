from typing import Any

import click

from lineage.cli import files, matches, options, output, searching, values
from lineage.cli.leak_actions import Actions, acting
from lineage.formats.options import OPTIONS


@click.command("leak")
@options.source
@click.option(
    "--against",
    type=values.CORPUS,
    multiple=True,
    required=True,
    help="A file, folder, quoted glob, version or other store. Repeat it for several.",
)
@click.option("--contained", is_flag=True, help="Also find rows inside longer documents.")
@searching.by_meaning
@click.option("--bring", metavar="COLUMN", multiple=True, help="Copy a corpus column to the pairs.")
@searching.settings
@options.corpus_reading
@acting
@options.common
def command(
    source: str | None,
    at: str,
    fail_above: float | None,
    limit: int | None,
    target: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Find the rows that also stand in an outside corpus, edited or not.

    The distance is the share of characters that differ. No store is needed to check a file.
    -o takes a table's format, or .html for a report. It is written under --dry-run too, which
    holds back only --export-clean, --record and --remove.

    \b
      lineage leak --against corpus.csv --fail-above 0
      lineage leak test.csv --against 'dump/*.jsonl.gz' -o report.html
    """
    files.check_target(target, as_json, html=True)
    semantic = searching.take_semantic(given)
    source = source if at == "HEAD" else options.one_version(source, at)
    actions = Actions.take(given, source)
    files.refuse_overwriting([target, actions.export_clean], [source, *given["against"]])
    repository, arguments = options.repository(), options.stated(given)
    report = repository.leak(options.one_version(source, at), semantic=semantic, **arguments)

    output.warnings(report.warnings)
    quiet = as_json or target == "-"
    if not quiet:
        corpora = [corpus.name for corpus in report.corpora]
        matches.print_summary(report, f"match {corpora[0] if len(corpora) == 1 else 'a corpus'}")
        if len(corpora) > 1:
            output.line()
            lines = ((each.name, each.rows, each.matched_rows) for each in report.corpora)
            output.table(("corpus", "records", "rows matched"), lines)
        if target is None:
            matches.print_pairs(report, ("corpus_id", "corpus_label"), limit)
    if target is not None and files.is_html(target):
        from lineage.reports.leak import leak_page

        files.write_document(leak_page(report, limit), target, "the report")
    elif target not in (None, "-"):
        files.write_rows([report.pairs], str(target))
    if actions.dry_run and target not in (None, "-"):
        output.note("-o is written in a dry run too, so that you can read the pairs before acting.")
    reading = {name: arguments.get(name) for name in OPTIONS}
    done = actions.run(repository, report, options.stated(reading), quiet)
    if target == "-":  # last, because rows are not held back until the writes are done
        files.write_rows([report.pairs], target)
    if as_json:
        output.print_json(matches.as_json(report, limit) | done)
    matches.exit_if_above(report, fail_above)
