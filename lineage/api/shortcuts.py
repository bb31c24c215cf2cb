"""Finding metadata that gives the label away."""

from lineage.api.base import Base


class Shortcuts(Base):
    pass
