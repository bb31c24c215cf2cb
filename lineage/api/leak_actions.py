"""Acting on a leak check."""

from lineage.api.base import Base


class LeakActions(Base):
    pass
