"""Recording models, and tracing what they saw."""

from lineage.api.base import Base


class Models(Base):
    pass
