"""Set aliases, which give names to annotators whom a tool knows only by number."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from lineage.errors import NotFoundError, UsageError, listed, quoted
from lineage.history.commit.committing import publish
from lineage.history.read.timeline import Timeline
from lineage.history.write.draft import Draft
from lineage.history.write.outcome import settle
from lineage.model.aliases import with_alias
from lineage.model.record_kinds import ALIASES
from lineage.model.results import CommitResult
from lineage.store.transaction import Transaction, checked_name


def set_aliases(transaction: Transaction, names: Mapping[str, str | None]) -> CommitResult:
    """Commit aliases. Events keep the file's annotator, so an alias can always be corrected."""
    catalog = transaction.catalog
    catalog.require_store()
    changes = [
        (
            checked_name(alias, "an annotator"),
            name if name is None else checked_name(name, "an annotator"),
        )
        for alias, name in names.items()
    ]
    old = new = catalog.aliases
    for alias, name in changes:
        _check(new, alias, name)
        new = with_alias(new, alias, name)
    timeline = Timeline(catalog.commits).with_aliases(new)
    outcome = settle(
        timeline, Draft.of_events(timeline, catalog.tasks, pl.DataFrame()), transaction.stamp
    )
    record = ALIASES.new(transaction.stamp, {"changes": changes})
    result = publish(transaction, timeline, outcome.made_by("alias"), *[record] * (new != old))
    seen = timeline.lines("events", columns=["annotator"])["annotator"].unique()
    if unseen := sorted((new.keys() - old.keys()) - set(seen)):
        return replace(result, warnings=(f"No label has come from {listed(unseen)} so far.",))
    return result


def _check(aliases: Mapping[str, str], alias: str, name: str | None) -> None:
    if name is None and alias not in aliases:
        hint = "`lineage annotators alias` lists them."
        raise NotFoundError(f"there is no alias {quoted(alias)}", hint)
    if name is not None and aliases.get(name, name) == alias:
        raise UsageError(f"{quoted(alias)} and {quoted(name)} are one annotator already")
