"""Parse a file's predictions and scores into the task's labels."""

from dataclasses import dataclass, field

import polars as pl

from lineage.errors import InputError, UsageError, counted, listed, quoted
from lineage.formats.predictions.probabilities import as_remapped, numbers_in, probabilities_in
from lineage.formats.tables.cells import trimmed
from lineage.model.columns import LINE, Task
from lineage.model.kinds.base import canonical_labels, kind_of
from lineage.model.kinds.text import answers_in
from lineage.model.labels import BadLabelError, split_labels
from lineage.model.spellings import alike
from lineage.release.evaluation.answers import TrueLabels
from lineage.release.evaluation.column_roles import are_within, column_roles
from lineage.release.evaluation.member_lists import respelled, sets_of
from lineage.release.evaluation.prediction_file import PredictionFile
from lineage.release.label_kinds import HALF, as_numbers

# The prefix of each class's own column of scores.
OF_CLASS = "score of "
# Squares of larger numbers, summed and multiplied, would overflow.
_LARGEST = 1e50


@dataclass
class Guesses:
    """`columns` has what applies of prediction, score, estimate and `OF_CLASS`, for each line.

    A score ranks the rows for the class `positive`. An estimate is a number on the labels' scale.
    `roles` says what each of the file's columns was taken for.
    """

    file: PredictionFile
    answers: TrueLabels
    positive: str | None
    cutoff: float | None
    separator: str | None = None
    columns: dict[str, pl.Series] = field(default_factory=dict)
    roles: dict[str, tuple[str, ...]] = field(default_factory=dict)
    cutoff_used: float | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def read(self) -> "Guesses":
        roles = column_roles(self.file, self.answers, self.positive)
        self.notes += roles.notes
        if roles.label:
            self._take_labels(roles.label)
        if self.file.columns.classes:
            self._take_probabilities(dict(self.file.columns.classes))
        elif roles.score:
            self._take_scores(roles.score, roles.is_confidence)
        if self.cutoff is not None and self.cutoff_used is None:
            raise UsageError(
                f"{self.file.table.name} has no scores that --cutoff could turn into classes",
                "It is for a score and two classes, or for a probability for each member of a set.",
            )
        return self

    def _numbers(self, key: str) -> pl.Series:
        return numbers_in(self.file.table, self.file.cells, key)

    def _name(self, key: str) -> str:
        return quoted(self.file.name_of(key))

    def _take_labels(self, key: str) -> None:
        answers, cells = self.answers, trimmed(self.file.cells[key])
        self.roles["prediction"] = (self.file.name_of(key),)
        if answers.kind == "numbers":
            raise UsageError("a number is predicted by one column", "Give --label or --score.")
        if answers.kind == "answers":
            self.columns["prediction"] = self._answers(cells).fill_null("")
            return
        if answers.kind in ("sets", "spans", "rankings"):
            cells, names = respelled(self._lists(cells), answers)
        else:
            cells = cells.replace(answers.spelling(cells.unique().to_list()))
            names = cells.unique().to_list()
        unknown = sorted(set(names) - set(answers.classes))
        if unknown and len(unknown) == len(names) and answers.used:
            hint = f"Its classes are {listed(answers.classes, most=12)}. Write them by name"
            if answers.are_binary:
                hint += ", or if these are scores, say with --positive which class they speak for"
            raise InputError(
                f"{self.file.table.name}: no prediction is a class of the task "
                f"{quoted(answers.task.name)}; {self._name(key)} holds {listed(unknown)}",
                f"{hint}.",
            )
        places = {str(place) for place in range(len(answers.classes))}
        if unknown and set(alike(list(filter(None, names)))) == places:
            raise InputError(
                f"{self.file.table.name}: {self._name(key)} counts the classes from 0, "
                f"but the task's are {listed(answers.classes, most=12)}",
                f"Write them by name. If {listed(unknown)} is meant as it stands, declare it with "
                "the others in `lineage init --labels`.",
            )
        if unknown:
            self.warnings.append(
                f"{self.file.table.name} predicts {counted(len(unknown), 'label')} that no row "
                f"has, and is wrong wherever it does: {listed(unknown)}."
            )
        self.columns["prediction"] = cells

    def _answers(self, cells: pl.Series) -> pl.Series:
        """Of several answers, as in a model's best few, the first is its prediction."""
        firsts = (cell and "".join(answers_in(cell).words[:1]) for cell in self._lists(cells))
        return pl.Series(firsts, dtype=pl.String)

    def _lists(self, cells: pl.Series) -> pl.Series:
        task = self.answers.task
        lists = split_labels(cells, self.separator) if self.separator else cells
        try:
            return canonical_labels(lists, Task(task.name, task.kind))
        except BadLabelError as error:
            line = self.file.cells[LINE].filter(lists == error.label)[0]
            raise InputError(
                f"{self.file.table.place(line)}: {error.message}", error.hint
            ) from None

    def _take_probabilities(self, keys: dict[str, str]) -> None:
        file, answers = self.file, self.answers
        self.roles["probabilities"] = tuple(map(file.name_of, keys.values()))
        if answers.kind == "sets":
            scores = pl.DataFrame({name: self._numbers(key) for name, key in keys.items()})
            scores = as_remapped(scores, answers.task.former_names, pl.max_horizontal)
            return self._take_members(scores.to_dict())
        if len(keys) == 1:
            ((name, key),) = keys.items()
            if self.positive not in (None, name):
                raise UsageError(
                    f"{self._name(key)} speaks for {quoted(name)}, not {quoted(self.positive)}",
                    f"Leave out --positive, or pass --score {file.name_of(key)} if it does not.",
                )
            self.positive = name
            return self._rank_by(self._numbers(key))
        values = probabilities_in(file.table, file.cells, file.id_keys, keys)
        values = as_remapped(values, answers.task.former_names)
        if answers.are_binary and values.width == 2 and set(values.columns) >= set(answers.classes):
            self.positive = self.positive or answers.usual_positive or answers.classes[-1]
            return self._rank_by(values[self.positive])
        if "prediction" not in self.columns:
            likeliest = pl.Series(values.to_numpy().argmax(axis=1))
            self.columns["prediction"] = pl.Series(values.columns).gather(likeliest)
        if self.positive in values.columns:
            self.columns["score"] = values[self.positive]
        self.columns |= {OF_CLASS + name: values[name] for name in values.columns}
        return None

    def _take_members(self, scores: dict[str, pl.Series]) -> None:
        self.columns |= {OF_CLASS + name: each for name, each in scores.items()}
        if "prediction" in self.columns:
            return
        if (least := self._least(*scores.values())) is not None:
            self.columns["prediction"] = sets_of({n: x >= least for n, x in scores.items()})

    def _take_scores(self, key: str, are_confidences: bool) -> None:
        answers, scores = self.answers, self._numbers(key)
        if len(lines := self.file.cells[LINE].filter(scores.abs() > _LARGEST)):
            raise InputError(
                f"{self.file.table.place(lines[0])}: {self._name(key)} is beyond {_LARGEST:g}",
                "Has the model diverged? Scale the scores down if not.",
            )
        self.roles["score"] = (self.file.name_of(key),)
        if are_confidences:
            self.positive = self.positive or answers.usual_positive or answers.classes[-1]
            for_it = self.columns["prediction"] == self.positive
            self.notes.append(
                f"{self._name(key)} is never below 0.5, so it is taken for the confidence in the "
                "label beside it. Pass --score if it is one class's probability."
            )
            self._rank_by(scores.zip_with(for_it, 1 - scores))
        elif answers.kind == "numbers":
            self.columns["estimate"] = scores
        elif answers.are_binary and (positive := self.positive or answers.usual_positive):
            self.positive = positive
            self._rank_by(scores)
            if kind_of(answers.task).is_numeric:
                self.columns["estimate"] = scores
        elif answers.kind == "classes" and self.positive:
            self.columns["score"] = scores
        elif answers.kind == "classes" and self._are_on_the_scale(scores):
            self._take_estimates(key, scores)
        else:
            raise InputError(
                f"{self.file.table.name}: nothing says which class {self._name(key)} speaks for",
                f"Name it with --positive: one of {listed(answers.classes, most=12)}."
                if answers.kind == "classes"
                else f"A task of {answers.kind} needs the predicted labels, as JSON lists.",
            )

    def _are_on_the_scale(self, scores: pl.Series) -> bool:
        answers = self.answers
        if answers.are_binary or not answers.are_numbered:
            return False
        return not are_within(scores, 0) or are_within(as_numbers(pl.Series(answers.classes)), 0)

    def _take_estimates(self, key: str, estimates: pl.Series) -> None:
        self.columns["estimate"] = estimates
        if "prediction" in self.columns:
            return
        names = pl.Series(self.answers.grades)
        scale = pl.DataFrame({"name": names, "at": as_numbers(names)}).sort("at")
        halfway = ((scale["at"] + scale["at"].shift(-1)) / 2).drop_nulls()
        self.columns["prediction"] = scale["name"].gather(halfway.search_sorted(estimates, "right"))
        self.notes.append(f"{self._name(key)} is rounded to the nearest grade.")

    def _rank_by(self, scores: pl.Series) -> None:
        """For two classes."""
        self.columns["score"] = scores
        if "prediction" in self.columns and self.cutoff is None:
            return
        if (least := self._least(scores)) is not None:
            others = [name for name in self.answers.classes if name != self.positive]
            names = pl.Series([others[0] if others else f"not {self.positive}", self.positive])
            self.columns["prediction"] = names.gather((scores >= least).cast(pl.UInt32))

    def _least(self, *scores: pl.Series) -> float | None:
        """The score from which a class is predicted, if that is known."""
        if self.cutoff is None and not all(are_within(each, 0) for each in scores):
            self.notes.append(
                "The scores are not between 0 and 1, so accuracy and F1 need --cutoff."
            )
            return None
        self.cutoff_used = HALF if self.cutoff is None else self.cutoff
        return self.cutoff_used
