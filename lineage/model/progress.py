"""How long work reports its progress, without knowing who listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]

listener: ContextVar[Listener | None] = ContextVar("progress listener", default=None)


@contextmanager
def unreported() -> Iterator[None]:
    """For many short pieces of work, whose own steps would hide how far the whole has come."""
    token = listener.set(None)
    try:
        yield
    finally:
        listener.reset(token)


@contextmanager
def step(title: str, total: int | None = None) -> Iterator[Advance]:
    """A step of `total` units; the function it yields says how many more are done."""
    listen = listener.get()
    if listen is None:
        yield lambda _: None
    else:
        with listen(title, total) as advance:
            yield advance
