"""Aggregate votes on sets, one member at a time: each is a question of yes or no."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lineage.errors import counted
from lineage.model import progress
from lineage.model.columns import Task
from lineage.model.frames import aligned
from lineage.model.kinds.sets import Sets
from lineage.model.ordering import in_order
from lineage.quality.arrays import Codes, Floats
from lineage.quality.methods import auto
from lineage.quality.methods.ballots import MOST_CELLS, Ballots

_KIND, _NO_OR_YES = Sets(), pl.Series("label", ["no", "yes"])
# Fewer mentions say nothing of who overlooks a member, so it keeps its share of the votes.
_FEWEST_MENTIONS = 20
_MOST_ANSWERS = 100_000_000
_ROUNDING, _UNDISPUTED = 1e-7, 0.51
# Each fit doubts even a unanimous no. Counted in full, those doubts add up to twice the real risk.
_UNNAMED_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class SetLabels:
    """`rows` has id, label, confidence and votes. `named` has the `probability` of each `part`
    that was given to a `row`. `undefined` says why these are a plain count, if they must be."""

    rows: pl.DataFrame
    named: pl.DataFrame
    members: list[str]
    converged: bool
    undefined: str | None

    @property
    def has_columns(self) -> bool:
        return self.rows.height * len(self.members) <= MOST_CELLS

    def probabilities(self, order: Codes) -> pl.DataFrame:
        """p_MEMBER for each, with the rows in this order."""
        table = np.zeros((len(self.members), self.rows.height))
        member = self.named["part"].cast(pl.Enum(self.members)).to_physical().to_numpy()
        table[member, self.named["row"].to_numpy()] = self.named["probability"].to_numpy()
        names = [f"p_{name}" for name in self.members]
        return pl.DataFrame(dict(zip(names, table[:, order], strict=True)))


def by_member(votes: pl.DataFrame, known: pl.DataFrame, task: Task, weighs: bool) -> SetLabels:
    """A row has only members that somebody gave it. The `known` answers stand as they are."""
    ballots = Ballots.of(votes, known)
    parts = _KIND.parts(ballots.classes.to_frame().with_row_index("set"))
    sets_with = dict(parts.group_by("part").agg("set").iter_rows())
    cast = pl.DataFrame({"row": ballots.row, "set": ballots.label})
    given = cast.join(parts, on="set").group_by("row", "part").len("support")
    mentions = given.group_by("part").agg(pl.sum("support"))
    common = mentions.filter(pl.col("support") >= _FEWEST_MENTIONS)["part"].sort()
    undefined = None
    if weighs and common.is_empty():
        undefined = f"no member was given {_FEWEST_MENTIONS} times"
    elif weighs and len(common) * votes.height > _MOST_ANSWERS:
        undefined = (
            f"{counted(len(common), 'member')} times the votes is over the limit of "
            f"{_MOST_ANSWERS:,}"
        )
    weighs = weighs and undefined is None

    shares = given["support"] / ballots.votes_a_row[given["row"].to_numpy()]
    by_part = given.select("row", "part", probability=shares).partition_by("part", as_dict=True)
    converged, is_whole = True, np.ones(len(ballots.ids))
    with progress.step("Weighing each member", len(common)) as advance:
        for member in common if weighs else ():
            chances, settled = _fitted(ballots, sets_with[member])
            own = by_part[member,]
            rows = own["row"].to_numpy()
            # What nobody disputes stands, however rare the member is and however few gave it.
            least = np.where(own["probability"] == 1, _UNDISPUTED, 0)
            by_part[member,] = own.with_columns(probability=np.maximum(chances[rows], least))
            chances[rows] = 0
            is_whole *= (1 - chances) ** _UNNAMED_WEIGHT
            converged &= settled
            advance(1)
    anchored = pl.DataFrame({"row": ballots.anchored, "set": ballots.anchor[ballots.anchored]})
    sure = anchored.join(parts, on="set").select("row", "part", probability=1.0)
    open_parts = (each.join(anchored, on="row", how="anti") for each in by_part.values())
    named = pl.concat([sure, *open_parts]).sort("row", "part")

    found = (
        _likeliest(ballots, named, is_whole) if weighs else _counted(ballots, named, votes, task)
    )
    answer = aligned(ballots.ids, known)["label"]
    found = found.select(
        id=ballots.ids,
        label=pl.coalesce(answer, "label"),
        confidence=pl.when(answer.is_null()).then("confidence").otherwise(1.0),
        votes=ballots.votes_a_row,
    )
    members = in_order(sets_with, (name for name in task.labels if name in sets_with))
    return SetLabels(found, named, members, converged, undefined)


def _fitted(ballots: Ballots, sets: list[int]) -> tuple[Floats, bool]:
    """By row, the chance that it has the member which these of the ballots' sets hold."""
    holds = np.isin(np.arange(len(ballots.classes)), sets).astype(np.intp)
    anchor = np.where(ballots.anchor < 0, -1, holds[ballots.anchor])
    fit = auto.fit(replace(ballots, classes=_NO_OR_YES, label=holds[ballots.label], anchor=anchor))
    return fit.posteriors[:, 1], fit.converged


def _by_row(ballots: Ballots, named: pl.DataFrame, **figures: pl.Expr) -> pl.DataFrame:
    rows = pl.DataFrame({"row": np.arange(len(ballots.ids))})
    return rows.join(named.group_by("row").agg(**figures), "row", "left", maintain_order="left")


def _counted(
    ballots: Ballots, named: pl.DataFrame, votes: pl.DataFrame, task: Task
) -> pl.DataFrame:
    """A row's confidence is the share of votes on the winning side of its closest member."""
    share = pl.col("probability")
    closest = _by_row(ballots, named, confidence=pl.max_horizontal(share, 1 - share).min())
    labels = aligned(ballots.ids, _KIND.compromise(votes, task))["label"]
    return pl.DataFrame([labels, closest["confidence"].fill_null(1.0)])


def _likeliest(ballots: Ballots, named: pl.DataFrame, is_whole: Floats) -> pl.DataFrame:
    """A row that no vote left empty keeps its likeliest member, unless two are level. Its
    confidence is the probability of just that set, and `is_whole` is that of no other member."""
    is_empty = (ballots.classes == "[]").to_numpy()[ballots.label]
    may_be_empty = np.bincount(ballots.row, is_empty) > 0
    chance = pl.col("probability")
    is_best = (chance >= chance.max().over("row") - _ROUNDING) & pl.col("needs_one")
    named = named.with_columns(needs_one=~may_be_empty[named["row"].to_numpy()])
    named = named.with_columns(is_kept=(chance > 0.5 + _ROUNDING) | is_best)
    kept = pl.col("is_kept")
    rows = _by_row(
        ballots,
        named,
        part=pl.col("part").filter(kept),
        is_tied=(kept & (chance <= 0.5 + _ROUNDING)).sum() > 1,
        exactly=pl.when(kept).then(chance).otherwise(1 - chance).product(),
        none=((1 - chance) * pl.col("needs_one")).product(),
    )
    return rows.select(
        label=pl.when(~pl.col("is_tied").fill_null(False)).then(
            _KIND.encoded(rows["part"].fill_null([]))
        ),
        confidence=(pl.col("exactly") / (1 - pl.col("none"))).fill_null(1.0).clip(0, 1)
        * pl.Series(is_whole),
    )
