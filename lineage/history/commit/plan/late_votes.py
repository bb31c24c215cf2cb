"""Keep late votes from overturning a correction that their annotators could not have seen."""

from datetime import timedelta

import polars as pl

from lineage.errors import advice, counted, listed
from lineage.history.commit.plan.bases import FileBase
from lineage.model.frames import aligned, last_per_id

_label, _kind, _cast = pl.col("label"), pl.col("kind"), pl.col("labelled_at")


def with_predates(
    votes: pl.DataFrame,
    corrections: pl.DataFrame,
    base: FileBase | None,
    confirm: bool,
    notes: list[str],
) -> pl.DataFrame:
    """Mark each of `votes` with the one of `corrections` that it must not overturn."""
    if corrections.is_empty():
        return votes
    # Where the correction states a time of its own, the label rules compare the two.
    made = aligned(votes["id"], corrections.filter(_cast.is_null()))["time"]
    # A date alone may mean any hour of that day.
    latest = pl.when(_cast == _cast.dt.truncate("1d")).then(_cast + timedelta(1)).otherwise(_cast)
    is_late = (latest < made).fill_null(False) & (not confirm)
    if base is not None:
        is_late |= _cast.is_null() & pl.col("id").is_in(base.unseen(corrections)["id"].implode())
    corrected = aligned(votes["id"], corrections)
    votes = votes.with_columns(predates=pl.when(is_late).then(corrected["commit"]))
    against = votes.filter(pl.col("predates").is_not_null(), _label != corrected["label"])
    if against.height:
        ids = against["id"].unique(maintain_order=True)
        options = advice("{--base HEAD} {--confirm}" if base else "{--confirm}")
        notes.append(
            advice(
                "{some} cast before a correction will not overturn it: {which}.",
                "With {options}, such votes count.",
                some=counted(against.height, "vote"),
                which=listed(ids, len(ids)),
                options=options,
            )
        )
    return votes


def corrections_in(history: pl.DataFrame) -> pl.DataFrame:
    """Each row's last `set`, if it went against an earlier label. A row's first label is none."""
    events = history.filter(_kind.is_in(["set", "vote"])).with_row_index()
    sets = last_per_id(events.filter(kind="set")).drop_nulls("label")
    earlier = events.join(sets.select("id", "index", "label"), on="id", suffix="_set")
    overruled = earlier.filter(pl.col("index") < pl.col("index_set"), _label != pl.col("label_set"))
    return sets.join(overruled, on="id", how="semi")
