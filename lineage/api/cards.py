"""Datasheets."""

from lineage.api.base import Base


class Cards(Base):
    pass
