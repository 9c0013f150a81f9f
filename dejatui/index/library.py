"""The read side of the index: what every feature and front end holds. It never waits for the writer."""

import sqlite3
import threading

from dejatui.config import Folders, folders
from dejatui.index import archive
from dejatui.index.catalog import Catalog
from dejatui.index.terms import Terms
from dejatui.index.transcript import Stored, Transcript, parts, transcript


class Library:
    """Any thread may use it. A catalog or transcript stays with the thread that asked for it."""

    def __init__(self, location: Folders | None = None) -> None:
        self.folders = location or folders()
        self.refresh()

    def refresh(self) -> None:
        """See what writers have committed since. Nothing is opened until it is needed."""
        self._own = threading.local()
        self._terms: list[Terms] = []

    @property
    def db(self) -> sqlite3.Connection:
        """For the index core alone."""
        own = self._own
        if not hasattr(own, "db"):
            own.db = archive.open_for_reading(self.folders)
        db: sqlite3.Connection = own.db
        return db

    @property
    def terms(self) -> Terms:
        # Holding the list keeps a snapshot that was opened before a refresh from outliving it.
        opened = self._terms
        if not opened:
            opened.append(Terms(self.folders, archive.archive_id(self.db)))
        return opened[0]

    @property
    def catalog(self) -> Catalog:
        return Catalog(self.db)

    def transcript(self, session: int) -> Transcript:
        return transcript(self.db, session)

    def parts(self, session: int) -> Stored[bytes]:
        return parts(self.db, session)

    def terms_are_current(self) -> bool:
        return self.terms.revision == self.terms.vocabulary.revision == archive.revision(self.db)
