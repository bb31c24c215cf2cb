"""Finding personal details."""

from lineage.api.base import Base


class FindingPii(Base):
    pass
