"""Masking the names of classes, since written answers are sometimes stored as classes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from lineage.errors import counted, quoted
from lineage.formats.tools.task_files import Dataset
from lineage.history.commit.labels.stored_labels import StoredLabels
from lineage.history.read.timeline import Timeline
from lineage.history.records.masked_cells import cells_with
from lineage.model.columns import Column, Task, column_key
from lineage.model.kinds.base import class_names, kind_of, with_names
from lineage.release.pii.cells import find_in
from lineage.release.pii.finder import Finder
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


@dataclass(frozen=True)
class MaskedClasses:
    """The masked `names` of a task's classes. `marks` has each mask's name, start, end and kind."""

    task: Task
    names: Mapping[str, str]
    marks: pl.DataFrame

    def masked(self, labels: pl.Series) -> pl.Series:
        return with_names(labels.cast(pl.String), self.task, self.names)

    def found_in(self, labels: pl.Series) -> pl.DataFrame:
        """The marks of the classes that these labels name, with each label's `index`."""
        given = labels.cast(pl.String).to_frame("label").with_row_index()
        given = given.filter(pl.col("label").ne_missing(self.task.abstain)).drop_nulls()
        named = given.select("index", name=class_names(given["label"], self.task))
        return named.explode("name").join(self.marks, on="name")

    def listed(self, classes: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.names.get(name, name) for name in classes))

    def described(self, dataset: Dataset) -> Dataset:
        """Labelling tools and Hugging Face folders are told every class."""
        name = self.task.name
        return replace(
            dataset,
            tasks=[
                replace(task, labels=self.listed(task.labels)) if task.name == name else task
                for task in dataset.tasks
            ],
            choices={**dataset.choices, name: self.listed(dataset.choices[name])},
        )

    @property
    def warning(self) -> str:
        are_alike = len(set(self.names.values())) < len(self.names)
        return (
            f"Masked personal details in {counted(len(self.names), 'class name')} of the task "
            f"{quoted(self.task.name)}{', so that some read alike' * are_alike}. "
            "Codes such as 2.7.11.1 stay if they are declared, with `lineage init --labels`."
        )


def masked_classes(
    catalog: Catalog, commit: Commit, columns: Sequence[Column], finder: Finder
) -> Iterator[MaskedClasses]:
    """For each of these columns that has a class with a personal detail."""
    tasks = {task.name: task for task in (*catalog.awaiting_labels(commit), *commit.body.tasks)}
    for task in (tasks[column.name] for column in columns if column.role == "label"):
        if not kind_of(task).names_classes or kind_of(task).marks_text:
            continue
        now = catalog.tasks.get(column_key(task.name), task)
        stored = StoredLabels(Timeline.at(catalog, commit), task).classes["name"]
        names = pl.concat([stored, pl.Series("name", now.labels, pl.String)]).unique()
        # Whoever declared such classes meant codes, which only look like numbers or addresses.
        declared = () if now.open_labels else now.labels
        names = names.filter(~(names.is_in(list(declared)) & names.str.contains(r"^[0-9.-]+$")))
        if (found := find_in(names, True, finder)).height:
            masked = {cell.original: cell.masked for cell in cells_with(found, names).values()}
            marks = found.select("start", "end", "kind", name=names[found["index"]])
            yield MaskedClasses(task, masked, marks)
