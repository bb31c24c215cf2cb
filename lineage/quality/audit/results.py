"""What `audit` returns. Its `--json` output has the same fields."""

from dataclasses import dataclass, field

import polars as pl

from lineage.history.records.audits import ProbabilitySource, RecordedAudit
from lineage.model.display import Result

SUSPECT = pl.Schema(
    {"id": pl.String, "label": pl.String, "suggested": pl.String, "score": pl.Float64}
)


@dataclass(frozen=True)
class AuditedClass:
    """`rows` have this label, and `noise_rate` of them are estimated to be of another class.

    That and `threshold` are None for a class without rows.
    """

    label: str
    rows: int
    threshold: float | None
    suspects: int
    noise_rate: float | None


@dataclass(frozen=True, kw_only=True)
class AuditReport(Result):
    """`rows` labelled rows were audited, and `left_out` others could not be.

    `joint[i][j]` estimates how many rows truly of class i are labelled j. `noise_matrix` has each
    line of it as shares, or None where no row seems to be of that class. `accuracy` is the share of
    labels that are their row's likeliest class. If nothing can be estimated, `undefined` says why.
    """

    version: str
    dataset_hash: str
    task: str
    method: str
    probabilities: ProbabilitySource
    rows: int
    left_out: int
    suspect_count: int = 0
    noise_rate: float | None = None
    accuracy: float | None = None
    classes: tuple[AuditedClass, ...] = ()
    joint: tuple[tuple[int, ...], ...] = ()
    noise_matrix: tuple[tuple[float, ...] | None, ...] = ()
    undefined: str | None = None
    warnings: tuple[str, ...] = ()
    recorded: RecordedAudit | None = None
    _suspects: pl.DataFrame = field(
        default_factory=pl.Schema(SUSPECT | {"text": pl.String()}).to_frame,
        repr=False,
        compare=False,
    )

    _previewed = ("suspects",)

    @property
    def suspects(self) -> pl.DataFrame:
        """id, label, suggested and score, the most doubtful first.

        `score` is the suggested class's probability less the label's.
        """
        return self._suspects.drop("text")

    @property
    def suspects_with_texts(self) -> pl.DataFrame:
        """With `text`, in which a row's several texts each have a line."""
        return self._suspects
