"""Other tools' leak checks. Each prints the ids of the documents that it flags.

    python leak_tools.py decon|datatrove|13-grams FOLDER

FOLDER has rows.jsonl and corpus/corpus.jsonl, each with `id` and `text`. This file runs in the
peers' environment, and imports nothing of ours.
"""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path


def records(path: Path) -> Iterator[dict]:
    with path.open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def decon(folder: Path, scratch: Path) -> list[str]:
    """With its default settings."""
    import decon

    (scratch / "evals").mkdir()
    with (scratch / "evals" / "rows.jsonl").open("w") as file:
        for number, row in enumerate(records(folder / "rows.jsonl")):
            known = {"eval_key": "rows", "eval_instance_index": number, "split": "test"}
            known |= {"doc_id": number + 1, "fingerprint": str(number)}
            print(json.dumps(known | {"question": row["text"]}), file=file)
    config = decon.Config(str(folder / "corpus"), str(scratch / "evals"), str(scratch / "report"))
    reports = Path(decon.detect(config)).rglob("*.jsonl")
    lines = {found["training_line"] for path in reports for found in records(path)}
    documents = records(folder / "corpus" / "corpus.jsonl")
    return [document["id"] for line, document in enumerate(documents) if line in lines]


def datatrove(folder: Path, scratch: Path) -> list[str]:
    """Its filter, on its default 12-grams. Its indexer's `run` needs lighteval, so is done here."""
    import numpy as np
    from datatrove.pipeline.decont import NGramsDecontFilter, NGramsDecontIndexer
    from datatrove.pipeline.readers import JsonlReader

    NGramsDecontIndexer._requires_dependencies = []
    indexer = NGramsDecontIndexer(str(scratch))
    rows = records(folder / "rows.jsonl")
    hashes = {each for row in rows for each in indexer.compute_hashes(row["text"])}
    np.array(list(hashes), indexer.config.hash_config.np_descr).tofile(scratch / "a.index.hashes")
    step = NGramsDecontFilter(str(scratch))
    documents = JsonlReader(str(folder / "corpus"))()
    return [document.id for document in documents if step.filter(document) is not True]


def thirteen_grams(folder: Path, scratch: Path) -> list[str]:
    """GPT-3's rule: any 13 words in a row, in lower case and without punctuation."""

    def grams(text: str) -> Iterator[tuple[str, ...]]:
        words = re.sub(r"[^\w\s]", "", text.lower()).split()
        return zip(*(words[start:] for start in range(13)), strict=False)

    known = {gram for row in records(folder / "rows.jsonl") for gram in grams(row["text"])}
    documents = records(folder / "corpus" / "corpus.jsonl")
    return [each["id"] for each in documents if not known.isdisjoint(grams(each["text"]))]


TOOLS = {"decon": decon, "datatrove": datatrove, "13-grams": thirteen_grams}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        flagged = TOOLS[sys.argv[1]](Path(sys.argv[2]), Path(name))
    print("\n" + json.dumps(flagged))
