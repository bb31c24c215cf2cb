"""The labels that a commit's files give, task by task."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from lineage.errors import InputError, UsageError, advice, counted, listed, quoted
from lineage.formats.options import ReadOptions
from lineage.formats.options import names as option_names
from lineage.formats.records.reading import Records
from lineage.formats.tables.layout import ANSWER_KIND, GOLD, PREDICTION
from lineage.formats.tables.usual_names import LABELS
from lineage.history.commit.columns.file_reading import columns_of
from lineage.history.commit.labels.former_names import renames_for
from lineage.history.commit.labels.label_reading import Heading, LabelReading
from lineage.history.commit.labels.masked_classes import unmask_classes
from lineage.history.commit.labels.name_spellings import annotator_spellings, respell_guidelines
from lineage.history.commit.settings import CommitSettings
from lineage.history.read.timeline import Timeline
from lineage.history.records.batches import Batch
from lineage.model.batches import GOLD_VOTE, IS_GOLD, SHEET, SHOWN_FIRST
from lineage.model.columns import AnnotatorKind, Task, column_key
from lineage.model.kinds.base import class_names, kind_of
from lineage.model.label_hints import init_with
from lineage.model.labels import BadLabelError
from lineage.store.commits import Commit

# The kind of a label that stands beside its votes. It becomes an event only if it overrules them.
PUBLISHED = "published"
# With this many answers and none of use, a model was asked something else.
_MANY_ANSWERS = 10
_cell, _annotator, _kind = pl.col("cell"), pl.col("annotator"), pl.col("kind")

# A file, and the key of one of its label columns.
_Column = tuple[Records, str]


@dataclass
class GivenLabels:
    """By task key: every task of the commit, and the lines of those that the files fill.

    The lines are `Intake.labels`, with the `cell` that each label was read from.
    """

    tasks: dict[str, Task]
    labels: dict[str, pl.DataFrame] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def labels_of(
    files: Sequence[Records],
    options: ReadOptions,
    settings: CommitSettings,
    tasks: Mapping[str, Task],
    timeline: Timeline,
    annotator_kinds: Mapping[str, AnnotatorKind],
    base: Commit | None = None,
    batches: Sequence[Batch] = (),
) -> GivenLabels:
    given, separator = GivenLabels(dict(tasks)), options.get("label_separator")
    if separator == "":
        raise UsageError("--label-separator is empty")
    respell_guidelines(files, timeline)
    names = {column.key: column.name for column in columns_of(files) if column.role == "label"}
    columns = {key: _columns(files, key) for key in names}
    for key in columns.keys() & tasks.keys():
        for file, own_key in columns[key]:
            unmask_classes(file, own_key, tasks[key], timeline)
    lines = {key: _lines(each, settings.adjudicate) for key, each in columns.items()}
    annotators = annotator_spellings(list(lines.values()), timeline)
    if annotators:
        files[0].notes.append(
            f"Read the annotators {listed(annotators)} as {listed(annotators.values())}."
        )
    for key, name in names.items():
        own = lines[key].with_columns(_annotator.replace(annotators)) if annotators else lines[key]
        task = tasks.get(key) or Task(name, open_kind=True)
        own_files = [file for file, _ in columns[key]]
        reading = LabelReading(
            _with_models(own, settings, annotator_kinds),
            [_heading(*column) for column in columns[key]],
            task,
            timeline,
            separator,
            is_lone=len(names) == 1,
            renames={}
            if settings.keeps_names
            else renames_for(own_files, task, timeline, base, batches),
        )
        try:
            reading.run()
        except BadLabelError as error:
            raise _placed(error, reading, columns[key]) from None
        if not options.get("task"):
            named = [column_key(name) for name in option_names(options.get("label"))]
            _refuse_other_questions(reading, columns[key], named)
        _report(reading, columns[key])
        given.tasks[key], given.labels[key] = reading.task, _labelled(own, reading, columns[key])
    return given


def _columns(files: Sequence[Records], task_key: str) -> list[_Column]:
    return [(f, key) for f in files for key in f.labels if f.roles.columns[key].key == task_key]


def _heading(file: Records, key: str) -> Heading:
    told = (file.table.layout.questions if file.table.layout else file.table.kinds).get(key)
    told = "spans" if key in file.table.taggings else told
    told = "text" if file.table.layout and key in file.table.layout.comments else told
    classes = file.table.classes.get(key, ())
    if (gathered := file.roles.gathered) and key in gathered.keys:
        classes = gathered.classes(file.table)
    return Heading(file.table.columns[key], told, classes, key in file.table.strings)


def _lines(columns: Sequence[_Column], adjudicate: bool) -> pl.DataFrame:
    """A line for each filled cell, with the number of its `column`."""
    parts = []
    for number, (file, key) in enumerate(columns):
        who = pl.lit(file.voters)
        if key in file.roles.vote_columns:
            who = pl.lit(file.table.columns[key] or key)
        kind = pl.when(who.is_null()).then(pl.lit("set")).otherwise(pl.lit("vote"))
        kind = pl.lit("adjudication") if adjudicate else kind
        if key == file.roles.published:
            who, kind = pl.lit(None, pl.String), pl.lit(PUBLISHED)
        annotator_kind = pl.lit(None, pl.String)
        if file.table.layout:
            answer = pl.col(ANSWER_KIND)
            kind = answer.replace({GOLD: "gold", PREDICTION: "vote"}).fill_null(kind)
            annotator_kind = pl.when(answer == PREDICTION).then(pl.lit("model"))
        part = file.lines.with_columns(
            record=pl.int_range(file.start, file.start + file.lines.height),
            kind=kind,
            label=file.labels[key],
            annotator=who,
            annotator_kind=annotator_kind,
            cell=file.labels[key],
            column=pl.lit(number, pl.UInt32),
        )
        batch_details = _batch_details(file)
        part = part.with_columns(**batch_details)
        if (votes := _votes_in(file, key)) is not None:
            own = votes.select("annotator", "cell", label=_cell, kind=pl.lit("vote"))
            part = part[votes["index"]].with_columns(own)
        details = ("annotator", "guideline", "reason", "labelled_at", "annotator_kind")
        more = (name for name in batch_details if name != "kind")
        part = part.select("id", "record", "kind", "label", *details, *more, "cell", "column")
        parts.append(part.drop_nulls("cell"))
    return pl.concat(parts, how="diagonal")


def _batch_details(file: Records) -> dict[str, pl.Expr]:
    """What a file carries of how its answers were asked for, as columns of its labels."""
    details = {}
    if SHOWN_FIRST in file.carried:
        details["shown_first"] = pl.lit(file.carried[SHOWN_FIRST])
    if file.is_returned:
        by_person = pl.col(ANSWER_KIND).is_null()
        is_test = by_person & pl.lit(file.carried[IS_GOLD]).is_not_null()
        details["sheet"] = pl.when(by_person).then(pl.lit(file.carried[SHEET]))
        details["kind"] = pl.when(is_test).then(pl.lit(GOLD_VOTE)).otherwise(_kind)
    return details


def _votes_in(file: Records, key: str) -> pl.DataFrame | None:
    return file.votes if key in file.roles.vote_keys else None


def _with_models(
    lines: pl.DataFrame, settings: CommitSettings, kinds: Mapping[str, AnnotatorKind]
) -> pl.DataFrame:
    """`LabelReading.lines`, which say whether a label is a model's vote."""
    by_model = _annotator.is_in([name for name, kind in kinds.items() if kind == "model"])
    if settings.annotator_kind is not None:
        by_model = pl.lit(settings.annotator_kind == "model")
    by_model = (_kind == "vote") & (by_model | pl.col("annotator_kind").eq_missing("model"))
    return lines.select(
        "id", "record", "column", "cell", "annotator", by_model=by_model.fill_null(False)
    )


