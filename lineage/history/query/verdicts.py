"""Export preferences as trainers read them: the winner as `chosen`, and the other as `rejected`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from lineage.errors import advice, counted
from lineage.formats.registry import Format
from lineage.formats.tables.preferences import swapped, verdict_names
from lineage.formats.tools.task_files import Dataset
from lineage.model.columns import Column, Task
from lineage.model.kinds.preference import ANSWERS


@dataclass
class Verdicts:
    """`task` names the winners. `undecided` counts the pairs that had none, so far."""

    task: str
    undecided: int = 0

    @classmethod
    def of(
        cls, format: Format, columns: Sequence[Column], tasks: Sequence[Task]
    ) -> "Verdicts | None":
        """A workbook or a labelling tool is for people, who need the answers in a fixed order."""
        names = [task.name for task in tasks if task.kind == "preference"]
        is_for_people = format.tool or (format.spreadsheet and format.binary)
        has_answers = {column.name for column in columns} >= set(ANSWERS)
        return cls(names[0]) if len(names) == 1 and has_answers and not is_for_people else None

    def rows(self, batch: pl.DataFrame) -> pl.DataFrame:
        won = batch.filter(pl.col(self.task).is_in(["a", "b"]))
        self.undecided += batch.height - won.height
        ordered = swapped(won, won[self.task] == "b").drop(self.task)
        return ordered.rename(verdict_names(batch.columns))

    def described(self, data: Dataset) -> Dataset:
        names = verdict_names([*data.texts, *data.attributes])
        return replace(
            data,
            texts=[names.get(name, name) for name in data.texts],
            attributes=[names.get(name, name) for name in data.attributes],
            tasks=[task for task in data.tasks if task.name != self.task],
        )

    def warnings(self) -> list[str]:
        if not self.undecided:
            return []
        return [
            advice(
                "Left out {pairs} without a winner. A workbook has every pair.",
                "So has an export that names answer_a and answer_b in {--columns}.",
                pairs=counted(self.undecided, "pair"),
            )
        ]
