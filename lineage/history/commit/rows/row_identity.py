"""Give each line of a commit's files the id of its row."""

from collections.abc import Sequence

from lineage.formats.records.reading import Records
from lineage.formats.tables.spool import Spool
from lineage.history.commit.rows import damage, matching, named_splits, repeats
from lineage.history.commit.rows.respelled_ids import read_respelled_ids
from lineage.history.commit.rows.split_ids import prefix_split_ids
from lineage.history.commit.rows.token_texts import read_tokens_as_stored_texts
from lineage.history.read.timeline import Timeline
from lineage.model.columns import keys_of


def identify_rows(
    files: Sequence[Records], texts: Spool, store: Timeline, verbatim: bool = False
) -> list[str]:
    """Give every line the id of its row. Returns warnings.

    Whatever the files' order, those with their own ids go first, and those with a tool's last.
    With `verbatim`, no id or text is taken for a copy of the store's.
    """
    timeline = Timeline().with_aliases(store.aliases) if verbatim else store
    columns = (column for file in files for column in file.roles.columns.values())
    keys = sorted(set(keys_of([*timeline.head.columns, *columns], "text")))
    for file in files:
        matching.find_added_rows(file, timeline)
    warnings = [w for file in files for w in damage.spreadsheet_damage(file, texts, timeline)]
    read_tokens_as_stored_texts(files, keys, texts, timeline)
    named_splits.name_splits(files, timeline)
    named_splits.clear_hidden_labels(files, timeline)
    prefix_split_ids(files, timeline)
    warnings += read_respelled_ids(files, keys, texts, timeline)
    if not all(file.roles.id for file in files):
        warnings += matching.find_rows_by_text(files, keys, texts, timeline, store)
    done = [file for file in files if not file.lines["tool_id"].count()]
    for file in [file for file in files if file.lines["tool_id"].count()]:
        warnings += matching.match_tool_ids(file, done, keys, texts, timeline)
        done.append(file)
    named_splits.keep_stored_splits(files, timeline)
    repeats.compare_texts(files, keys, texts, timeline)
    for file in files:
        warnings += damage.numbers_turned_into_dates(file, timeline)
        warnings += repeats.drop_varying_attributes(file)
    return warnings
