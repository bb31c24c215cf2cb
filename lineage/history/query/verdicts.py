"""Export preferences as trainers read them: the winner as `chosen`, and the other as `rejected`."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from lineage.errors import advice, counted
from lineage.formats.registry import Format
from lineage.formats.tables.preferences import swapped, verdict_names
from lineage.formats.tools.task_files import Dataset
from lineage.history.query.transforms import Batches, Transform
from lineage.model.columns import Column, Task
from lineage.model.kinds.preference import ANSWERS


def as_verdicts(
    format: Format, columns: Sequence[Column], tasks: Sequence[Task]
) -> Transform | None:
    """A workbook or a labelling tool is for people, who need the answers in a fixed order."""
    winners = [task.name for task in tasks if task.kind == "preference"]
    is_for_people = format.tool or (format.spreadsheet and format.binary)
    own = [column.name for column in columns]
    can_rename = set(own) >= set(ANSWERS) and set(own).isdisjoint(verdict_names(own).values())
    if is_for_people or len(winners) != 1 or not can_rename:
        return None
    winner, undecided = winners[0], list[int]()

    def apply(batches: Batches) -> Batches:
        for batch in batches:
            won = batch.filter(pl.col(winner).is_in(["a", "b"]))
            undecided.append(batch.height - won.height)
            yield swapped(won, won[winner] == "b").drop(winner).rename(verdict_names(batch.columns))

    def describe(data: Dataset) -> Dataset:
        names = verdict_names([*data.texts, *data.attributes])
        return replace(
            data,
            texts=[names.get(name, name) for name in data.texts],
            attributes=[names.get(name, name) for name in data.attributes],
            tasks=[task for task in data.tasks if task.name != winner],
        )

    def warnings() -> list[str]:
        left_out = advice(
            "Left out {pairs} without a winner. A workbook has every pair.",
            "So has an export that names answer_a and answer_b in {--columns}.",
            pairs=counted(sum(undecided), "pair"),
        )
        return [left_out] if sum(undecided) else []

    return Transform(apply, describe=describe, warnings=warnings)
