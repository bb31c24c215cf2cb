"""Parse and check one task's label cells, giving the labels to store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from lineage.errors import advice, listed, quoted
from lineage.formats.tokens.tags import are_tags, classes_of
from lineage.history.commit.labels import label_kinds
from lineage.history.commit.labels.label_kinds import LabelColumn
from lineage.history.commit.labels.stored_labels import StoredLabels
from lineage.history.read.timeline import Timeline
from lineage.model.class_spellings import spellings_of
from lineage.model.columns import Task
from lineage.model.kind_registry import TaskKind
from lineage.model.kinds.base import Kind, canonical_labels, cells_renamed, class_names, kind_of
from lineage.model.label_hints import declaring
from lineage.model.labels import BadLabelError, are_abstentions, split_labels
from lineage.model.ordering import in_order
from lineage.model.spellings import label_keys, unescaped_labels
from lineage.model.strays import strays_among

_cell, _text, _name, _count = pl.col("cell"), pl.col("text"), pl.col("name"), pl.col("count")
_by_model = pl.col("by_model")


@dataclass(frozen=True)
class Heading:
    """A file's column: its name, the kind that its tool tells, and the classes that it numbers.

    A column `is_typed` as strings where the file has types, as JSON does and CSV does not.
    """

    name: str
    told: TaskKind | None
    classes: Sequence[str]
    is_typed: bool


@dataclass
class LabelReading:
    """`lines` has each filled cell: id, record, column (of `headings`), cell, annotator, by_model.

    `run` fills `cells`, with a line for each distinct `cell`: the `text` that it is read as, and
    its `label`. It leaves out the stray answers of models, and brings `task` up to date.
    `renames` has the names that the files' classes have been given by a remap.
    """

    lines: pl.DataFrame
    headings: Sequence[Heading]
    task: Task
    timeline: Timeline
    separator: str | None
    is_lone: bool
    renames: Mapping[str, str]
    cells: pl.DataFrame = field(init=False)
    notes: list[str] = field(default_factory=list)

    def run(self) -> None:
        self.stored = StoredLabels(self.timeline, self.task)
        uses = self.lines.group_by("cell", "column", "annotator", "by_model").agg(
            count=pl.len().cast(pl.Int64), first=pl.col("record").min()
        )
        # Each annotator may keep to a spelling, and so may each column that names none.
        self.uses = uses.with_columns(source=pl.coalesce("annotator", pl.format(" {}", "column")))
        cells = self.uses.group_by("cell").agg(_by_model.all(), pl.col("first").min())
        self.cells = cells.sort("first", "cell").select("cell", "by_model", text=_cell)
        self.distinct = self.cells.height
        self._unescape()
        abstains = are_abstentions(self.cells["text"], self.task)
        abstentions = self.cells.filter(abstains).with_columns(
            label=pl.lit(self.task.abstain, pl.String)
        )
        self.cells = self.cells.filter(~abstains)

        is_split = self._split()
        is_first = self.task.open_kind and self.stored.labels.is_empty()
        kind = label_kinds.kind_shown(self._shown(is_split), self.task) if is_first else None
        kind = "set" if is_split and kind in ("class", "ranking", "text") else kind
        self._update(kind=kind or self.task.kind, open_kind=is_first and kind is None)
        self._list_classes()
        if self.kind.is_set:
            self._read_sets(is_split)
        self._rename()
        if self.kind.is_one_class and self.task.takes_any_label:
            self._read_classes()
        self._label()
        self.cells = pl.concat([self.cells, abstentions], how="vertical_relaxed")

    @property
    def kind(self) -> Kind:
        return kind_of(self.task)

    @property
    def held(self) -> pl.Series:
        """The classes that the task's events name."""
        return self.stored.classes.filter(_count > 0)["name"]

    def _update(self, **changes: object) -> None:
        task = replace(self.task, **changes)  # type: ignore[arg-type]
        if task != self.task:
            self.stored = StoredLabels(self.timeline, task)
        self.task = task

    def _rewrite(self, texts: pl.Series) -> None:
        self.cells = self.cells.with_columns(text=texts)

    def _unescape(self) -> None:
        """Only CSV and TSV get an apostrophe, and an answer may begin with one: `'-ing' ends`."""
        if self.kind.is_written and all(heading.is_typed for heading in self.headings):
            return
        cells = self.cells["cell"]
        if not (plain := unescaped_labels(cells)).equals(cells):
            held = [*self.task.labels, *self.stored.labels["label"]]
            self._rewrite(cells.zip_with(cells.is_in(held), plain))

    def _split(self) -> bool:
        """Beside other tasks, one not known to be a set is split only if it has the mark."""
        mark, kind, texts = self.separator, self.kind, self.cells["text"]
        if mark is None:
            return False
        if self.task.open_kind:
            applies = self.is_lone or bool(texts.str.contains(mark, literal=True).any())
        elif kind.is_one_class and not kind.is_ordered:
            applies = self.is_lone and not label_kinds.joins_labels(self.stored, mark)
        else:
            applies = kind.is_set
        if applies:
            self._rewrite(split_labels(texts, mark))
        return applies

    def _counted(self) -> pl.DataFrame:
        """`uses`, with each cell's `text`."""
        return self.uses.join(self.cells.select("cell", "text"), on="cell")

    def _shown(self, is_split: bool = False) -> list[LabelColumn]:
        """The columns, without models' answers if there are others: a stray one shows nothing."""
        uses = self._counted()
        uses = uses if uses["by_model"].all() else uses.filter(~_by_model)
        counts = uses.group_by("column", cell=_text).agg(_count.sum()).sort("cell")
        return [
            LabelColumn(
                heading.name,
                None if is_split and heading.told == "class" else heading.told,
                counts.filter(column=number).drop("column"),
            )
            for number, heading in enumerate(self.headings)
        ]

    def _list_classes(self) -> None:
        """A source's order of classes is kept, so that an export numbers them as it did."""
        if self.kind.marks_text and are_tags(self.task.labels):
            self._update(labels=tuple(classes_of(self.task.labels)))
        task = self.task
        classes = (name for each in self.headings for name in each.classes)
        names = list(dict.fromkeys(self.renames.get(name, name) for name in classes))
        if not names or not task.takes_any_label or not self.kind.classifies:
            return
        if self.kind.is_ordered and names == in_order(names):
            return  # numbers order themselves, and the source may lack some of the scale
        held = self.stored.classes["name"]
        spelled = dict(zip(label_keys(held), held, strict=True))
        keys = label_keys(pl.Series(names))
        own = (
            name if name in held or is_apart else spelled.get(key, name)
            for name, key, is_apart in zip(names, keys, keys.is_duplicated(), strict=True)
        )
        self._update(labels=tuple(in_order(held, [*task.labels, *own])), open_labels=True)

    def _read_sets(self, is_split: bool) -> None:
        if is_split:
            return
        lists, mark = label_kinds.as_lists(self.cells["text"], self.stored)
        self._rewrite(lists)
        if mark:
            self.notes.append(f"Labels joined by {quoted(mark)} are read as sets.")
        # One annotator's column may hold too few lists to tell.
        shown = self._shown()
        together = pl.concat(each.cells for each in shown).group_by("cell").sum()
        for column in [*shown, LabelColumn("", None, together)] if len(shown) > 1 else shown:
            label_kinds.refuse_sequences(column, self.task, is_first=self.stored.labels.is_empty())

    def _rename(self) -> None:
        texts = self.cells["text"]
        renamed = cells_renamed(texts, self.task, self.renames)
        if len(old := texts.filter(texts != renamed)):
            self._rewrite(renamed)
            new = renamed.filter(texts != renamed)
            names = f"{listed(old)} as {listed(new if new.n_unique() > 1 else new[:1])}"
            said = names if self.kind.is_one_class else "classes by their new names"
            self.notes.append(f"Read {said}, because of a remap.")

    def _read_classes(self) -> None:
        if self.stored.labels.is_empty():
            return
        counts = self._counted().filter(~_by_model).group_by(cell=_text).agg(_count.sum())
        label_kinds.refuse_fractions(counts, self.stored)
        # A model that names several classes gives a stray answer, which is no error.
        texts = self.cells.filter(~_by_model)["text"].unique()
        ordered = label_kinds.in_stored_order(texts, self.stored, self.separator)
        self._rewrite(self.cells["text"].replace(texts, ordered))

    def _label(self) -> None:
        task, free = self.task, replace(self.task, labels=())
        # A class that the store holds stays whole, though it may look like a list or an object.
        is_class = self.kind.is_one_class
        whole = list(task.labels) if is_class else []
        if is_class and task.takes_any_label:
            whole = self.stored.classes["name"].to_list()

        def labels(texts: pl.Series) -> pl.Series:
            others = canonical_labels(texts.set(texts.is_in(whole), None), free)
            return texts.zip_with(texts.is_in(whole), others)

        doubted = self.cells.filter(_by_model, ~_text.is_in(whole))["text"]
        self._drop(doubted.filter(~self.kind.are_readable(doubted, free)))
        if not task.takes_any_label:
            doubted = self.cells.filter(_by_model)["text"]
            names = doubted.to_frame().with_columns(name=class_names(labels(doubted), task))
            names = names.explode("name").drop_nulls()
            declared = label_keys(pl.Series([*task.labels, task.abstain]).drop_nulls())
            self._drop(names["text"].filter(~label_keys(names["name"]).is_in(declared.implode())))
            self.cells = self.cells.with_columns(label=canonical_labels(self.cells["text"], task))
            return
        self.cells = self.cells.with_columns(label=labels(self.cells["text"]))
        if not self.kind.names_classes:
            return
        names = self.cells.select("cell", name=class_names(self.cells["label"], task))
        names = names.explode("name").drop_nulls()
        if names["name"].is_in(self.stored.classes["name"].implode()).all():
            return
        names = self._without_strays(names)
        if chosen := self._spellings(names):
            old = self.cells.filter(
                _cell.is_in(names.filter(_name.is_in(list(chosen)))["cell"].implode())
            )
            texts = self.kind.renamed(old["text"], chosen)
            new = old.select("cell", text=texts, label=labels(texts))
            self.cells = self.cells.update(new, on="cell")
        self._list_new_classes(names.with_columns(_name.replace(chosen)))

    def _drop(self, texts: pl.Series) -> None:
        self.cells = self.cells.filter(~(_by_model & _text.is_in(texts.implode())))

    def _without_strays(self, names: pl.DataFrame) -> pl.DataFrame:
        """`names` has a line for each `name` of a class in each `cell`."""
        if not self.cells["by_model"].any():
            return names
        names = names.with_columns(key=label_keys(names["name"]))
        uses = names.join(self.uses, on="cell")
        stored = self.stored.classes
        known = pl.concat(
            [
                stored.select(
                    "count", "by_people", name=label_keys(stored["name"]), spelled="name"
                ),
                uses.filter(~_by_model).select(
                    "count", by_people=_count, name="key", spelled="name"
                ),
            ]
        )
        known = known.group_by("name").agg(pl.sum("count", "by_people"), pl.min("spelled"))
        unknown = names.filter(~pl.col("key").is_in(known["name"].implode()))
        answers = self.lines.select("id", "cell", "annotator").join(unknown, on="cell")
        by_people = pl.concat(
            [self.stored.judged(answers["id"]), self.lines.filter(~_by_model)["id"]]
        )
        new = answers.group_by("key").agg(
            spelled=_name.min(),
            count=pl.len(),
            models=pl.col("annotator").n_unique(),
            judged=pl.col("id").is_in(by_people.implode()).sum(),
        )
        strays = strays_among(
            new.rename({"key": "name"}), known, int(uses.filter(_by_model)["count"].sum())
        )
        cells = unknown.filter(pl.col("key").is_in(strays.implode()))["cell"]
        self.cells = self.cells.filter(~_cell.is_in(cells.implode()))
        return names.filter(~_cell.is_in(cells.implode())).drop("key")

    def _spellings(self, names: pl.DataFrame) -> dict[str, str]:
        given = names.join(self.uses, on="cell").group_by("name", "source").agg(_count.sum())
        held = self.stored.classes
        found = spellings_of(given, held.select("name", "count"))
        for group in found.doubtful:
            new = [name for name in group if name not in held["name"]]
            cell = names.filter(name=new[-1])["cell"][0]
            if len(group) - len(new) > 1:
                meant = listed(name for name in group if name not in new)
                message = f"{quoted(new[-1])} may be any of {meant}"
                raise BadLabelError(cell, message, "Write it as one of them.")
            every = {*held["name"], *given["name"]}
            as_one = every - found.chosen.keys() | set(found.chosen.values())
            apart = as_one.union(*found.doubtful)
            raise BadLabelError(
                cell,
                f"the labels {listed(group)} may be one class, or be meant apart",
                advice(
                    "To keep them apart, first run {apart}.",
                    "If they are one, run {as_one}.",
                    apart=declaring(self.task, apart),
                    as_one=declaring(self.task, as_one),
                ),
            )
        if chosen := dict(sorted(found.chosen.items())):
            self.notes.append(f"Read the labels {listed(chosen)} as {listed(chosen.values())}.")
        return chosen

    def _list_new_classes(self, names: pl.DataFrame) -> None:
        """New classes follow a source's, which so keep their numbers."""
        task = self.task
        new = names.filter(~_name.is_in(list(task.labels)))
        if not task.labels or new.is_empty():
            return
        numbers = new.filter(_name.is_in([str(number) for number in range(len(task.labels))]))
        if numbers.height and not any(label.isdecimal() for label in task.labels):
            cell, number = numbers.select("cell", "name").row(0)
            raise BadLabelError(
                cell,
                f"{quoted(number)} may be the number of the class "
                f"{quoted(task.labels[int(number)])}",
                advice(
                    "Write the classes by their names.",
                    "If it is a class of its own, first run {declaring}.",
                    declaring=declaring(task, new["name"]),
                ),
            )
        self._update(labels=tuple(in_order(new["name"], task.labels)))
