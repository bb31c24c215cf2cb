"""How far annotators agree, and how good each one is."""

from lineage.api.base import Base


class Agreeing(Base):
    pass
