from pathlib import Path
from typing import Any

import click

from lineage.cli import files, leak_summary, matches, options, output, searching, values
from lineage.cli.leak_actions import Actions, acting
from lineage.formats.options import OPTIONS


@click.command("leak")
@click.argument("sources", metavar="[FILES|VERSION]", type=values.FILE_OR_VERSION, nargs=-1)
@click.option(
    "--against",
    type=values.CORPUS,
    multiple=True,
    required=True,
    help="A file, folder, quoted glob, version or other store. Repeat it for several.",
)
@click.option(
    "--contained/--no-contained",
    default=None,
    help="Look inside longer documents and rows, as by default, or compare whole texts only.",
)
@searching.by_meaning
@click.option("--bring", metavar="COLUMN", multiple=True, help="Copy a corpus column to the pairs.")
@searching.settings
@options.corpus_reading
@acting
@options.common
def command(
    sources: tuple[str, ...],
    at: str,
    fail_above: float | None,
    limit: int | None,
    target: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Find the rows that also stand in an outside corpus, edited or not.

    The rows are a version, or files, a folder or a glob, which need no store. The distance is the
    share of characters that differ. -o takes a table's format, or .html for a report. It is the
    only thing that is written under --dry-run.

    \b
      lineage leak --against corpus.csv --fail-above 0
      lineage leak test.csv --against 'dump/*.jsonl.gz' -o report.html
      lineage leak bench/ --against shards/ --clean-corpus clean/
    """
    files.check_target(target, as_json, html=True)
    semantic = searching.take_semantic(given)
    rows = [options.one_version(source, at) for source in sources] or [at]
    actions = Actions.take(given, sources)
    outputs = [target, actions.export_clean, given["accepted"]]
    files.refuse_overwriting(outputs, [*sources, *given["against"]])
    repository, arguments = options.repository(), options.stated(given)
    if actions.dry_run:
        arguments |= {"clean_corpus": None, "accept": False}
        if given["accept"] and not Path(given["accepted"] or ".").exists():
            del arguments["accepted"]
    report = repository.leak(rows, semantic=semantic, **arguments)
    # Only now are the files of a folder or a glob known.
    read = [each.name for each in report.benchmarks] + [each.name for each in report.files]
    files.refuse_overwriting([target, actions.export_clean], read)

    output.warnings(report.warnings)
    quiet = as_json or target == "-"
    if not quiet:
        leak_summary.print_findings(report)
        if target is None:
            sides = {"benchmark": report.benchmarks, "corpus": report.files}
            several = [name for name, each in sides.items() if len(each) > 1]
            matches.print_pairs(report, ("corpus_id", "corpus_label"), limit, several)
    if target is not None and files.is_html(target):
        from lineage.reports.leak import leak_page

        files.write_document(leak_page(report, limit), target, "the report")
    elif target not in (None, "-"):
        files.write_rows([report.pairs], str(target))
    if actions.dry_run and target not in (None, "-"):
        output.note("-o is written in a dry run too, so that you can read the pairs before acting.")
    leak_summary.note_writes(report, given, actions.dry_run)
    reading = {name: arguments.get(name) for name in OPTIONS}
    done = actions.run(repository, report, options.stated(reading), quiet)
    if target == "-":  # last, because rows are not held back until the writes are done
        files.write_rows([report.pairs], target)
    if as_json:
        output.print_json(matches.as_json(report, limit) | done)
    if fail_above is not None and (failures := report.failures(fail_above)):
        for reason in failures:
            output.note(f"Failed: {reason}")
        raise click.exceptions.Exit(output.CHECK_FAILED)
