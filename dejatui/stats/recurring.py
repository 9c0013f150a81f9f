"""Errors that failed commands printed more than once. Two are the same if `fix` would take them to be."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from dejatui.errors import Cancelled
from dejatui.index import blocks
from dejatui.index.library import Library
from dejatui.index.queries import counts
from dejatui.index.queries.counts import Failure
from dejatui.remedies.signature import Signature, signature_of
from dejatui.stats.ledger import Ledger
from dejatui.stats.rows import Row, distinct
from dejatui.text.fold import fold
from dejatui.text.labels import counted
from dejatui.text.sanitise import one_line

_QUICK_OUTPUTS = 300
_QUICK_CHARACTERS = 400_000
_END_CHARACTERS = 16_000
"""Of a longer output, so much is read at each end."""


class Errors(NamedTuple):
    rows: list[Row]
    failures: int
    read: int
    """How many of the failures, from the latest back, the rows were counted in."""

    @property
    def basis(self) -> str:
        failed = counted(self.failures, "failed command")
        part = f"the latest {self.read:,} of " * (self.read < self.failures)
        return (
            f"Errors were counted in {part}{failed}."
            if self.failures
            else "No command is known to have failed."
        )


class ErrorReader:
    """It remembers the outputs that it has read, so that asking again costs only the new ones."""

    def __init__(self) -> None:
        self._known: dict[Failure, Signature | None] = {}
        self._masking: object = None

    def recurring(
        self, library: Library, ledger: Ledger, *, quick: bool, is_cancelled: Callable[[], bool]
    ) -> Errors:
        """Those seen in the most sessions come first."""
        owners = ledger.owners
        failures = counts.failures(library, owners, ledger.with_replays)
        read = self._read(library, failures, quick, is_cancelled)
        sightings: dict[tuple[str, ...], list[tuple[Signature, int]]] = defaultdict(list)
        for failure in failures[:read]:
            if signature := self._known[failure]:
                sightings[signature.shapes].append((signature, failure.session))
        rows = [
            Row(
                one_line(seen[0][0].line),
                distinct(owners[session] for _, session in seen),
                len(seen),
                sought=_query([signature for signature, _ in seen]),
            )
            for seen in sightings.values()
            if len(seen) > 1
        ]
        rows.sort(key=lambda row: (-len(row.members), -row.amount, row.name))
        return Errors(rows, len(failures), read)

    def _read(
        self, library: Library, failures: list[Failure], quick: bool, is_cancelled: Callable[[], bool]
    ) -> int:
        """How many of them, from the first on, are known afterwards."""
        view = library.view()
        if view.policy.masking != self._masking:
            self._known, self._masking = {}, view.policy.masking
        parts = lru_cache(8)(view.parts)
        outputs = characters = 0
        for place, failure in enumerate(failures):
            if failure in self._known:
                continue
            if quick and (outputs >= _QUICK_OUTPUTS or characters >= _QUICK_CHARACTERS):
                return place
            if is_cancelled():
                raise Cancelled
            part = parts(failure.session).get(failure.output)
            text = _ends_of(blocks.text_of(part)) if part else ""
            self._known[failure] = signature_of(text)
            outputs, characters = outputs + 1, characters + len(text)
        return len(failures)


def _ends_of(text: str) -> str:
    if len(text) <= 2 * _END_CHARACTERS:
        return text
    return text[:_END_CHARACTERS] + "\n" + text[-_END_CHARACTERS:].partition("\n")[2]


def _query(signatures: list[Signature]) -> str:
    """What every sighting holds. A signature evens out quotes and spaces, and search does not."""
    lines = [fold(line) for line in {signature.line for signature in signatures}]
    terms = []
    for stretch in signatures[0]._replace(shapes=signatures[0].shapes[:1]).stretches:
        for phrase in (piece.strip(" .,:;()[]") for piece in stretch.split("'")):
            terms += [phrase] if all(phrase in line for line in lines) else phrase.split()
    quoted = [f'"{term}"' for term in dict.fromkeys(terms) if re.search(r"\w{3}", term)]
    return " ".join([*quoted, "in:output"]) if quoted else ""
