"""Targets that need a store: commits, predictions, version names and manifests."""

import hashlib
import json
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import lineage
from fuzz.exports import TEXT
from fuzz.files import saved
from fuzz.values import text_of
from lineage.store import manifests
from lineage.store.store import Store
from lineage.sync.record_checks import check_records

NAMES = ("v1", "HEAD~1", "main:v2", "first~0", "side")
PROBABILITIES = ("id,p_neg,p_pos\nr1,0.9,0.1\nr2,.2,8e-1\n", "id;neg;pos\nr1;0,5;50%\nr2;0;1\n")
PREDICTIONS = (*PROBABILITIES, "id,fold,prediction\nr1,0,neg\nr2,1,pos\n", "id,score\nr1,0\nr2,3\n")


@cache
def store_in(folder: Path) -> lineage.Repository:
    """Two versions, and records of several kinds. Targets leave it as it is."""
    repo = lineage.open(folder / "store")
    repo.init(labels=["neg", "pos"])
    repo.commit(pl.DataFrame({"id": ["r1", "r2"], "text": [TEXT, "Fine"], "label": "pos"}))
    repo.tag("first")
    repo.branch("side")
    repo.alias({"ann2": "ann1"})
    repo.commit(pl.DataFrame({"id": "r1", "label": "neg"}), annotator="ann1", guideline="g1")
    return repo


def commit(data: bytes, folder: Path) -> None:
    """What the store's task refuses is tried on a new one, which can be of any kind."""
    repo, path = store_in(folder), saved(data, folder, "ann1")
    try:
        repo.commit(path, dry_run=True)
    except lineage.InputError:
        repo.commit(path, task="other", dry_run=True)


def probabilities(data: bytes, folder: Path) -> None:
    store_in(folder).audit(saved(data, folder, "a.csv"))


def predictions(data: bytes, folder: Path) -> None:
    store_in(folder).evaluate(saved(data, folder, "a.csv"), resamples=0)


def version_name(data: bytes, folder: Path) -> None:
    """A name that a new tag may take stands for no version yet."""
    repo, name = store_in(folder), text_of(data)
    with suppress(lineage.LineageError):
        repo.branch(name, dry_run=True)
    with suppress(lineage.LineageError):
        repo.tag(name, dry_run=True)
        assert name == "first" or Store(repo.path).catalog().find(name) is None
    repo.log(at=name)


def writes() -> list[bytes]:
    """The store's manifests as one JSON list."""
    with TemporaryDirectory() as folder:
        paths = sorted((store_in(Path(folder)).path / manifests.FOLDER).iterdir())
        return [json.dumps([json.loads(path.read_bytes()) for path in paths]).encode()]


def manifest(data: bytes, folder: Path) -> None:
    """`verify` reports on any manifests, and those that a pull would take in can be read."""
    root = folder / "forged" / ".lineage"
    shutil.rmtree(root, ignore_errors=True)
    (root / manifests.FOLDER).mkdir(parents=True)
    for number, content in enumerate(_resealed(data), 1):
        (root / manifests.path_of(number)).write_bytes(content)
    repo = lineage.open(root.parent)
    repo.verify()
    check_records(Store(root).catalog())
    repo.log(), repo.tags(), repo.branches(), repo.aliases(), repo.guidelines(), repo.tasks()


def _resealed(data: bytes) -> list[bytes]:
    """Each manifest with the ids and seals that its content now needs, or else the bare input."""
    sealed, renamed, previous = [], {}, None
    try:
        for content in json.loads(data):
            for index in range(len(content["records"])):
                record = _with_ids(content["records"][index], renamed)
                old = record.pop("id")
                canonical = json.dumps(record, sort_keys=True, separators=(",", ":"))
                renamed[old] = hashlib.sha256(canonical.encode()).hexdigest()
                content["records"][index] = record | {"id": renamed[old]}
            content = _with_ids(content, renamed) | {"previous": previous}
            del content["sha256"]
            rest = json.dumps(content)[1:].encode()
            previous = hashlib.sha256(rest).hexdigest()
            sealed.append(b'{"sha256": "%s",\n%s' % (previous.encode(), rest))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return [data]
    return sealed


def _with_ids(value: dict[str, object], renamed: dict[str, str]) -> dict[str, object]:
    text = json.dumps(value)
    for old, new in renamed.items():
        text = text.replace(json.dumps(old), json.dumps(new))
    return json.loads(text)
