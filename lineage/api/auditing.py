"""Finding the labels to look at next."""

from lineage.api.base import Base


class Auditing(Base):
    pass
