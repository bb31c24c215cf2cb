"""Who gave the labels on each line of a commit's files."""

from collections.abc import Sequence

import polars as pl

from lineage.formats.records import Records
from lineage.history.settings import Settings
from lineage.history.timeline import Timeline


def name_annotators(files: Sequence[Records], settings: Settings, timeline: Timeline) -> None:
    """Give each file its `voters`."""
    for file in files:
        default = settings.annotator or (file.table.layout and file.table.layout.default_annotator)
        who = pl.col("annotator").fill_null(pl.lit(default, pl.String))
        file.voters = file.lines.select(who).to_series()
