"""What a kind of task knows, with the defaults for a label that is only a string."""

from collections.abc import Mapping
from typing import Any, cast

import polars as pl

from lineage.errors import UsageError, quoted
from lineage.model.columns import Task
from lineage.model.kind_registry import KINDS, TaskKind, loaded
from lineage.model.labels import BadLabelError, are_abstentions
from lineage.model.ordering import in_order
from lineage.model.spellings import alike
from lineage.model.wording import Phrase, Texts, replaced


class Kind:
    """A kind states `plural`, and whatever else differs from these defaults."""

    plural: str  # what messages call its labels
    names_classes = False  # labels hold names of classes, which a task may list
    has_fixed_classes = False  # the kind itself names its classes
    marks_text = False  # labels are spans, whose offsets count in the row's text
    is_sequence = False  # labels put their classes in an order
    is_written = False  # labels are somebody's words, which erasure and masks must reach
    format = 1  # the first store format that can hold it
    is_numeric = False
    is_ordered = False
    compromises = False  # it has a `compromise`, for votes among which no label has a majority
    # Where a label is a JSON list, the type of its items in an export. `[]` is then an answer.
    item_type: pl.DataType | None = None
    # How far apart two labels are, as levels of Krippendorff's alpha, the best first.
    distances: tuple[str, ...] = ()
    # The classes that every task of the kind has.
    own_classes: tuple[str, ...] = ()
    # What an annotator's sheet says.
    how_to_answer = "Give each row one label."
    # What a Hugging Face card calls such a task.
    hub_category, hub_task = "other", ""

    @property
    def is_list(self) -> bool:
        return self.item_type is not None

    @property
    def classifies(self) -> bool:
        """Whether a label puts its whole row in classes: one, or a set of them."""
        return self.names_classes and not (self.marks_text or self.is_sequence)

    @property
    def is_one_class(self) -> bool:
        return self.classifies and not self.is_list

    @property
    def is_set(self) -> bool:
        return self.classifies and self.is_list

    @property
    def is_measurable(self) -> bool:
        """Whether statistics can read a label, as classes or as a number."""
        return self.classifies or self.marks_text or self.is_numeric

    @property
    def why_no_kappa(self) -> str | None:
        return None if self.classifies else f"{self.plural} are not classes"

    def is_shown_by(self, cells: pl.Series) -> bool:
        """Whether a task that was given no kind has this one, to judge by its first cells."""
        return False

    def parse(self, cell: str, task: Task) -> Any:
        """What a cell says, or a `BadLabelError`. Unless `spelled` differs, that is stored."""
        return cell

    def spelled(self, cells: pl.Series, task: Task) -> pl.Series:
        """Distinct cells, each in the one spelling in which its label is stored."""
        return pl.Series([self.parse(cell, task) for cell in cells], dtype=pl.String)

    def are_readable(self, cells: pl.Series, task: Task) -> pl.Series:
        """Which of these `spelled` would take, if the task declared no labels."""

        def is_readable(cell: str) -> bool:
            try:
                self.parse(cell, task)
            except BadLabelError:
                return False
            return True

        return pl.Series(map(is_readable, cells), dtype=pl.Boolean)

    def combined(self, votes: pl.DataFrame) -> pl.DataFrame | None:
        """The `label` that each `id`'s votes give, in its stored spelling; a row left out is tied.

        Without such a rule, the label with most votes wins.
        """
        return None

    def compromise(self, votes: pl.DataFrame, task: Task) -> pl.DataFrame:
        """The `label` of each `id`, or null, and whether it `is_level`, wholly or in part.

        Where over half the votes are alike it must be theirs. A row left out goes to most votes.
        """
        raise NotImplementedError

    def is_reordered(self, was: Task, now: Task) -> bool:
        """Whether a task, which is `now` of this kind, has its classes in a new order."""
        return False

    def class_names(self, label: pl.Expr) -> pl.Expr:
        """The list of the classes that a stored label names."""
        return pl.concat_list(label).list.head(int(self.names_classes))

    def renamed(self, cells: pl.Series, names: Mapping[str, str]) -> pl.Series:
        """Readable cells, with other names for their classes."""
        return self.spelled(cells, Task()).replace(dict(names))

    def in_words(self, label: str, texts: Texts) -> str:
        """A stored label as a person reads it. The row's `texts` are given if it `marks_text`."""
        return label

    def change_in_words(self, old: str, new: str, before: Texts, after: Texts) -> list[Phrase]:
        """A phrase for each difference between two stored labels, each with the row's texts then.

        Neither is missing or an abstention.
        """
        return [replaced(self.in_words(old, before), self.in_words(new, after))]

    def from_words(self, cell: str, task: Task, texts: Texts) -> str:
        """A review sheet's cell as `parse` takes it, where it is written as `in_words` does."""
        return cell

    def value_type(self, labels: pl.Series) -> pl.DataType | None:
        """The type that a version's `labels` have in an export, if they are stored as JSON."""
        return None if self.item_type is None else pl.List(self.item_type)

    def decoded(self, label: pl.Expr) -> pl.Expr:
        """A stored label as a value: a list, where it is one."""
        return label if self.item_type is None else label.str.json_decode(pl.List(self.item_type))


