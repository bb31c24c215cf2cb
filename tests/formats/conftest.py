import json

import pytest

import lineage
from lineage.formats.readers import open_table
from lineage.model.columns import LINE
from tests.support import files_in


@pytest.fixture
def cells(write):
    """cells("a.csv", content, **options) gives each record's line and cells, as they are read."""

    def cells(name, content=None, **options):
        table, _ = open_table(name if content is None else write(name, content), options)
        return [
            row for batch in table.batches() for row in batch.select(LINE, *table.columns).rows()
        ]

    return cells


@pytest.fixture
def refused(repo):
    """refused(data, **options) gives the message of a commit that must leave the store alone."""

    def refused(*data, **options):
        before = files_in(repo.path)
        with pytest.raises((lineage.InputError, lineage.UsageError)) as error:
            repo.commit(*data, **options)
        assert files_in(repo.path) == before
        return str(error.value)

    return refused


@pytest.fixture
def events(repo):
    """events("id, label") gives those columns of every label event, sorted."""

    def events(columns="id, annotator, label", where="true"):
        return repo.sql(f"SELECT {columns} FROM label_events WHERE {where} ORDER BY ALL").rows()

    return events


@pytest.fixture
def write_json(write):
    """A list of objects as JSON, or as JSON Lines unless the name ends in .json."""

    def write_json(name, objects):
        if name.endswith(".json"):
            return write(name, json.dumps(objects, indent=1))
        return write(name, "".join(json.dumps(each) + "\n" for each in objects))

    return write_json
