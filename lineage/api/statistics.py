"""Describing a version in numbers."""

from lineage.api.base import Base


class Statistics(Base):
    pass
