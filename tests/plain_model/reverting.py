"""What `revert` does, as docs/history.md states it."""

from tests.plain_model.labels import last_marks, withdrawn
from tests.plain_model.versions import CELLS


def undo(new, before, after, erased):
    """Fills in `new`, which takes back what happened from `before` to `after`."""
    now = new.before
    new.undoes = after.made_of - before.made_of
    for id in {id for version in after.made_of for id in version.rows} - erased:
        was, became, row = (each.rows.get(id) for each in (before, after, now))
        if was and not became and row:  # a later commit has added it again
            continue
        if was and became and row:
            new.rows[id] = {c: was[c] if row[c] == became[c] else row[c] for c in CELLS}
        elif was and not became:
            new.rows[id] = dict(was)
        elif became and not was:
            new.rows.pop(id, None)
        _undo_events(new, before, after, id)
    new.rules.guidelines = _guidelines(now, before, after)


def _undo_events(new, before, after, id):
    now = new.before
    goes, returns = id in now.rows and id not in new.rows, id in new.rows and id not in now.rows

    def is_undone(event):
        cleared_by_merge = event.snapshot and event.version.operation == "merge"
        later = event.version not in before.made_of
        return event.version in new.undoes or (later and (goes or (returns and cleared_by_merge)))

    undone = [e for e in now.events(id) if is_undone(e) and not (e.target and e.predates)]
    touched = {event.target or event for event in undone}
    marks = last_marks([event for event in now.events(id) if event.version not in after.made_of])
    withdrawn_since = {event for event, mark in marks.items() if mark.kind == "withdraw"}
    wanted, standing = set(before.live(id)) - withdrawn_since, now.live(id)
    for event in (event for event in now.events(id) if event in touched):
        if event in wanted and event not in standing:
            new.mark(event, "restore")
        elif event in standing and event not in wanted:
            new.mark(event, "withdraw" if event in withdrawn(before.events(id)) else "retract")


def _guidelines(now, before, after):
    """A guideline whose only use is reverted loses its place."""
    if after is now:
        return list(before.rules.guidelines)
    later = now.made_of - after.made_of
    used = {version.guideline for version in later}
    used.update(*(v.rules.guidelines for v in later if v.operation in ("revert", "merge")))
    unused = set(after.rules.guidelines) - set(before.rules.guidelines) - used
    names = dict.fromkeys(now.rules.guidelines + before.rules.guidelines)
    return [name for name in names if name not in unused]
