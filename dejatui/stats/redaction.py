"""What was masked, by agent and rule, and what else bears on privacy."""

from collections import defaultdict
from typing import NamedTuple

from dejatui.index.library import Library
from dejatui.index.queries.secrets import Sighting, sightings
from dejatui.index.scope import Scope
from dejatui.index.vectors.sidecar import count_vectors
from dejatui.stats.ledger import chosen_owners


class Masked(NamedTuple):
    harness: str
    rule: str
    values: int
    """Each place counts, in a fork's replay and a withdrawn message too, since each is stored."""
    distinct: int
    sessions: int


class Redaction(NamedTuple):
    enabled: bool
    total: Masked
    rules: list[Masked]
    dismissed: int
    """Masked values that the user has said are no secret. The other figures leave them out."""
    tombstones: int
    dejas_tombstones: int
    vectors: int


def redaction_of(library: Library, scope: Scope) -> Redaction:
    """The scope does not narrow tombstones and vectors."""
    owners = chosen_owners(library, scope)
    every = [one for one in sightings(library) if one.session in owners]
    secrets = [one for one in every if one.state != "not-a-secret"]
    groups: dict[tuple[str, str], list[Sighting]] = defaultdict(list)
    for one in secrets:
        groups[owners[one.session].harness, one.kind].append(one)

    def masked(harness: str, rule: str, group: list[Sighting]) -> Masked:
        values, sessions = {one.fingerprint for one in group}, {owners[one.session].number for one in group}
        return Masked(harness, rule, len(group), len(values), len(sessions))

    rules = [masked(*key, group) for key, group in groups.items()]
    return Redaction(
        library.policy.masking.enabled,
        masked("", "", secrets),
        sorted(rules, key=lambda one: (one.harness, -one.values, one.rule)),
        len(every) - len(secrets),
        len(library.gate.forgotten),
        len(library.gate.forgotten_by_deja),
        count_vectors(library),
    )