def kind_of(task: Task | TaskKind) -> Kind:
    return cast(Kind, loaded(task if isinstance(task, str) else task.kind))


def inferred_kind(cells: pl.Series) -> TaskKind:
    """The kind of an undeclared task. Cells that show no other are classes."""
    return next((name for name in reversed(KINDS) if kind_of(name).is_shown_by(cells)), "class")


def canonical_labels(labels: pl.Series, task: Task) -> pl.Series:
    distinct = labels.drop_nulls().unique(maintain_order=True)
    abstaining = are_abstentions(distinct, task)
    answers = distinct.filter(~abstaining)
    old = pl.concat([answers, distinct.filter(abstaining)])
    abstentions = pl.repeat(task.abstain, int(abstaining.sum()), dtype=pl.String, eager=True)
    new = pl.concat([kind_of(task).spelled(answers, task), abstentions])
    return labels if old.eq_missing(new).all() else labels.replace(old, new)


def class_names(labels: pl.Series, task: Task) -> pl.Series:
    """For each stored label, the list of the classes that it names."""
    return labels.to_frame("label").select(kind_of(task).class_names(pl.col("label"))).to_series()


def with_names(labels: pl.Series, task: Task, names: Mapping[str, str]) -> pl.Series:
    """Stored labels, with other names for their classes."""
    if not names:
        return labels
    kind, old = kind_of(task), labels.filter(labels.ne_missing(task.abstain)).drop_nulls().unique()
    if kind.is_one_class:
        return labels.replace(dict(names))
    old = old.filter(class_names(old, task).list.eval(pl.element().is_in(list(names))).list.any())
    if old.is_empty():
        return labels
    # A merge makes some labels alike, and `spelled` takes each only once.
    renamed = kind.renamed(old, names)
    distinct = renamed.unique()
    return labels.replace(old, renamed.replace(distinct, kind.spelled(distinct, Task())))


def cells_renamed(cells: pl.Series, task: Task, names: Mapping[str, str]) -> pl.Series:
    """A file's cells, with other names for the classes that they spell in any way.

    A cell that names none of them, or that cannot be read, stays as it is.
    """
    if not names or not (kind := kind_of(task)).names_classes:
        return cells
    free, old = Task(task.name, task.kind), cells.drop_nulls().unique()
    old = old.filter(~are_abstentions(old, task))
    old = old.filter(kind.are_readable(old, free))
    given = old.to_frame("cell").with_columns(name=class_names(kind.spelled(old, free), task))
    given = given.explode("name").drop_nulls()
    # Another spelling of a class that is still there is that class.
    kept = set(alike([name for name in (*task.labels, *names.values()) if name not in names]))
    spelt = dict(zip(alike(list(names)), names.values(), strict=True))
    found = given["name"].unique().to_list()
    meant = {
        name: names.get(name) or spelt[key]
        for name, key in zip(found, alike(found), strict=True)
        if name in names or (key in spelt and key not in kept)
    }
    old = given.filter(pl.col("name").is_in(list(meant)))["cell"].unique()
    return cells.replace(old, kind.renamed(old, meant)) if len(old) else cells


def classes_in_order(labels: pl.Series, task: Task) -> list[str]:
    """The task's declared classes, and then the others that these labels name."""
    named = class_names(labels.drop_nulls().unique(), task).explode()
    return in_order(named.drop_nulls().unique(), task.labels)


def refusal(task: Task, doing: str) -> UsageError:
    """What a command says of a task whose kind it cannot serve."""
    plural = kind_of(task).plural
    return UsageError(f"the task {quoted(task.name)} has {plural}, which cannot be {doing}")
