"""Options that mean the same in every command that takes them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from lineage.cli import values
from lineage.formats.registry import FORMATS, format_names

if TYPE_CHECKING:
    from lineage.api.base import Base
    from lineage.repository import Repository

Part = TypeVar("Part", bound="Base")
F = TypeVar("F", bound=Callable[..., Any])


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _remember(ctx: click.Context, param: click.Parameter, value: str | None) -> None:
    if value is not None:
        ctx.meta[f"lineage.{param.name}"] = value


def repository() -> "Repository":
    """The store that --store names, before or after the command's name."""
    from lineage.repository import Repository

    return opened(Repository)


def opened(part: "type[Part]") -> "Part":
    """That store with only a part of the API, which is quicker to import."""
    meta = click.get_current_context().meta
    return part(meta.get("lineage.store"), author=meta.get("lineage.author"))


def comma_separated(
    ctx: click.Context, param: click.Parameter, value: str | tuple[str, ...] | None
) -> list[str]:
    text = ",".join(value) if isinstance(value, tuple) else value or ""
    return [name.strip() for name in text.split(",") if name.strip()]


def stated(given: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, so that the API's defaults hold for the others."""
    return {name: value for name, value in given.items() if value not in (None, (), [])}


store = click.option(
    "--store",
    type=values.FOLDER,
    expose_value=False,
    callback=_remember,
    help="The store's folder. Default: $LINEAGE_STORE, else .lineage here or above.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
common = together(as_json, store)
dry_run = click.option("--dry-run", is_flag=True, help="Say what would happen, and write nothing.")
writing = together(
    click.option("-m", "--message", metavar="TEXT", help="What this is for."),
    click.option(
        "--author",
        metavar="NAME",
        expose_value=False,
        callback=_remember,
        help="Who records this. Default: $LINEAGE_AUTHOR, else your login.",
    ),
    dry_run,
)
# For the commands that can make a version.
committing = together(
    writing,
    click.option("--override-lock", metavar="REASON", help="Change locked rows, for this reason."),
)
at = click.option("--at", type=values.VERSION, default="HEAD", help="The version. Default: HEAD.")
endpoint = click.option("--endpoint", metavar="URL", help="An S3 server other than AWS.")
task = click.option("--task", type=values.TASK, help="The task, where there are several.")
where = click.option("--where", metavar="SQL", help="Only the rows that meet this condition.")
output = click.option(
    "-o",
    "--output",
    "target",
    type=values.FILE,
    help="Write the rows to a file, or as CSV to - (stdout).",
)
document = click.option("-o", "--output", "target", type=values.FILE, help="Write it to a file.")
dataset_name = click.option(
    "--name", metavar="NAME", help="The dataset's name. Default: that of the store's folder."
)
source = click.argument(
    "source", metavar="[FILE|VERSION]", type=values.FILE_OR_VERSION, required=False
)
subgroups = click.option(
    "--by",
    type=values.COLUMN,
    multiple=True,
    callback=comma_separated,
    help="An attribute whose values are subgroups, or identity columns, as A,B,C.",
)
limit = click.option(
    "--limit", type=click.IntRange(0), metavar="N", help="Print at most this many lines."
)


def _column(name: str, about: str, multiple: bool = False) -> Callable[[F], F]:
    return click.option(f"--{name}", metavar="COLUMN", multiple=multiple, help=about)


WRITTEN_FORMATS = format_names(lambda f: f.write or f.write_dataset)
READ_FORMATS = sorted(FORMATS, key=lambda name: name not in WRITTEN_FORMATS)
file_format = together(
    click.option(
        "--format",
        type=values.one_of(*READ_FORMATS),
        help=f"{', '.join(READ_FORMATS)}. Default: what the file's name and fields tell.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook that has several."),
    click.option("--encoding", metavar="NAME", help="The text encoding. Default: utf-8."),
    click.option("--delimiter", metavar="CHAR", help="What parts the cells, such as ; or tab."),
    click.option("--quotes/--no-quotes", default=None, help="Whether quote marks wrap cells."),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether the first row names the columns. If not, they are 1, 2 and so on.",
    ),
)
id_column = _column("id", "The id column; several are joined.", multiple=True)
label_separator = click.option(
    "--label-separator", metavar="TEXT", help="What joins several labels, such as |."
)
text_and_label = together(
    _column("text", "A text column; repeat it for pairs.", multiple=True),
    _column("label", "A label column; repeat it for several tasks.", multiple=True),
)
# All the reading options but --id, which in `diff` has a second meaning.
reading_but_id = together(
    click.option(
        "--id-prefix", metavar="NAME", help="Read the id 0 as NAME|0, where a file's ids restart."
    ),
    text_and_label,
    task,
    _column("attribute", "Keep this column as an attribute, whatever its name.", multiple=True),
    _column("ignore", "Leave this column out.", multiple=True),
    _column("annotator-column", "Who gave each label."),
    _column("guideline-column", "The guideline of each label."),
    _column("reason-column", "The reason for each label."),
    _column("time-column", "When each label was given."),
    click.option(
        "--vote-columns",
        metavar="A,B,C",
        callback=comma_separated,
        help="Columns that each hold one annotator's votes.",
    ),
    label_separator,
    click.option(
        "--with-predictions",
        is_flag=True,
        default=None,
        help="Take a tool's predictions too, as a model's votes.",
    ),
    click.option("--day-first/--month-first", default=None, help="How to read 03/04/2025."),
    file_format,
)
reading = together(id_column, reading_but_id)


def one_version(named: str | None, at: str) -> str:
    """The version of a command that takes it as an argument or as --at."""
    if named is not None and at not in ("HEAD", named):
        raise click.UsageError("Give the version once: as the argument, or as --at.")
    return at if named is None else named
