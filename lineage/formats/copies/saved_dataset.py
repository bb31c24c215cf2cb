"""Copying a folder from Hugging Face's `save_to_disk`, less some of its rows."""

import json
import os
import shutil
from collections.abc import Collection
from pathlib import Path

import pyarrow
from xxhash import xxh3_64_hexdigest

from lineage.formats.copies.arrow import Sifter
from lineage.formats.files.targets import replacing
from lineage.formats.huggingface.reader import shards_of

_INDEX, _STATE, _INFO = "dataset_dict.json", "state.json", "dataset_info.json"


def is_saved_dataset(folder: Path) -> bool:
    return (folder / _STATE).exists() or (folder / _INDEX).exists()


def copy_saved_dataset(folder: Path, lines: Collection[int], target: Path) -> None:
    """The files that make it a dataset come last, so that an unfinished copy cannot be loaded."""
    paths, sifter = [shard.path.relative_to(folder) for shard in shards_of(folder)], Sifter(lines)
    splits = list(dict.fromkeys(path.parent for path in paths))
    for marker in (Path(_INDEX), *(split / _STATE for split in splits)):
        (target / marker).unlink(missing_ok=True)
    for path in paths:
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        with (folder / path).open("rb") as whole, replacing(target / path) as file:
            batches = pyarrow.ipc.open_stream(whole)
            with pyarrow.ipc.new_stream(file, batches.schema) as writer:
                for batch in batches:
                    writer.write_table(sifter.kept(batch).combine_chunks())
            file.flush()
            os.fsync(file.fileno())
    for split in splits:
        shutil.copyfile(folder / split / _INFO, target / split / _INFO)
        state = json.loads((folder / split / _STATE).read_bytes())
        # The library reuses what it has computed from a dataset of the same fingerprint.
        state["_fingerprint"] = xxh3_64_hexdigest(repr([state, sorted(lines)]).encode())
        with replacing(target / split / _STATE) as file:
            file.write(json.dumps(state, indent=2).encode())
    if (folder / _INDEX).exists():
        with replacing(target / _INDEX) as file:
            file.write((folder / _INDEX).read_bytes())
