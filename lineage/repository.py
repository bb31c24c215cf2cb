"""The Python API, put together from `api`. Each method there imports what it needs, so that a
light command starts at once."""

from lineage.api.leaks import Leaks
from lineage.api.protection import Protection
from lineage.api.quality import Quality
from lineage.api.reading import Reading
from lineage.api.recording import Recording
from lineage.api.release import Release
from lineage.api.teamwork import Teamwork


class Repository(Recording, Reading, Quality, Leaks, Release, Teamwork, Protection):
    """One dataset's history. Get one from `lineage.open`."""
