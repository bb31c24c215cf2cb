"""Where an exported file came from, as the file itself says."""

import re
from dataclasses import dataclass
from typing import Self

# The hidden sheet of a workbook that holds its origin.
ORIGIN_SHEET = "lineage_base"
# The sheet that tells an annotator what to do, and holds no rows.
GUIDE_SHEET = "instructions"
_ID_LENGTH = 12
_WRITTEN = re.compile(r"@(?P<commit>[0-9a-f]{12})(?P<blank> blank)?(?: (?P<export>[0-9a-f]{8}))?$")


@dataclass(frozen=True)
class Origin:
    """`commit` begins a commit's id. `blank` if no labels were shown. `export` tells apart two
    exports of one version."""

    commit: str
    blank: bool = False
    export: str | None = None

    def written(self, version: str) -> str:
        """Such as `v3@0a1b2c3d4e5f blank`, which no spreadsheet takes for a number."""
        parts = (f"{version}@{self.commit[:_ID_LENGTH]}", "blank" * self.blank, self.export)
        return " ".join(filter(None, parts))

    @classmethod
    def read(cls, text: str | None) -> Self | None:
        found = _WRITTEN.search(text or "")
        return cls(found["commit"], bool(found["blank"]), found["export"]) if found else None
