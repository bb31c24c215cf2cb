"""Ctrl-C. A command gets a moment to unwind, and is then ended, which a store always survives.

Python alone would wait for a library's call to return, and then for every working thread.
"""

import atexit
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

EXIT_CODE = 130
_UNWINDING_SECONDS = 0.4
_TIDYING_SECONDS = 0.3
_SHOW_CURSOR = "\x1b[?25h"

_pressed = threading.Event()
_unsaid = threading.Lock()


def watch() -> None:
    """For the whole life of the process."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return  # a job in the background ignores it
    with suppress(OSError):  # a sandbox may have no sockets
        ends = socket.socketpair()
        ends[1].setblocking(False)
        # A signal is written there at once, whatever the main thread is doing.
        signal.set_wakeup_fd(ends[1].fileno(), warn_on_full_buffer=False)
        threading.Thread(target=_end_after_signal, args=(ends,), daemon=True).start()
    signal.signal(signal.SIGINT, _raise)
    atexit.register(_end_if_reported)  # the first to be registered is the last to run


@contextmanager
def recognised() -> Iterator[None]:
    """Libraries turn an interruption into errors of their own."""
    try:
        yield
    except BaseException:
        if _pressed.is_set():
            raise KeyboardInterrupt from None
        raise


def report() -> None:
    if _unsaid.acquire(blocking=False):
        # A progress bar hides the cursor, and may not live to show it again.
        start = f"{_SHOW_CURSOR}\n" if sys.stderr.isatty() else ""
        sys.stderr.write(f"{start}Interrupted.\n")
        sys.stderr.flush()


def _raise(*_: object) -> None:
    _pressed.set()
    raise KeyboardInterrupt


def _end_if_reported() -> None:
    """A library's thread that still calls into Python would abort the interpreter's own ending."""
    if _unsaid.locked():
        with suppress(OSError, ValueError):
            sys.stdout.flush()
        os._exit(EXIT_CODE)


def _end_after_signal(ends: tuple[socket.socket, socket.socket]) -> None:
    while signal.SIGINT not in ends[0].recv(64):
        pass
    time.sleep(_UNWINDING_SECONDS)
    try:
        tidying = threading.Thread(target=_tidy, daemon=True)
        tidying.start()
        tidying.join(_TIDYING_SECONDS)
    finally:
        os._exit(EXIT_CODE)


def _tidy() -> None:
    report()
    atexit._run_exitfuncs()  # deletes temporary folders and half-written output
