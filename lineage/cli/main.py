"""The `lineage` command, and the one place where errors become messages and exit codes."""

from __future__ import annotations

import atexit
import gc
import importlib
import io
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from lineage.cli import interrupt, options, output, progress
from lineage.cli.contents import COMMANDS, OTHER_NAMES, SECTIONS, example_of
from lineage.errors import ConflictError, LineageError, LockedError, UsageError
from lineage.formats.arrow.no_pandas import hide_pandas
from lineage.formats.files.memory import spare_address_space

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_EXIT_CODES = {UsageError: 2, LockedError: output.CHECK_FAILED, ConflictError: 4}
# click ends these itself: a broken pipe quietly, as a command in a pipeline should.
_LEFT_TO_CLICK = (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError)


class _Lineage(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            module = importlib.import_module(f"lineage.cli.commands.{cmd_name.replace('-', '_')}")
            command: click.Command = module.command
            return command
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None
        if meant := OTHER_NAMES.get(cmd_name):
            ctx.fail(f"No such command {cmd_name!r}. Did you mean {meant!r}?")
        raise click.NoSuchCommand(cmd_name, possibilities=COMMANDS, ctx=ctx)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        from click.shell_completion import CompletionItem

        names = (name for name in COMMANDS if name.startswith(incomplete))
        commands = [CompletionItem(name, help=COMMANDS[name].about) for name in names]
        return commands + click.Command.shell_complete(self, ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                for name, entry in commands.items():
                    example = click.style(example_of(name), dim=True)
                    formatter.write(f"  {name:12}{entry.about}\n{'':16}{example}\n")

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with output.held(), progress.shown(), interrupt.recognised():
                return super().invoke(ctx)
        except click.MissingParameter as error:
            if error.ctx is not None and error.ctx.parent is ctx:
                example = example_of(str(error.ctx.info_name))
                error.ctx.fail(f"{error.format_message()}\nFor example: {example}")
            raise
        except (*_LEFT_TO_CLICK, SystemExit):
            raise
        except KeyboardInterrupt:
            interrupt.report()
            ctx.exit(interrupt.EXIT_CODE)
        except LineageError as error:
            output.error(error.message, error.hint)
            ctx.exit(next((n for kind, n in _EXIT_CODES.items() if isinstance(error, kind)), 1))
        except MemoryError:
            output.error("there is not enough memory")
        except BaseException as error:  # a panic in polars is no Exception
            from lineage.formats.files.system_errors import explained, system_cause

            if refusal := system_cause(error):
                cause = explained(refusal)
            elif os.environ.get("LINEAGE_DEBUG"):
                raise
            else:
                cause = _cause_of(error, ctx.meta.get("lineage.store"))
            output.error(cause.message, cause.hint)
        raise click.exceptions.Exit(1)


def _cause_of(unexpected: BaseException, folder: str | None) -> LineageError:
    """A damaged table can make its reader fail in any way."""
    from lineage.store.integrity import check_files
    from lineage.store.manifests import damaged
    from lineage.store.store import Store

    with suppress(Exception):
        _, problems = check_files(Store.locate(folder))
        if problems:
            return damaged(problems[0].file, problems[0].problem)
    return LineageError(
        f"lineage failed unexpectedly ({type(unexpected).__name__}: {unexpected})",
        "This is a bug. Set LINEAGE_DEBUG=1 and run it again for details to report.",
    )


@click.group(
    cls=_Lineage,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="`lineage COMMAND --help` gives a command's options, and more examples.",
)
@options.store
@click.version_option(package_name="lineage-text", prog_name="lineage")
def lineage() -> None:
    """Version control for labelled text.

    \b
      lineage commit reviews.csv --guideline g1
      lineage commit round2.csv --guideline g2 --annotator ann1
      lineage diff v1 v2
    """


def run() -> None:
    interrupt.watch()
    spare_address_space()
    hide_pandas()
    if not os.environ.get("LINEAGE_DEBUG"):
        # After a failure, a library's half-made objects fail again as they are collected.
        sys.unraisablehook = lambda _: None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Spares the collection of every loaded object, just before the process ends anyway.
    atexit.register(gc.freeze)
    # The first objects are modules, which are never garbage. A short command makes few others.
    gc.set_threshold(200_000)
    gc.callbacks.append(lambda *_: gc.set_threshold(50_000))
    # On Windows click would expand * and ? in a query.
    lineage(prog_name="lineage", windows_expand_args=False)
