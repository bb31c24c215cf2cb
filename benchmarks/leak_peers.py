"""`leak` beside decon, datatrove and a 13-gram baseline: recall, false alarms and CPU time.

    python3.12 -m venv peers && peers/bin/pip install -r benchmarks/peers/leak-requirements.txt
    python -m benchmarks.leak_peers ROWS.csv FILLER.csv... --python peers/bin/python

Documents are made of the `text` cells of the FILLER files. Each row is planted in one of its own:
as it is, or with 10% or 20% of its characters or of its words changed. Every tool runs with its
default settings, and is judged by the documents that it flags.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

import polars as pl

from benchmarks import measure
from benchmarks.peers import leak_tools

_DOCUMENT_CHARACTERS = 3_000
# What is changed, and how much of it.
_EDITS = {
    "Verbatim": ("", 0),
    "10% of letters": ("", 0.1),
    "20% of letters": ("", 0.2),
    "10% of words": (" ", 0.1),
    "20% of words": (" ", 0.2),
}


def edited(text: str, separator: str, share: float, chance: random.Random) -> str:
    """With that share of its parts replaced, dropped or given a new neighbour."""
    parts = text.split(separator) if separator else list(text)
    given = list(parts)
    for place in chance.sample(range(len(parts)), round(share * len(parts))):
        new = chance.choice([part for part in given if part != given[place]])
        parts[place] = chance.choice([new, "", new + separator + given[place]])
    return separator.join(filter(None, parts))


def write(rows: Path, fillers: list[Path], megabytes: float, folder: Path) -> dict[str, str]:
    """Gives the kind of edit in each document that holds a row, by its id."""
    own, *others = (
        pl.read_csv(p, infer_schema=False)["text"].drop_nulls() for p in [rows, *fillers]
    )
    filler, chance = pl.concat(others), random.Random(0)
    texts, each = filler.to_list(), round(_DOCUMENT_CHARACTERS / filler.str.len_chars().mean())
    count = round(megabytes * 1e6 / _DOCUMENT_CHARACTERS)
    documents, planted = [chance.choices(texts, k=each) for _ in range(count)], {}
    for number, host in enumerate(chance.sample(range(count), len(own))):
        planted[f"d{host}"] = kind = list(_EDITS)[number % len(_EDITS)]
        documents[host].insert(chance.randrange(each), edited(own[number], *_EDITS[kind], chance))
    (folder / "corpus").mkdir()
    corpus = {"id": [f"d{n}" for n in range(count)], "text": list(map(" ".join, documents))}
    pl.DataFrame(corpus).write_ndjson(folder / "corpus" / "corpus.jsonl")
    own.to_frame().with_row_index("id").write_ndjson(folder / "rows.jsonl")
    return planted


def flagged(tool: str, python: Path, folder: Path) -> tuple[set[str], measure.Run]:
    if tool != "lineage":
        run = measure.run([python, "-I", leak_tools.__file__, tool, folder])
        return set(json.loads(run.output.splitlines()[-1])), run
    words = "leak rows.jsonl --against corpus -o found.parquet"
    run = measure.run([*measure.LINEAGE, *words.split()], folder)
    return set(pl.read_parquet(folder / "found.parquet")["corpus_id"]), run


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("rows", type=Path)
    parser.add_argument("fillers", type=Path, nargs="+")
    parser.add_argument("--python", type=Path, required=True, help="of the peers' environment")
    parser.add_argument("--megabytes", type=float, default=30)
    parser.add_argument("--tools", nargs="+", default=["lineage", *leak_tools.TOOLS])
    given = parser.parse_args()
    print(f"| Tool | {' | '.join(_EDITS)} | False alarms | CPU seconds |")
    print("|---|" + "--:|" * (len(_EDITS) + 2))
    with tempfile.TemporaryDirectory() as name:
        planted = write(given.rows, given.fillers, given.megabytes, Path(name))
        for tool in given.tools:
            found, run = flagged(tool, given.python, Path(name))
            hits = ([id in found for id in planted if planted[id] == kind] for kind in _EDITS)
            recalls = " | ".join(f"{sum(each) / len(each):.1%}" for each in hits)
            alarms, seconds = len(found - planted.keys()), run.cpu_seconds
            print(f"| {tool} | {recalls} | {alarms:,} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
