"""Every metric as a function of the rows' weights: 1s for the score, counts for a resample."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.model.kinds.base import kind_of
from lineage.model.ordering import in_order
from lineage.release.evaluation.answers import TrueLabels
from lineage.release.evaluation.auc import BIAS_AUCS, Ranking, below, dense_ranks, power_mean
from lineage.release.evaluation.guesses import OF_CLASS
from lineage.release.label_kinds import as_numbers, classes_of

# What is undefined is NaN. A subgroup's figure is an array, with a place for each subgroup.
Figures = dict[str, Array]

NO_ROWS = "there are no rows"
# These are means of the columns that `row_scores` gives.
ROW_SCORES = ("exact_match", "token_f1", "top_1", "kendall_tau")
UNDEFINED = {
    **dict.fromkeys(ROW_SCORES, NO_ROWS),
    "accuracy": NO_ROWS,
    "macro_f1": "no row has a class, or is predicted one",
    "micro_f1": "no row has a class, or is predicted one",
    "qwk": "labels and predictions are all one class, or a prediction is not on the scale",
    "auc": "it takes both positive and negative rows",
    "log_loss": NO_ROWS,
    "bias_score": "the subgroup, BPSN or BNSP AUC is undefined in every subgroup",
    "mae": NO_ROWS,
    "rmse": NO_ROWS,
    "pearson": "the labels or the predictions are all the same",
    "spearman": "the labels or the predictions are all the same",
}
METRICS = tuple(UNDEFINED)


class Scorer:
    """`rows` has the columns of `TrueLabels.rows` and of `Guesses`."""

    def __init__(
        self,
        rows: pl.DataFrame,
        answers: TrueLabels,
        positive: str | None = None,
        groups: Sequence[Array] = (),
    ) -> None:
        self.height, self._groups = rows.height, groups
        self._by_row = {name: rows[name].to_numpy() for name in ROW_SCORES if name in rows.columns}
        has_classes = "prediction" in rows.columns and not self._by_row
        self.tallies = ClassCounts(rows, answers) if has_classes else None
        self.right = (rows["label"] == rows["prediction"]).to_numpy() if self.tallies else None
        if self._by_row:
            self.right = self._by_row["exact_match"] == 1
        self._places = self._ranking = self._numbers = None
        if self.tallies and answers.places:
            self._places = [_placed(rows[name], answers) for name in ("label", "prediction")]
        if "score" in rows.columns:
            self._ranking = Ranking(rows["score"], (rows["label"] == positive).to_numpy(), groups)
        if (losses := _log_losses(rows, answers, positive)) is not None:
            self._by_row["log_loss"] = losses
        self._each_class = [] if self._ranking else _class_rankings(rows, answers)
        if "estimate" in rows.columns:
            true = rows["value" if "value" in rows.columns else "label"].cast(pl.Float64)
            self._numbers = [(x.to_numpy(), dense_ranks(x)) for x in (true, rows["estimate"])]

    def figures(self, weights: Array | None = None) -> Figures:
        weights = np.ones(self.height) if weights is None else weights
        with np.errstate(divide="ignore", invalid="ignore"):
            found = self._of_classes(weights) | self._of_scores(weights) | self._of_numbers(weights)
            found |= {name: _mean(scores, weights) for name, scores in self._by_row.items()}
        return {name: np.asarray(figure) for name, figure in found.items()}

    def _of_classes(self, weights: Array) -> dict[str, float | Array]:
        if self.tallies is None or self.right is None:
            return {}
        true, predicted, hits = self.tallies.counts(weights)
        either, right = true + predicted, weights * self.right
        found = {
            "accuracy": right.sum() / weights.sum(),
            "macro_f1": _mean_of_defined(2 * hits / either),
        }
        if not self.tallies.one_a_row:
            found["micro_f1"] = 2 * hits.sum() / either.sum()
        if self._places is not None:
            found["qwk"] = _quadratic_kappa(self._places[0], self._places[1], weights)
        if self._groups:
            sums = np.array([(right[rows].sum(), weights[rows].sum()) for rows in self._groups])
            found["subgroup_accuracy"] = sums[:, 0] / sums[:, 1]
        return found

    def _of_scores(self, weights: Array) -> dict[str, float | Array]:
        if self._each_class:
            aucs = np.array([each.aucs(weights)["auc"] for each in self._each_class])
            return {"auc": _mean_of_defined(aucs)}
        if self._ranking is None:
            return {}
        found = self._ranking.aucs(weights)
        if not self._groups:
            return {**found}
        means = {f"mean {name}": power_mean(found[name]) for name in BIAS_AUCS}
        return {**found, **means, "bias_score": (found["auc"] + sum(means.values())) / 4}

    def _of_numbers(self, weights: Array) -> dict[str, float | Array]:
        if self._numbers is None:
            return {}
        (true, true_ranks), (estimate, estimate_ranks) = self._numbers
        ranks = [below(np.bincount(each, weights))[each] for each in (true_ranks, estimate_ranks)]
        return {
            "mae": _mean(np.abs(true - estimate), weights),
            "rmse": np.sqrt(_mean((true - estimate) ** 2, weights)),
            "pearson": _correlation(true, estimate, weights),
            "spearman": _correlation(ranks[0], ranks[1], weights),
        }


class ClassCounts:
    """Where each class is true, is predicted, and is both. A span must match in place and class."""

    def __init__(self, rows: pl.DataFrame, answers: TrueLabels) -> None:
        self.one_a_row = answers.one_a_row
        kind = "classes" if self.one_a_row else answers.kind
        true, predicted = (classes_of(rows[name], kind) for name in ("label", "prediction"))
        if self.one_a_row:
            hits = true.filter(rows["label"] == rows["prediction"])
        else:
            hits = true.join(predicted, on=true.columns, how="semi", maintain_order="left")
        self.classes = in_order(predicted["class"].unique(), answers.classes)
        code = pl.col("class").cast(pl.Enum(self.classes)).to_physical()
        self._lines = [
            [column.to_numpy().astype(np.intp) for column in each.select("row", code)]
            for each in (true, predicted, hits)
        ]

    def counts(self, weights: Array) -> list[Array]:
        return [np.bincount(codes, weights[rows], len(self.classes)) for rows, codes in self._lines]


def _class_rankings(rows: pl.DataFrame, answers: TrueLabels) -> list[Ranking]:
    """Each class against the rest."""
    columns = [name for name in rows.columns if name.startswith(OF_CLASS)]
    if not columns:
        return []
    members = classes_of(rows["label"], "sets" if answers.kind == "sets" else "classes")
    rankings = []
    for column in columns:
        positive = np.zeros(rows.height, bool)
        positive[members["row"].filter(members["class"] == column.removeprefix(OF_CLASS))] = True
        rankings.append(Ranking(rows[column], positive))
    return rankings


def _log_losses(rows: pl.DataFrame, answers: TrueLabels, positive: str | None) -> Array | None:
    """Minus the logarithm of each true label's probability, where the file has probabilities."""
    label, columns = pl.col("label"), [name for name in rows.columns if name.startswith(OF_CLASS)]
    if columns and answers.one_a_row:
        own = (pl.when(label == name.removeprefix(OF_CLASS)).then(name) for name in columns)
        given = pl.coalesce(*own, 0.0)
    elif answers.are_binary and "score" in rows.columns and rows["score"].is_between(0, 1).all():
        given = pl.when(label == positive).then("score").otherwise(1 - pl.col("score"))
    else:
        return None
    # As in scikit-learn, a sure mistake costs much and not infinitely much.
    least = np.finfo(np.float64).eps
    return rows.select(-given.clip(least, 1 - least).log()).to_series().to_numpy()


