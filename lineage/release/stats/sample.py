"""Find the random sample that people labelled, and the models that labelled the rest."""

import polars as pl

from lineage.errors import InputError, advice, counted
from lineage.history.query.selection import ids_where
from lineage.history.query.votes import TaskVotes
from lineage.history.records.batches import batches
from lineage.model.frames import among, without
from lineage.release.label_kinds import LabelsAs, as_numbers, classes_of
from lineage.release.stats.estimates import LEAST_SAMPLE, Sample
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

# A batch that was drawn from fewer of the rows says too little of them all.
_LEAST_REACH = 0.9


def sample_of(
    catalog: Catalog,
    commit: Commit,
    votes: TaskVotes,
    labels: pl.DataFrame,
    kind: LabelsAs,
    where: str | None,
) -> tuple[Sample | None, list[str]]:
    """The sample, if there is one, and notes. `labels` has id, label and status, in order."""
    latest = votes.latest.filter(pl.col("label").ne_missing(votes.task.abstain))
    by_models = latest.filter(annotator_kind="model").drop_nulls(["annotator", "label"])
    if by_models.is_empty():
        return None, []
    labels = labels.with_row_index("row")
    by_machines = votes.by_machines
    theirs = without(labels, by_machines)
    # What a tied set has kept would leave out every member that half of the people gave.
    tied = among(votes.counted, theirs.filter(status="tied")["id"])
    settled = without(theirs.drop_nulls("label"), tied["id"])
    people = pl.concat(each.select("id", "label") for each in (settled, tied))
    if where is None:
        drawn, reach = _handed_out(catalog, votes.task.name, labels.height)
    else:
        drawn, reach = ids_where(catalog, commit, where), 1
    asked, people = among(labels, drawn).height, among(people, drawn)
    # A plain label that repeats the model's leaves no event. So corrections alone are a sample of
    # its errors: either the rows that were left count with them, or they do not count.
    corrected, notes = among(people, votes.corrected)["id"], list[str]()
    if where is not None and 0 < len(corrected) == people.height:
        people = among(labels, drawn).drop_nulls().select("id", "label")
        notes += [_taken_as_confirmed(people.height - len(corrected))] * (asked > len(corrected))
    else:
        people = without(people, corrected)
    rows = among(labels, people["id"])["row"]
    if len(rows) < LEAST_SAMPLE:
        return None, _why_none(len(rows), where, len(by_machines), theirs["label"].count())

    def answers(given: pl.DataFrame) -> pl.DataFrame:
        return _answers(given.select("id", "label").join(labels.select("id", "row"), on="id"), kind)

    models = by_models.sort("annotator").partition_by("annotator", as_dict=True)
    sample = Sample(rows, answers(people), {k[0]: answers(v) for k, v in models.items()}, reach)
    if asked > len(rows):
        notes.append(
            f"People have not labelled {asked - len(rows):,} of the sample's "
            f"{counted(asked, 'row')}. The estimates hold only if those are like the rest."
        )
    return sample, notes


def _taken_as_confirmed(rows: int) -> str:
    return (
        "The sample's labels came without an annotator, so only their changes are on record. "
        f"People are taken to agree with the model on its other {counted(rows, 'row')}."
    )


def _handed_out(catalog: Catalog, task: str, rows: int) -> tuple[pl.Series, float]:
    """The rows of the batches that were drawn at random from nearly all `rows`, and the least share
    of those that one could reach. Drawing from the rest adds to a random sample."""
    drawn, least = pl.Series("id", dtype=pl.String), 1.0
    for batch in batches(catalog):
        body = batch.record.body
        reached = body["candidates"] + (0 if body["filtered"] else len(drawn))
        reach = min(reached / max(rows, batch.commit.body.rows), 1)
        if batch.task.name == task and body["choice"] == "random" and reach >= _LEAST_REACH:
            drawn = pl.concat([drawn, batch.lines.filter(~pl.col("gold"))["id"]]).unique()
            least = min(least, reach)
    return drawn, least


def _why_none(sampled: int, where: str | None, by_machines: int, by_people: int) -> list[str]:
    if where is not None:
        raise InputError(
            f"people have labelled {counted(sampled, 'row')} of the sample, "
            f"and an estimate takes {LEAST_SAMPLE}",
            "Commit their labels with an annotator, so that those like the model's count too.",
        )
    note = advice(
        "Only models or rules have labelled {rows}. To estimate what people would say, have them "
        "label a random sample from `lineage assign --rows N`",
        ", or name one with {--sample-where}.",
        rows=counted(by_machines, "row"),
    )
    return [note] * bool(by_machines and by_people)


def _answers(given: pl.DataFrame, kind: LabelsAs) -> pl.DataFrame:
    """Where a row has several labels, which are tied votes, they share it."""
    given = given.with_columns(value=1 / pl.len().over("row"))
    if kind == "numbers":
        parts = given.with_columns(pl.col("value") * as_numbers(given["label"]), label=pl.lit(""))
    else:
        classes = classes_of(given["label"], kind).unique(["row", "class"])
        parts = given[classes["row"]].with_columns(label=classes["class"])
    return parts.group_by("row", pl.col("label").alias("class")).agg(pl.col("value").sum())
