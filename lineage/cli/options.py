"""Options that mean the same in every command that takes them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from lineage.cli import values
from lineage.formats.options import OPTIONS, TYPES, Names, Switch, flags, is_column_option, taken_by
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
    from lineage.cli.set_aside import warning_after

    ctx = click.get_current_context()
    found = part(ctx.meta.get("lineage.store"), author=ctx.meta.get("lineage.author"))
    if "lineage.opened" not in ctx.meta and ctx.info_name not in ("status", "verify"):
        ctx.meta["lineage.opened"] = ctx.with_resource(warning_after(found.path))
    return found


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
override_lock = click.option(
    "--override-lock", metavar="REASON", help="Change locked rows, for this reason."
)
# For the commands that can make a version.
committing = together(writing, override_lock)
at = click.option("--at", type=values.VERSION, default="HEAD", help="The version. Default: HEAD.")
endpoint = click.option("--endpoint", metavar="URL", help="An S3 server other than AWS.")
where = click.option("--where", metavar="SQL", help="Only the rows that meet this condition.")
ordinal = click.option("--ordinal", is_flag=True, help="The labels are the steps of a scale.")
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


WRITTEN_FORMATS = format_names(lambda f: f.write or f.write_dataset)
READ_FORMATS = sorted(FORMATS, key=lambda name: name not in WRITTEN_FORMATS)
_COMPLETED = {"task": values.TASK, "format": values.one_of(*READ_FORMATS)}


def _reading(name: str, prefix: str = "", **changes: Any) -> Callable[[Any], Any]:
    option = OPTIONS[name]
    about = f"{', '.join(READ_FORMATS)}. {option.help}" if name == "format" else option.help
    given: dict[str, Any] = {"metavar": option.value, "type": _COMPLETED.get(name)}
    if TYPES[name] == Switch:
        given = {"is_flag": True, "default": None}
    elif option.value == "A,B,C":
        given["callback"] = comma_separated
    elif TYPES[name] == Names:
        given["multiple"] = True
    given["help"] = about
    spelt = "/".join(f"--{prefix}{flag}" for flag in flags(name))
    return click.option(spelt, **given | changes)


def _of_corpus(name: str) -> Callable[[Any], Any]:
    about = f"As --{flags(name)[0]}{'' if TYPES[name] == Switch else ', for the corpus'}."
    about = f"The corpus's {name} column." if is_column_option(name) else about
    # A corpus has no tasks, and so only one label.
    return _reading(name, "corpus-", help=about, **({"multiple": False} if name == "label" else {}))


task = together(_reading("task"))
id_column = together(_reading("id"))
label_separator = together(_reading("label_separator"))
text_and_label = together(_reading("text"), _reading("label"))
file_format = together(*map(_reading, taken_by("any file")))
# All the reading options but --id, which in `diff` has a second meaning.
reading_but_id = together(*(_reading(name) for name in OPTIONS if name != "id"))
reading = together(id_column, reading_but_id)
corpus_reading = together(*map(_of_corpus, taken_by("corpus")))


def one_version(named: str | None, at: str) -> str:
    """The version of a command that takes it as an argument or as --at."""
    if named is not None and at not in ("HEAD", named):
        raise click.UsageError("Give the version once: as the argument, or as --at.")
    return at if named is None else named
