import io
import random

from rich.console import Console
from rich.text import Text

from lineage.cli import tables


def test_a_table_that_fits_looks_as_rich_would_lay_it_out():
    rng = random.Random(0)
    words = ["", "7", "2345", "日本語", "two words", " led", "one\nand another", "[bold]"]
    for _ in range(30):
        numeric = rng.choices([True, False], k=rng.randint(1, 4))
        header = [Text(rng.choice(["n", "名前", "a long name"])) for _ in numeric]
        rows = [
            [Text(rng.choice(words[:3] if is_number else words)) for is_number in numeric]
            for _ in range(rng.randint(0, 4))
        ]
        console = Console(file=io.StringIO(), width=200)
        console.print(tables._wrapped(header, rows, [99] * len(header), numeric))
        drawn = tables.drawn(header, rows, numeric), console.file.getvalue()
        ours, theirs = ([line.rstrip() for line in each.splitlines()] for each in drawn)
        assert ours == theirs
