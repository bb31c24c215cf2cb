"""Tokens for the web service."""

from lineage.api.base import Base


class Tokens(Base):
    pass
