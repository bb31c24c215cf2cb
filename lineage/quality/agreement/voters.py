"""Choose whose votes are compared, and split them into groups."""

import polars as pl

from lineage.errors import NotFoundError, UsageError, advice, listed, quoted
from lineage.history.query.cells import cells_in, column_named
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Task, column_key
from lineage.model.frames import are_distinct
from lineage.model.ordering import as_people_count
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

GUIDELINE = "guideline"
BY_PERSON = pl.col("annotator_kind") == "person"
_MOST_GROUPS = 100


def is_answer(task: Task) -> pl.Expr:
    """Whether a vote is not an abstention."""
    return pl.col("label").is_not_null() & pl.col("label").ne_missing(task.abstain)


def answers(votes: pl.DataFrame, task: Task) -> pl.DataFrame:
    kept = votes.select("id", "annotator", "label", "annotator_kind", "guideline")
    return kept.filter(is_answer(task))


def people_suffice(votes: pl.DataFrame) -> bool:
    """If not, models and rules are counted too, or there would be nothing to compare."""
    people = votes.select("id", "annotator_kind").filter(BY_PERSON)
    return people.height == votes.height or not are_distinct(people["id"])


def grouped(
    votes: pl.DataFrame, catalog: Catalog, commit: Commit, by: str
) -> tuple[pl.DataFrame, list[str | None]]:
    """The votes with their `group`, a guideline or an attribute's value; and the groups."""
    key = column_key(by)
    attributes = {c.key: c for c in commit.body.columns if c.role == "attribute"}
    if key == GUIDELINE:
        values, order = votes[GUIDELINE], Timeline.at(catalog, commit).guidelines
    elif column := column_named(attributes.values(), by):
        values = cells_in(catalog, commit, votes["id"], column)
        if (count := values.n_unique()) > _MOST_GROUPS:
            raise UsageError(
                f"{quoted(by)} has {count:,} values, and --by takes at most {_MOST_GROUPS}",
                advice("Choose a coarser attribute", ", or fewer rows with {--where}."),
            )
        order = sorted(values.drop_nulls().unique(), key=as_people_count)
    else:
        names = listed([GUIDELINE, *(c.name for c in attributes.values())], most=20)
        hint = advice("{--by} takes {names}.", names=names)
        raise NotFoundError(f"{commit.version} has no attribute {quoted(by)}", hint)
    used = set(values.unique())
    return votes.with_columns(group=values), [each for each in (None, *order) if each in used]