def _placed(error: BadLabelError, reading: LabelReading, columns: Sequence[_Column]) -> InputError:
    cells = reading.cells.filter((_cell == error.label) | (pl.col("text") == error.label))["cell"]
    line = reading.lines.filter(_cell.is_in(cells.implode())).sort("by_model", "record").head(1)
    file, _ = columns[line["column"].item()]
    place = file.place(line["record"].item() - file.start)
    return InputError(f"{place}: {error.message}", error.hint)


def _refuse_other_questions(
    reading: LabelReading, columns: Sequence[_Column], named: Collection[str]
) -> None:
    """A tool's only question fills the store's only task, though it may ask something else."""
    task, commits = reading.task, reading.timeline.commits
    for number, (file, key) in enumerate(columns):
        task_key = file.roles.columns[key].key
        earlier = (commit.body.column_names.get(f"label:{task_key}") for commit in commits)
        if file.table.layout is None or key == task_key or (key,) in earlier:
            continue
        if not (kind_of(task).names_classes and task.takes_any_label):
            continue
        cells = reading.cells.join(reading.lines.filter(column=number), on="cell", how="semi")
        labels = cells["label"].filter(cells["label"].ne_missing(task.abstain)).drop_nulls()
        names, held = class_names(labels, task).explode().drop_nulls(), reading.held
        # One new class is only a small round, if the column has a label's name or was named.
        is_small = names.n_unique() == 1 and (any(key in tier for tier in LABELS) or key in named)
        if len(names) and len(held) and not is_small and not names.is_in(held.implode()).any():
            name = file.table.columns[key]
            raise InputError(
                f"{file.table.name}: the answers to {quoted(name)} share no label with the task "
                f"{quoted(task.name)}, which has {listed(held)}",
                advice(
                    "If that is another question, pass {--task} {name}.",
                    "If it is the same, pass {--task} {task}.",
                    name=shlex.quote(name),
                    task=shlex.quote(task.name),
                ),
            )


