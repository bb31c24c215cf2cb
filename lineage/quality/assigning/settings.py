"""The options of `assign`, and what it returns."""

from dataclasses import dataclass

from lineage.errors import UsageError, quoted
from lineage.formats.registry import format_names
from lineage.model.display import Result

# A sheet is any table, or a labelling tool's tasks.
FORMATS = format_names(lambda each: each.write or (each.tool and each.write_dataset))


@dataclass(frozen=True)
class AssignSettings:
    to: tuple[str, ...]
    task: str | None
    guideline: str | None
    rows: int | None
    where: str | None
    pilot: int | None
    overlap: float
    gold: float
    unsure: bool
    format: str
    seed: int

    def __post_init__(self) -> None:
        if not self.to:
            raise UsageError("there is nobody to hand the rows to", "Name them with --to.")
        if self.format not in FORMATS:
            hint = f"Use one of: {', '.join(FORMATS)}."
            raise UsageError(f"work cannot be handed out as {quoted(self.format)}", hint)
        for name, share in (("overlap", self.overlap), ("gold", self.gold)):
            if not 0 <= share <= 1:
                raise UsageError(f"--{name} is a share from 0 to 1", "Write it as 0.2 or 20%.")
        for name, rows in (("rows", self.rows), ("pilot", self.pilot)):
            if rows is not None and rows < 1:
                raise UsageError(f"--{name} is a number of rows, 1 or more")
        if self.pilot and (self.rows or self.overlap or self.unsure):
            raise UsageError(
                "--pilot gives the same rows to everybody",
                "Leave out --rows, --overlap and --unsure.",
            )
        if self.overlap and len(self.to) < 2:
            raise UsageError("--overlap needs two annotators or more")


@dataclass(frozen=True)
class HandedSheet:
    """Of its `rows`, `shared` go to somebody else too, and `gold` have known answers."""

    annotator: str
    file: str
    rows: int
    shared: int
    gold: int


@dataclass(frozen=True)
class Assignment(Result):
    """`rows` were taken from the `candidates`, and `shared` of them go to several people."""

    name: str
    version: str
    task: str
    guideline: str | None
    rows: int
    shared: int
    candidates: int
    seed: int
    sheets: tuple[HandedSheet, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    dry_run: bool
