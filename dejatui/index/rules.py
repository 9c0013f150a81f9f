"""Which redaction rules the stored text has been through, and how that differs from the settings."""

import re
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from dejatui.index import archive
from dejatui.settings import Settings
from dejatui.text.masking import Masking
from dejatui.text.versions import RULES_VERSION


def masking_of(settings: Settings) -> Masking:
    """Raises an error that names the line of a pattern that is no use."""
    for kind, source in settings.patterns.items():
        from dejatui.text.redact import fault_in_pattern

        if not re.fullmatch(r"[a-z][a-z0-9-]{0,31}", kind):
            raise settings.error(
                kind, "a pattern's name takes up to 32 lower-case letters, digits and dashes"
            )
        if fault := fault_in_pattern(source):
            raise settings.error(f"redaction.patterns.{kind}", f"the pattern {kind} {fault}")
    return Masking(settings.redact, tuple(settings.patterns.items()), frozenset(settings.allow))


def fingerprint(value: str, key: bytes) -> str:
    from hashlib import blake2b

    return blake2b(value.encode(), key=key, digest_size=8).hexdigest()


class Rules(NamedTuple):
    """Patterns and allowed values stand here as fingerprints, since either may spell out a secret."""

    version: int = RULES_VERSION
    enabled: bool = True
    allowed: frozenset[str] = frozenset()
    patterns: frozenset[str] = frozenset()
    """Used on whatever is read from now on."""
    approved: frozenset[str] = frozenset()
    """Those of them that were also applied to what was stored before."""

    def masks_more_than(self, old: "Rules") -> bool:
        """Leaving new patterns aside, which wait for approval."""
        return self.enabled and (
            self.version > old.version or not old.enabled or bool(old.allowed - self.allowed)
        )

    def masks_less_than(self, old: "Rules") -> bool:
        return old.enabled and (
            not self.enabled or bool(self.allowed - old.allowed or old.patterns - self.patterns)
        )


class Policy:
    """The settings, beside the rules that one archive has followed so far."""

    def __init__(self, db: sqlite3.Connection, settings: Settings) -> None:
        self.masking = masking_of(settings)
        self.key: bytes = archive.get_meta(db, "fingerprint_key")
        version, enabled, *lists = archive.get_meta(db, "rules").split("|")
        self.stored = Rules(int(version), enabled == "on", *(frozenset(one.split()) for one in lists))
        patterns = self._fingerprints(map("=".join, self.masking.patterns))
        self.wanted = Rules(
            max(RULES_VERSION, self.stored.version),
            self.masking.enabled,
            self._fingerprints(self.masking.allowed),
            patterns,
            patterns & self.stored.approved,
        )

    @property
    def pending(self) -> tuple[tuple[str, str], ...]:
        """Patterns that mask on display, but have not rewritten the stored text."""
        patterns = self.masking.patterns if self.masking.enabled else ()
        return tuple(
            one for one in patterns if fingerprint("=".join(one), self.key) not in self.wanted.approved
        )

    @property
    def approved_masking(self) -> Masking:
        pending = self.pending
        return self.masking._replace(
            patterns=tuple(one for one in self.masking.patterns if one not in pending)
        )

    @property
    def store_is_behind(self) -> bool:
        """Stored text may hold what the settings say to mask."""
        return bool(self.pending) or self.wanted.masks_more_than(self.stored)

    def approve_all(self) -> None:
        self.wanted = self.wanted._replace(approved=self.wanted.patterns)

    def save(self, db: sqlite3.Connection) -> None:
        version, enabled, *lists = self.stored = self.wanted
        fields = [str(version), "on" if enabled else "off", *(" ".join(sorted(one)) for one in lists)]
        archive.set_meta(db, "rules", "|".join(fields))

    def _fingerprints(self, values: Iterable[str]) -> frozenset[str]:
        return frozenset(fingerprint(value, self.key) for value in values)
