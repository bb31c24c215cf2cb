"""Work out what a file's classes are called now, where a remap has renamed them."""

from collections.abc import Sequence

from lineage.errors import InputError
from lineage.formats.records.reading import Records
from lineage.history.read.class_names import has_remaps, remaps_at
from lineage.history.read.timeline import Timeline
from lineage.history.records.batches import Batch, named_in
from lineage.model.batches import SHEET
from lineage.model.columns import Task
from lineage.model.origin import Origin
from lineage.model.remaps import renaming
from lineage.store.commits import Commit


def renames_for(
    files: Sequence[Records],
    task: Task,
    timeline: Timeline,
    base: Commit | None,
    batches: Sequence[Batch],
) -> dict[str, str]:
    """Any file may say a former name. One from a known version means every name as that did.

    Only this tells what a file means by a name that has passed to another class, as in a swap.
    """
    if not has_remaps(timeline.ancestry):
        return task.former_names
    found = []
    for file in files:
        versions = [base] if base else _versions_of(file, timeline, batches)
        for then in {remaps_at(commit, task.name) for commit in versions} or {task.remaps}:
            found.append(task.former_names | renaming(then, task.remaps))
    if any(names != found[0] for names in found):
        raise InputError(
            "some of these rows were written out before a remap, and some after it",
            "A class's name may mean two things. Commit them one file at a time.",
        )
    return found[0]


def _versions_of(file: Records, timeline: Timeline, batches: Sequence[Batch]) -> list[Commit]:
    """Those that it was handed out or exported from, or else the first that read its bytes."""
    if file.is_returned:
        return [batch.commit for batch in named_in(batches, set(file.carried[SHEET].drop_nulls()))]
    texts = () if file.origins is None else file.origins.unique().to_list()
    starts = tuple(origin.commit for text in texts if (origin := Origin.read(text)))
    if exported := [commit for commit in timeline.ancestry if commit.id.startswith(starts)]:
        return exported
    digest = file.source.sha256
    same = (c for c in timeline.ancestry if any(s.sha256 == digest for s in c.body.sources))
    return list(same)[:1] if digest else []
