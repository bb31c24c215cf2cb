"""Progress on stderr: a bar on a terminal, and elsewhere a line now and then."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lineage.cli import output
from lineage.model import progress

_QUIET_SECONDS = 0.7
_LOG_SECONDS = 10


@dataclass
class _Step:
    title: str
    total: int | None
    done: int = 0

    def advance(self, units: int) -> None:
        self.done += units

    def amount(self) -> str:
        if self.total:
            return f"{min(self.done / self.total, 1):.0%}"
        return f"{self.done:,}" if self.done else ""


@contextmanager
def shown() -> Iterator[None]:
    steps: list[_Step] = []

    @contextmanager
    def listen(title: str, total: int | None) -> Iterator[progress.Advance]:
        step, finished = _Step(output.safe(title), total), threading.Event()
        show = _draw if sys.stderr.isatty() else _log
        # Only the outermost step has a thread, which shows whichever is innermost.
        watcher = (
            None if steps else threading.Thread(target=show, args=(steps, finished), daemon=True)
        )
        steps.append(step)
        if watcher:
            watcher.start()
        try:
            yield step.advance
        finally:
            finished.set()
            if watcher:
                watcher.join()
            steps.remove(step)

    token = progress.listener.set(listen)
    try:
        yield
    finally:
        progress.listener.reset(token)


def _log(steps: list[_Step], finished: threading.Event) -> None:
    while not finished.wait(_LOG_SECONDS):
        output.note(f"{steps[-1].title}... {steps[-1].amount()}")


def _draw(steps: list[_Step], finished: threading.Event) -> None:
    if finished.wait(_QUIET_SECONDS):
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[amount]}"),
        TimeElapsedColumn(),
    )
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        drawn, task = None, None
        while not finished.wait(0.1):
            step = steps[-1]
            if task is None or step is not drawn:
                if task is not None:
                    bar.remove_task(task)
                drawn, task = step, bar.add_task(step.title, total=step.total, amount="")
            bar.update(task, completed=step.done, amount=step.amount())
