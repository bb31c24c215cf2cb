"""Weighing the votes."""

from lineage.api.base import Base


class Aggregating(Base):
    pass
