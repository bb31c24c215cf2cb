"""Work out what a file's classes are called now, where a remap has renamed them."""

from collections.abc import Sequence

from lineage.errors import InputError
from lineage.formats.records.reading import Records
from lineage.history.read.class_names import has_remaps, remaps_at
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Task
from lineage.model.origin import Origin
from lineage.model.remaps import renaming
from lineage.store.commits import Commit


def renames_for(
    files: Sequence[Records], task: Task, timeline: Timeline, base: Commit | None
) -> dict[str, str]:
    """Any file may say a former name. One from a known version means every name as that did.

    Only this tells what a file means by a name that has passed to another class, as in a swap.
    """
    if not has_remaps(timeline.ancestry):
        return task.former_names
    found = []
    for file in files:
        versions = [base] if base else _versions_of(file, timeline)
        for then in {remaps_at(commit, task.name) for commit in versions} or {task.remaps}:
            found.append(task.former_names | renaming(then, task.remaps))
    if any(names != found[0] for names in found):
        raise InputError(
            "some of these rows were exported before a remap, and some after it",
            "A class's name may mean two things. Commit them one export at a time.",
        )
    return found[0]


def _versions_of(file: Records, timeline: Timeline) -> list[Commit]:
    """Those that its rows were exported from, or else the first that read these very bytes."""
    texts = () if file.origins is None else file.origins.unique().to_list()
    starts = tuple(origin.commit for text in texts if (origin := Origin.read(text)))
    if exported := [commit for commit in timeline.ancestry if commit.id.startswith(starts)]:
        return exported
    digest = file.source.sha256
    same = (c for c in timeline.ancestry if any(s.sha256 == digest for s in c.body.sources))
    return list(same)[:1] if digest else []
