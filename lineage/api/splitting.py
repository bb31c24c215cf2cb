"""Sharing rows out among folds."""

from lineage.api.base import Base


class Splitting(Base):
    pass
