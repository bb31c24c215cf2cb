"""Scoring predictions against a version."""

from lineage.api.base import Base


class Evaluating(Base):
    pass
