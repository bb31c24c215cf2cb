import click

from lineage.cli import files, options, output
from lineage.formats.files.names import suffix_of

_SUFFIXES = {
    **dict.fromkeys((".mmd", ".mermaid", ".md", ".txt"), "mermaid"),
    **dict.fromkeys((".html", ".htm"), "html"),
    **dict.fromkeys((".jsonl", ".ndjson"), "openlineage"),
}


@click.command("graph")
@options.at
@options.document
@click.option(
    "--format",
    type=click.Choice(["mermaid", "html", "openlineage"], case_sensitive=False),
    help="Default: what the file's name tells (.mmd or .md, .html, .jsonl), else mermaid.",
)
@options.dataset_name
@options.common
def command(
    at: str, target: str | None, format: str | None, name: str | None, as_json: bool
) -> None:
    """Draw the lineage: source files, versions with their guidelines, models and checks.

    \b
      lineage graph
      lineage graph -o lineage.html
      lineage graph -o events.jsonl --format openlineage
    """
    from lineage.reports.graph import is_large_for_mermaid, render_graph

    suffix = suffix_of(target or "-")
    format = format or ("mermaid" if target in (None, "-") else _SUFFIXES.get(suffix))
    if format is None:
        raise click.UsageError(f"The name {target} does not tell the format. Pass --format.")
    graph = options.repository().graph(at=at, name=name)
    text = render_graph(graph, format)
    if format == "mermaid" and suffix == ".md":
        text = f"```mermaid\n{text}```\n"
    files.deliver(text, target, "the graph", graph if as_json else None)
    if format == "mermaid" and not as_json and is_large_for_mermaid(graph, text):
        output.note("This is more than Mermaid draws by default. -o FILE.html has no such limit.")
