"""Which row each line of a commit's files is about."""

from collections.abc import Sequence

from lineage.formats.records import Records
from lineage.formats.spool import Spool
from lineage.history import repeats
from lineage.history.damage import spreadsheet_damage
from lineage.history.timeline import Timeline


def identify_rows(files: Sequence[Records], texts: Spool, timeline: Timeline) -> list[str]:
    """Give every line the id of its row. Returns warnings."""
    warnings: list[str] = []
    for number, file in enumerate(files):
        warnings += spreadsheet_damage(file, timeline)
        if not file.roles.id or file.lines["tool_id"].count():
            from lineage.history.matching import find_rows

            warnings += find_rows(file, files[:number], texts, timeline)
        warnings += repeats.drop_varying_attributes(file)
    return warnings
