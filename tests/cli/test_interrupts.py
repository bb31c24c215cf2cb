"""Ctrl-C, sent to a real process whose work would never end."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs signals")
# `gc` does the given work, with a temporary folder and a half-written file in hand.
PROGRAM = """
import signal, tempfile, threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
signal.signal(signal.SIGINT, signal.default_int_handler)
from lineage.cli import main
from lineage.cli.commands.gc import command
from lineage.formats.files.targets import replacing

def ready():
    print("ready", flush=True)

def sleeping():
    ready()
    threading.Event().wait()

def on_a_thread():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(sleeping).result()

def in_a_library():
    import hashlib
    ready()
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1, 6400)

def disguised():
    try:
        sleeping()
    except KeyboardInterrupt:
        raise RuntimeError("Query interrupted") from None

def after_polars():
    import polars
    polars.LazyFrame({"a": [1]}).collect()
    in_a_library()

def callback(**_):
    with tempfile.TemporaryDirectory(dir="."), replacing(Path("out.csv")):
        WORK()

command.callback = callback
main.run()
"""


@pytest.mark.parametrize(
    "work", ["sleeping", "on_a_thread", "in_a_library", "disguised", "after_polars"]
)
def test_ctrl_c_ends_a_command_and_leaves_nothing(work):
    with subprocess.Popen(
        [sys.executable, "-c", PROGRAM.replace("WORK", work), "gc"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        text=True,
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            process.send_signal(signal.SIGINT)
            _, said = process.communicate(timeout=120)
        finally:
            process.kill()
    assert (process.returncode, said) == (130, "Interrupted.\n")
    assert not list(Path().iterdir())
