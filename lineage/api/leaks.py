"""Finding rows that also stand elsewhere."""

from lineage.api.base import Base


class Leaks(Base):
    pass
