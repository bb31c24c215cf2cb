"""Names for annotators whom a tool knows by number."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from lineage.errors import NotFoundError, UsageError, listed, quoted
from lineage.history.commit import publish
from lineage.history.draft import Draft
from lineage.history.outcome import settle
from lineage.history.timeline import Timeline
from lineage.model.records import Record
from lineage.model.results import CommitResult
from lineage.store.transaction import Transaction, checked_name


def set_aliases(transaction: Transaction, names: Mapping[str, str | None]) -> CommitResult:
    """Events keep the annotator that the file gave, so an alias can always be corrected."""
    catalog = transaction.catalog
    catalog.require_store()
    old, new = catalog.aliases, _updated(catalog.aliases, names)
    timeline = Timeline(catalog.commits).with_aliases(new)
    renamed = [name for name in {*old, *new} if old.get(name) != new.get(name)]
    events = timeline.lines("events", columns=("id", "kind", "annotator"))
    votes = events.filter(pl.col("kind") == "vote", pl.col("annotator").is_in(renamed))

    draft = Draft.of_events(timeline, catalog.tasks, pl.DataFrame())
    draft = replace(draft, recount=votes["id"].unique(maintain_order=True))
    outcome = settle(timeline, draft, transaction.stamp).made_by("alias", aliases=new)
    if outcome.is_empty and renamed:
        transaction.publish(Record.new("aliases", transaction.stamp, {"aliases": new}))
    result = publish(transaction, timeline, outcome)
    if unseen := sorted((new.keys() - old.keys()) - set(events["annotator"].unique())):
        return replace(result, warnings=(f"No label has come from {listed(unseen)} so far.",))
    return result


def _updated(old: Mapping[str, str], names: Mapping[str, str | None]) -> dict[str, str]:
    """Every alias leads straight to a name that is no alias itself."""
    aliases = dict(old)
    for given, name in names.items():
        alias = checked_name(str(given), "an annotator")
        if name is None:
            if aliases.pop(alias, None) is None:
                hint = "`lineage annotators alias` lists them."
                raise NotFoundError(f"there is no alias {quoted(alias)}", hint)
            continue
        name = checked_name(name, "an annotator")
        final = aliases.get(name, name)
        if final == alias:
            raise UsageError(f"{quoted(alias)} and {quoted(name)} are one annotator already")
        aliases = {key: final if value == alias else value for key, value in aliases.items()}
        aliases[alias] = final
    return aliases
