"""What install made, so that uninstall removes that and no more. It holds no text of any config."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from dejatui.config import home_path, settings_folder
from dejatui.errors import DejatuiError
from dejatui.folder_lock import locked_folder
from dejatui.install import files
from dejatui.install.documents import Memo, Unfit
from dejatui.text.labels import home_label

VERSION = 1


class Record(NamedTuple):
    agent: str
    created: bool
    memo: Memo
    backup: str = ""
    backup_fingerprint: str = ""
    was_link: bool = False


class Ledger:
    def __init__(self) -> None:
        self.path = os.path.join(settings_folder(), "installed.json")
        self.records: dict[str, Record] = {}
        self.folders: list[str] = []
        try:
            self._saved = files.read(self.path)
            if self._saved is not None:
                self._load(json.loads(self._saved))
        except (Unfit, ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise DejatuiError(
                f"{home_label(self.path)} cannot be read. Delete it: uninstall then still removes "
                "our entries, but leaves backups and emptied files behind."
            ) from None

    def _load(self, stored: dict[str, object]) -> None:
        version, records, folders = stored["version"], stored.get("files"), stored.get("folders")
        if isinstance(version, int) and version > VERSION:
            raise DejatuiError(f"{home_label(self.path)} was written by a newer dejatui. Upgrade this one.")
        if not (isinstance(records, dict) and isinstance(folders, list)):
            raise TypeError
        self.records = {path: Record(**record) for path, record in records.items()}
        self.folders = folders

    def expect_folders(self, path: str) -> None:
        self.folders += [folder for folder in files.missing_folders(path) if folder not in self.folders]

    def save(self) -> None:
        """With nothing left to undo, the ledger goes too."""
        content = None
        if self.records:
            self.expect_folders(os.path.realpath(self.path))
            records = {path: record._asdict() for path, record in self.records.items()}
            content = json.dumps({"version": VERSION, "files": records, "folders": self.folders}).encode()
        if content != self._saved:
            files.replace(self.path, self._saved, content)
            self._saved = content

    def tidy(self) -> None:
        self.save()
        for folder in sorted(self.folders, reverse=True):
            # One that holds anything of the agent's or the user's stays.
            with suppress(OSError):
                os.rmdir(folder)
        self.folders = list(filter(os.path.isdir, self.folders))
        self.save()


@contextmanager
def locked_ledger() -> Iterator[Ledger]:
    """The lock is on the home folder, since a run that finds nothing to do must create nothing."""
    with locked_folder(home_path()):
        yield Ledger()
