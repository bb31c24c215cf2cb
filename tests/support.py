import json
import os
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

ROOT = Path(__file__).resolve().parent.parent
SCHEMAS = ROOT / "schemas" / "v1"
REAL_DATA = Path(os.environ.get("LINEAGE_TEST_DATA", ROOT.parent / "shared" / "data"))


def needs(tool, is_there):
    """Skip a test that lacks a tool or the public data, unless LINEAGE_TEST_NEEDS names it."""
    if not is_there:
        is_promised = tool in os.environ.get("LINEAGE_TEST_NEEDS", "").split()
        (pytest.fail if is_promised else pytest.skip)(f"no {tool}: see docs/development.md")


def check_schema(value, name):
    def retrieve(uri):
        return Resource.from_contents(
            json.loads((SCHEMAS / uri.removeprefix("file:///")).read_text())
        )

    Draft202012Validator(
        {"$ref": f"file:///{name}"}, registry=Registry(retrieve=retrieve)
    ).validate(value)


def files_in(folder):
    """Everything under a folder, to show that it has not changed, but a store's notes to git."""
    paths = (path for path in Path(folder).rglob("*") if not path.match(".lineage/.git*"))
    return {path: path.read_bytes() for path in paths if path.is_file()}
