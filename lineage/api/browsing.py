"""Reading a version a page at a time."""

from lineage.api.base import Base


class Browsing(Base):
    pass
