"""The classes that a task has in a version."""

from lineage.history.query.memo import Memo
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Task
from lineage.model.kinds.base import classes_in_order, kind_of
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

_known = Memo[tuple[str, ...]](1_000_000, lambda names: len(names) + 10)


def classes_of(catalog: Catalog, commit: Commit, task: Task) -> list[str]:
    def read() -> tuple[str, ...]:
        labels = Timeline.at(catalog, commit).labels(task.name, columns=["label"])["label"]
        return tuple(classes_in_order(labels, task))

    if not kind_of(task).names_classes:
        return []
    return list(_known.get(catalog, (commit.id, task), read))