def _report(reading: LabelReading, columns: Sequence[_Column]) -> None:
    columns[0][0].notes += reading.notes
    if not reading.lines["by_model"].any():
        return
    strays = reading.lines.filter(~_cell.is_in(reading.cells["cell"].implode()))
    task = reading.task
    way_out = advice(
        "If one is a label, declare it with {declaring} and commit again.",
        declaring=init_with(task, "--labels", labels=list(task.labels)),
    )
    has_classes = kind_of(task).names_classes
    for (number,), own in strays.group_by("column", maintain_order=True):
        file, _ = columns[number]
        cells = own["cell"].value_counts().sort("count", "cell", descending=[True, False])["cell"]
        if strays.height == reading.lines.height >= _MANY_ANSWERS:
            raise InputError(
                f"{file.table.name}: none of the model's answers is a label of the task "
                f"{quoted(task.name)}: {listed(cells, len(cells))}",
                advice(
                    "Write them as the task does, or name a new one with {--task}.",
                    "{way_out}" * has_classes,
                    way_out=way_out,
                ),
            )
        file.notes.append(
            advice(
                "Left out {some} by a model in {file}: {which}.",
                "{way_out}" * has_classes,
                some=counted(own.height, "unusable answer"),
                file=file.table.name,
                which=listed(cells, len(cells)),
                way_out=way_out,
            )
        )


def _labelled(
    lines: pl.DataFrame, reading: LabelReading, columns: Sequence[_Column]
) -> pl.DataFrame:
    """`lines` with their labels. The files' own cells become labels too."""
    cells, lines = reading.cells, lines.drop("column")
    if cells.height == reading.distinct and cells["cell"].eq_missing(cells["label"]).all():
        return lines
    label = _cell.replace_strict(
        cells["cell"], cells["label"], default=None, return_dtype=pl.String
    )
    for file, key in (each for each in columns if _votes_in(*each) is None):
        file.labels[key] = file.labels[key].to_frame("cell").select(label.alias(key)).to_series()
    text = _cell.replace(cells["cell"], cells["text"]) if reading.kind.marks_text else _cell
    return lines.with_columns(label=label, cell=text).drop_nulls("label")