def _placed(labels: pl.Series, answers: TrueLabels) -> Array:
    """A number that no row has is on the scale all the same, unless the scale is declared."""
    names = labels.unique()
    declared = kind_of(answers.task).is_ordered and answers.task.labels
    others = {} if declared else dict(zip(names, as_numbers(names), strict=True))
    places = others | dict(answers.places)
    return labels.replace_strict(places, default=None, return_dtype=pl.Float64).to_numpy()


def _mean(values: Array, weights: Array) -> float:
    return float((values * weights).sum() / weights.sum())


def _mean_of_defined(values: Array) -> float:
    return float(np.nansum(values) / np.count_nonzero(~np.isnan(values)))


def _quadratic_kappa(true: Array, predicted: Array, weights: Array) -> float:
    """1 less the mean squared distance over that of labels and predictions paired by chance."""
    counted = weights > 0
    true, predicted, weights = true[counted], predicted[counted], weights[counted]
    if not len(true) or np.ptp(np.concatenate([true, predicted])) == 0:
        return np.nan
    middle = _mean(true, weights)
    by_chance = _mean((true - middle) ** 2 + (predicted - middle) ** 2, weights)
    return 1 - _mean((true - predicted) ** 2, weights) / by_chance


def _correlation(first: Array, second: Array, weights: Array) -> float:
    if not weights.any() or any(np.ptp(each[weights > 0]) == 0 for each in (first, second)):
        return np.nan
    first, second = first - _mean(first, weights), second - _mean(second, weights)
    spreads = np.sqrt(_mean(first**2, weights) * _mean(second**2, weights))
    return float(np.clip(_mean(first * second, weights) / spreads, -1, 1))
