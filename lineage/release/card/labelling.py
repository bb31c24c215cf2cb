"""Who labelled one task, and how well they agree."""

from dataclasses import replace

import polars as pl

from lineage.errors import InputError, UsageError
from lineage.history import rules
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Task
from lineage.model.frames import among, last_per_id, without
from lineage.quality.judging.results import Judgement
from lineage.release.card.results import CardAgreement, Labeller, ModelLabels, TaskSheet
from lineage.release.stats.results import Stats
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

_kind, _id = pl.col("kind"), pl.col("id")


def task_sheet(catalog: Catalog, commit: Commit, task: Task, stats: Stats) -> TaskSheet:
    timeline = Timeline.at(catalog, commit).with_aliases(catalog.aliases)
    events = timeline.events(None, task.name)
    events = among(rules.live(events), timeline.rows()["id"]).filter(_kind != "gold")
    labels = timeline.labels(task.name, columns=["label", "status"]).drop_nulls("label")
    answers = events.filter(_kind.is_in(["vote", "adjudication"])).with_columns(_whose(catalog))

    # A label that came without an annotator may be anybody's, so it is not called a machine's.
    by_people = answers.filter(~pl.col("whose").is_in(["model", "rule"]))
    not_machines = pl.concat([by_people["id"], events.filter(kind="set")["id"]])
    consensus = among(events.filter(kind="consensus"), labels.filter(status="consensus")["id"])
    votes = rules.latest_votes(answers.filter(kind="vote"))
    by_machines = without(labels, not_machines)["id"]
    return TaskSheet(
        name=task.name,
        kind=task.kind,
        labels_as=stats.labels_as,
        labelled=stats.labelled,
        classes=stats.classes,
        values=stats.values,
        statuses=stats.statuses,
        stale=stats.stale,
        guidelines=stats.guidelines,
        labellers=_labellers(answers.drop_nulls("voter")),
        unnamed_votes=votes["voter"].null_count(),
        unattributed=labels.filter(status="set").height,
        machine_labelled=len(by_machines),
        model_annotators=_models(catalog, commit, task, votes, by_machines),
        consensus_methods=tuple(last_per_id(consensus)["annotator"].unique().sort()),
        agreement=_agreement(catalog, commit, task) if votes["id"].is_duplicated().any() else None,
    )


def _whose(catalog: Catalog) -> pl.Expr:
    """An event's own kind is `person` wherever nobody has said otherwise."""
    aliases = catalog.aliases
    kinds = {aliases.get(name, name): kind for name, kind in catalog.annotator_kinds.items()}
    stated = pl.col("voter").replace_strict(kinds, default="unstated", return_dtype=pl.String)
    own = pl.col("annotator_kind")
    return pl.when(own != "person").then(own).otherwise(stated).alias("whose")


def _labellers(answers: pl.DataFrame) -> tuple[Labeller, ...]:
    counts = answers.group_by("voter", "whose").agg(
        rows=_id.filter(_kind == "vote").n_unique(),
        decisions=_id.filter(_kind == "adjudication").n_unique(),
    )
    busiest = counts.sort(-pl.col("rows", "decisions").cast(pl.Int64), "voter", "whose")
    return tuple(Labeller(*line) for line in busiest.iter_rows())


def _models(
    catalog: Catalog, commit: Commit, task: Task, votes: pl.DataFrame, alone: pl.Series
) -> tuple[ModelLabels, ...]:
    votes = votes.filter(pl.col("label").ne_missing(task.abstain), annotator_kind="model")
    if votes.is_empty():
        return ()
    from lineage.quality.judging.judge import judge

    rows = dict(among(votes, alone).group_by("voter").len().iter_rows())
    try:
        found = judge(catalog, commit, task).models
    except (InputError, UsageError) as refusal:  # the rest of the datasheet still holds
        found = tuple(
            Judgement(name, "cannot tell", f"Cannot tell for {name}: {refusal.message}.", 0, 0)
            for name in votes["voter"].drop_nulls().unique().sort()
        )
    return tuple(
        ModelLabels(
            m.annotator,
            rows.get(m.annotator, 0),
            m.verdict,
            m.sentence,
            m.winning_rate,
            m.advantage,
        )
        for m in found
    )


def _agreement(catalog: Catalog, commit: Commit, task: Task) -> CardAgreement:
    from lineage.quality.agreement.measure import usual_panel

    try:
        panel, of_people = usual_panel(catalog, commit, task)
    except InputError:  # a vote has no place on the scale, so they are compared as classes
        panel, of_people = usual_panel(catalog, commit, replace(task, kind="class"))
    found = panel.figures()
    return CardAgreement(
        rows=found.rows,
        annotators=found.annotators,
        voters="people" if of_people else "all",
        raw=found.raw,
        fleiss=found.fleiss,
        alpha=found.alpha,
        level=panel.levels[0],
        interval=found.intervals.get("alpha"),
        undefined=found.undefined.get("alpha"),
    )
