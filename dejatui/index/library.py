"""The read side of the index: what every feature and front end holds. It never waits for the writer."""

import os
import sqlite3
from _thread import _local as local
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from dejatui.config import Folders, folders, switched_off, switched_on
from dejatui.index import archive, blocks
from dejatui.index.catalog import Catalog
from dejatui.index.exclusions import Exclusion
from dejatui.index.rules import Policy
from dejatui.index.terms import Terms
from dejatui.index.transcript import Stored, Transcript
from dejatui.index.visibility import Gate, gate_files
from dejatui.model import Session
from dejatui.settings import Settings, load_settings, settings_path
from dejatui.sources.stamps import stamp_of_paths

if TYPE_CHECKING:
    from dejatui.index.clean import Cleaner


def _cleaner(policy: Policy) -> "Cleaner":
    """Imported late, since most answers need no redactor."""
    from dejatui.index.clean import Cleaner

    return Cleaner(policy.masking)


def choice_path(folders: Folders) -> str:
    """The record of the embedding model. It is here so that asking whether there is one imports nothing."""
    return os.path.join(folders.data, "semantic.json")


def semantic_veto() -> str | None:
    """The variable that turns search by meaning off for this process, if one does."""
    for variable in ("DEJA_EMBED", "DEJA_EMBED_URL"):
        if switched_off(variable):
            return variable
    return "DEJA_EMBED_OFF" if switched_on("DEJA_EMBED_OFF") else None


class View:
    """One thread's connection, and what it may see under the settings as they were when it was made."""

    def __init__(self, location: Folders, db: sqlite3.Connection, stamp: tuple[int, int]) -> None:
        self._db, self.stamp = db, stamp
        self.settings, self.gate = load_settings(location), Gate(location)
        self.policy = Policy(db, self.settings)
        self.veil = _cleaner(self.policy) if self.policy.store_is_behind else None
        self.catalog = Catalog(db, self.gate.hidden_in(db), self.veil)

    def transcript(self, session: int) -> Transcript:
        veil = self.veil
        decode = (lambda block: veil.messages(blocks.unpack(block))[0]) if veil else blocks.unpack
        return Stored(self._db, self._if_visible(session), decode)

    def parts(self, session: int) -> Stored[bytes]:
        """Roles and texts alone, which is several times quicker."""
        veil = self.veil

        def veiled(block: bytes) -> list[bytes]:
            assert veil
            return [part[:1] + veil.text(blocks.text_of(part)).encode() for part in blocks.parts_of(block)]

        return Stored(self._db, self._if_visible(session), veiled if veil else blocks.parts_of)

    def _if_visible(self, session: int) -> int:
        """No session has the number 0."""
        return 0 if session in self.catalog.hidden else session


class Library:
    """Any thread may use it. A catalog or transcript stays with the thread that asked for it."""

    def __init__(self, location: Folders | None = None, *, traceless: bool = False) -> None:
        self.folders, self._traceless = location or folders(), traceless
        self._watched = [settings_path(self.folders), *gate_files(self.folders)]
        self.refresh()

    def refresh(self) -> None:
        """See what writers have committed since. Nothing is opened until it is needed."""
        self._own = local()
        self._terms: list[Terms] = []

    @property
    def db(self) -> sqlite3.Connection:
        """For the index core alone."""
        own = self._own
        if not hasattr(own, "db"):
            own.db = archive.open_for_reading(self.folders, traceless=self._traceless)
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
        return self.view().catalog

    @property
    def settings(self) -> Settings:
        return self.view().settings

    @property
    def gate(self) -> Gate:
        return self.view().gate

    @property
    def policy(self) -> Policy:
        return self.view().policy

    @property
    def veil(self) -> "Cleaner | None":
        """Masks on display what the stored text has not been through yet."""
        return self.view().veil

    @property
    def semantic_is_on(self) -> bool:
        return os.path.exists(choice_path(self.folders)) and not semantic_veto()

    def catalog_ignoring(self, exclusions: Collection[Exclusion]) -> Catalog:
        """For forgetting what an exclusion hides."""
        view = self.view()
        return Catalog(self.db, view.gate.hidden_in(self.db, ignoring=exclusions), view.veil, "hidden_still")

    def transcript(self, session: int) -> Transcript:
        return self.view().transcript(session)

    def parts(self, session: int) -> Stored[bytes]:
        return self.view().parts(session)

    def unveiled_texts(self) -> Iterator[tuple[Session, Iterator[str]]]:
        """Everything as it is stored, for working out what a pattern would change. Not for display."""
        for session in self.catalog.stored():
            messages = Stored(self.db, session.number, blocks.unpack).between()
            yield session, (text for _, message in messages for text in (message.text, message.patch) if text)

    def terms_are_current(self) -> bool:
        return self.terms.revision == self.terms.vocabulary.revision == archive.revision(self.db)

    def view(self) -> View:
        """Made again when a list or the archive changes, so that a forget holds at once everywhere."""
        own, db = self._own, self.db
        stamp = stamp_of_paths(self._watched), db.execute("PRAGMA data_version").fetchone()[0]
        view: View | None = getattr(own, "view", None)
        if view is None or view.stamp != stamp:
            view = own.view = View(self.folders, db, stamp)
        return view
